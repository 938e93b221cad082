"""`memhold recall`."""

from typing import Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.conversations import print_item
from memhold.cli.options import Filter, Json, MinRelevance, Scope, Store, json_object, zoned_time
from memhold.cli.output import print_json, print_text, remark


def recall(
    store: Store,
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="The user's message.")] = None,
    scope: Scope = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The context's budget: 1,000 by default.")
    ] = None,
    filter: Filter = None,
    min_relevance: MinRelevance = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="The conversation of this turn.")] = None,
    history_tokens: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Also print its newest items, within this budget.")
    ] = None,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the dates, such as Europe/Paris. UTC by default.")
    ] = None,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="The time that the context calls now.")] = None,
    as_json: Json = False,
) -> None:
    """Print the context that an agent would get: pinned entries, and the entries and past messages that fit."""
    if history_tokens is not None and conversation is None:
        fail("--history-tokens needs --conversation", ExitCode.BAD_INPUT)
    with connect() as client:
        recalled = client.recall(
            store,
            " ".join(query or ()),
            scope=scope,
            max_tokens=max_tokens,
            filter=json_object("--filter", filter),
            min_relevance=min_relevance,
            as_of=zoned_time("--as-of", as_of),
            time_zone=time_zone,
            conversation_id=conversation,
            history_tokens=history_tokens,
        )
        if as_json:
            print_json(recalled)
            return
        if recalled.context:
            print_text(recalled.context + ("\n\n" if recalled.items else "\n"))
        else:
            remark("Nothing pinned or relevant fits the budget.")
        for item in recalled.items or ():
            print_item(item)
