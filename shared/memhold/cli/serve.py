"""`memhold serve`."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from memhold.cli.home import LocalServer, admin_token_file, home, read_token, remember_server
from memhold.cli.tables import DataFolder, UseDynamoDB, open_backend, plain_failures
from memhold.settings import BadSettings, Settings
from memhold.wire.urls import STORES


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8787,
    data: DataFolder = None,
    dynamodb: UseDynamoDB = False,
    create_tables: Annotated[bool, typer.Option("--create-tables", help="Make the DynamoDB tables first.")] = False,
    semantic: Annotated[bool, typer.Option("--semantic", help="Search by meaning too, with a local model.")] = False,
    tls: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Serve HTTPS, with the certificate and key in this file.")
    ] = None,
) -> None:
    """Serve every route, and run the indexer and the sweeper."""
    from memhold.runtime import serving
    from memhold.runtime.wiring import Services

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("memhold").setLevel(logging.INFO)
    with plain_failures():
        if create_tables and not dynamodb:
            raise BadSettings("--create-tables goes with --dynamodb")
        if tls:
            _check_certificate(tls)
        settings = Settings.from_environment()
        token_file = None if settings.admin_token else admin_token_file(data or home())
        if token_file:
            settings = replace(settings, admin_token=read_token(token_file))
        if semantic:
            settings = replace(settings, embedder="local")
        services = Services(open_backend(settings, data, dynamodb=dynamodb, create_tables=create_tables))
        if settings.embedder:
            typer.echo("Loading the embedding model. A local one is downloaded the first time.", err=True)
            serving.prepare_embedder(services)
        listener = serving.listen(host, port)
        url = _url("https" if tls else "http", host, listener.getsockname()[1])
        if token_file:
            remember_server(LocalServer(url, token_file))
    place = f"DynamoDB tables {settings.table} and {settings.index_table}" if dynamodb else (data or home()).resolve()
    typer.echo(_welcome(url, str(place), token_file))
    serving.serve(services, listener, tls)


def _check_certificate(file: Path) -> None:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(file)
    except OSError as error:
        raise BadSettings(f"--tls needs one PEM file with a certificate and its key: {error}") from None


def _url(scheme: str, host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{scheme}://[{reachable}]:{port}" if ":" in reachable else f"{scheme}://{reachable}:{port}"


def _welcome(url: str, place: str, token_file: Path | None) -> str:
    token = f"$(cat {shlex.quote(str(token_file))})" if token_file else "$MEMHOLD_ADMIN_TOKEN"
    return f"""\
Memhold is listening on {url}
  Data:         {place}
  Admin token:  {token_file or "in MEMHOLD_ADMIN_TOKEN"}
  API docs:     {url}/docs
  Console:      {url}/console

Create a store:
  curl {url}{STORES} \\
    -H "Authorization: Bearer {token}" \\
    -d '{{"catalog_name": "main", "schema_name": "default", "name": "agent_memory"}}'
"""
