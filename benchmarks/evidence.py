"""How much of a question's evidence `recall` puts in its context, beside bm25s with the same budget."""

import secrets
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any

import bm25s  # type: ignore[import-untyped]
import Stemmer  # type: ignore[import-not-found]

from memhold.recall.models import DEFAULT_TOKENS, TOKEN_BYTES
from tests.support.api import STORES, Api, ok
from tests.support.processes import wait_until

Scope = dict[str, Any]
# The text that a context holds of each message, by the message's id.
Quoted = dict[str, str]

BUDGET = DEFAULT_TOKENS * TOKEN_BYTES
_ENOUGH_CHARACTERS = 300
# What `recall` quotes of a long message at this budget.
_CUT_CHARACTERS = 500
_ITEMS_PER_APPEND = 500


def evidence(quoted: Quoted, relevant: Sequence[str], texts: dict[str, str]) -> float:
    """The share of the relevant messages that are quoted whole, or with at least 300 characters."""
    return mean(
        len(_one_line(quoted.get(item, ""))) >= min(len(texts[item]), _ENOUGH_CHARACTERS) for item in set(relevant)
    )


def packed(ranked: Iterable[tuple[str, str]]) -> Quoted:
    """Take each text that still fits, best first. Only a line break is charged: no date, speaker or frame."""
    quoted, room = {}, BUDGET
    for item, text in ranked:
        if (size := len(text.encode()) + 1) <= room:
            quoted[item], room = text, room - size
    return quoted


def memhold_contexts(api: Api, scope: Scope) -> list[Quoted]:
    """Append the chats in a store of their own, call `recall` for every query, and delete the store."""
    name = api.create_store(f"benchmark.recall.s{secrets.token_hex(6)}")["full_name"]
    target = {"memory_store": {"name": name}, "scope": {"value": scope["scope"]}}
    labels: dict[str, str] = {}

    def append(chat: dict[str, Any]) -> None:
        conversation = ok(api.post("/v1/conversations", **target, event_time=chat["event_time"]))["id"]
        for start in range(0, len(chat["items"]), _ITEMS_PER_APPEND):
            batch = chat["items"][start : start + _ITEMS_PER_APPEND]
            items = [{"role": item["role"], "content": item["content"]} for item in batch]
            reply = ok(api.post(f"/v1/conversations/{conversation}/items", items=items, event_time=chat["event_time"]))
            labels.update((stored["id"], item["id"]) for stored, item in zip(reply["data"], batch, strict=True))

    def recall(query: dict[str, Any]) -> dict[str, Any]:
        path = f"/api/memhold/v1/stores/{name}/recall"
        return dict(ok(api.post(path, scope=scope["scope"], query=query["query"], as_of=query.get("as_of"))))

    def quoted(reply: dict[str, Any]) -> Quoted:
        assert len(reply["context"].encode()) <= BUDGET and not reply.get("degraded")
        assert all(source["text"] in reply["context"] for source in reply["sources"])
        return {labels[source["item_id"]]: source["text"] for source in reply["sources"]}

    try:
        for chat in scope["conversations"]:
            append(chat)
        wait_until(lambda: not recall(scope["queries"][0]).get("pending"), 600)
        return [quoted(recall(query)) for query in scope["queries"]]
    finally:
        ok(api.delete(f"{STORES}/{name}"))


def bm25s_rankings(texts: dict[str, str], queries: Sequence[str]) -> list[list[str]]:
    """Every message that matches, best first, by bm25s with its defaults, English stop words and stems."""
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    retriever, items = bm25s.BM25(), list(texts)
    retriever.index(bm25s.tokenize(list(texts.values()), **options), show_progress=False)
    words = bm25s.tokenize(list(queries), return_ids=False, **options)
    numbers, scores = retriever.retrieve(words, k=len(items), show_progress=False)
    return [[items[number] for number in row[positive]] for row, positive in zip(numbers, scores > 0, strict=True)]


def measure(api: Api, title: str, scopes: Sequence[Scope]) -> None:
    """Print a row for each kind of query, and the mean over all queries."""
    print(
        f"\n{f'Evidence in {DEFAULT_TOKENS:,} tokens: {title}':<56}{'queries':>8}{'Memhold':>9}{'bm25s':>8}{'cut':>8}"
    )
    kinds: dict[str, list[list[float]]] = {}
    for scope in scopes:
        texts = {item["id"]: _one_line(item["content"]) for chat in scope["conversations"] for item in chat["items"]}
        rankings = bm25s_rankings(texts, [query["query"] for query in scope["queries"]])
        for query, ours, ranked in zip(scope["queries"], memhold_contexts(api, scope), rankings, strict=True):
            theirs = [packed((item, texts[item][:most]) for item in ranked) for most in (None, _CUT_CHARACTERS)]
            scores = [evidence(quoted, query["relevant"], texts) for quoted in (ours, *theirs)]
            kinds.setdefault(query.get("kind", ""), []).append(scores)
    for kind in sorted(filter(None, kinds)):
        _print_row(kind, kinds[kind])
    _print_row("all", [scores for rows in kinds.values() for scores in rows])


def _print_row(name: str, rows: Sequence[Sequence[float]]) -> None:
    ours, whole, cut = map(mean, zip(*rows, strict=True))
    print(f"  {name:<54}{len(rows):>8}{ours:>9.3f}{whole:>8.3f}{cut:>8.3f}", flush=True)


def _one_line(text: str) -> str:
    return " ".join(text.split())
