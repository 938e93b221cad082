"""The `memhold` command. Each command imports what it needs when it runs, so that all of them start quickly."""

import typer

from memhold.cli import conversations, entries, grants, scopes, stores, tokens
from memhold.cli.backup import backup
from memhold.cli.bootstrap import bootstrap
from memhold.cli.recall import recall
from memhold.cli.reindex import reindex
from memhold.cli.serve import serve
from memhold.cli.transfer_export import export
from memhold.cli.transfer_import import import_

# Typer's own tracebacks could show a token among the local variables.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)
app.command()(bootstrap)
app.command()(recall)
app.command()(entries.search)
app.command()(scopes.scopes)
app.command()(scopes.erase)
app.command()(export)
app.command("import")(import_)
app.command()(backup)
app.command()(reindex)
app.add_typer(stores.app, name="stores")
app.add_typer(entries.app, name="entries")
app.add_typer(conversations.app, name="conversations")
app.add_typer(tokens.app, name="tokens")
app.add_typer(grants.app, name="grants")


@app.callback()
def memhold() -> None:
    """Memory for AI agents."""


def main() -> None:
    app(prog_name="memhold")
