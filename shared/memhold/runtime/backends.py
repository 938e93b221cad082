"""Opening the tables. Each adapter is imported only when it is chosen, so the embedded server never loads boto3."""

from pathlib import Path

from memhold.logs import logger
from memhold.settings import Settings
from memhold.storage.backend import Backend, Clock, now_ms
from memhold.storage.keys import FRESH_COPY, WATCHED_PARTITIONS
from memhold.storage.table.base import Damaged

MAIN_FILE, INDEX_FILE = "memhold.db", "index.db"


def open_embedded(folder: Path, settings: Settings, clock: Clock = now_ms) -> Backend:
    from memhold.storage.table.sqlite import SqliteTable, remove_file

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    main_file, index_file = folder / MAIN_FILE, folder / INDEX_FILE
    # SQLite takes a missing or empty file for a new database, and the server would start as if it held nothing.
    if index_file.exists() and not (main_file.exists() and main_file.stat().st_size):
        raise Damaged(f"{main_file} is missing or empty, though {INDEX_FILE} shows that it held data")
    table = SqliteTable(main_file, watched=WATCHED_PARTITIONS)
    if table.get(FRESH_COPY):
        remove_file(index_file)
        table.write_many(delete=[FRESH_COPY])
    try:
        index = SqliteTable(index_file)
    except Damaged as error:
        logger.warning("%s; it is replaced", error)
        remove_file(index_file)
        index = SqliteTable(index_file)
    return Backend(table, index, settings.for_embedded(), clock)


def open_dynamodb(settings: Settings, clock: Clock = now_ms, *, create_tables: bool = False) -> Backend:
    from memhold.storage.table.dynamodb import DynamoTable, connect
    from memhold.storage.table.dynamodb_setup import create_table

    client = connect()
    table, index = DynamoTable(client, settings.table), DynamoTable(client, settings.index_table)
    if create_tables:
        create_table(table, is_main=True)
        create_table(index, is_main=False)
    return Backend(table, index, settings, clock)
