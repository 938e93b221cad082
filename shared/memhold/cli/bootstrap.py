"""`memhold bootstrap`."""

import shlex

import typer

from memhold.cli.stack import StackName, find_stack
from memhold.cli.tables import UseDynamoDB, open_backend, plain_failures
from memhold.settings import BadSettings, Settings


def bootstrap(stack: StackName = None, dynamodb: UseDynamoDB = False) -> None:
    """Make an admin token with your AWS credentials. Earlier tokens stay valid."""
    from botocore.exceptions import ClientError

    from memhold.runtime.wiring import Services
    from memhold.storage.table.base import TableError

    with plain_failures():
        if bool(stack) == dynamodb:
            raise BadSettings("give either --stack NAME or --dynamodb")
        url, settings = find_stack(stack) if stack else (None, Settings.from_environment())
        try:
            token, secret = Services(open_backend(settings, None, dynamodb=True)).tokens.create_first_admin()
        except (ClientError, TableError) as error:
            raise BadSettings(f"cannot write the token to {settings.table}: {error}") from None
    typer.echo(f"Made the admin token {token.id}. It is shown once, and only its hash is stored.", err=True)
    if url:
        typer.echo(f"export MEMHOLD_URL={shlex.quote(url)}")
    typer.echo(f"export MEMHOLD_TOKEN={shlex.quote(secret)}")
