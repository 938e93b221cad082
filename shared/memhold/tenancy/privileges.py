"""Privileges, and the things that they are granted on."""

from enum import StrEnum

ADMIN = "admin"


class Privilege(StrEnum):
    READ = "READ_MEMORY_STORE"
    WRITE = "WRITE_MEMORY_STORE"
    CREATE = "CREATE_MEMORY_STORE"
    MANAGE = "MANAGE"
    USE_SCHEMA = "USE_SCHEMA"
    USE_CATALOG = "USE_CATALOG"
    ALL = "ALL_PRIVILEGES"


EVERY_PRIVILEGE = frozenset(Privilege)

# A securable, then those that it inherits grants from.
Chain = tuple[str, ...]


def catalog_chain(catalog: str) -> Chain:
    return (f"catalog#{catalog}",)


def schema_chain(schema: str) -> Chain:
    return (f"schema#{schema}", *catalog_chain(schema.partition(".")[0]))


def store_securable(store_id: str) -> str:
    # By id, so that a deleted store's grants do not reach a new one of the same name.
    return f"store#{store_id}"


def store_chain(store_id: str, full_name: str) -> Chain:
    return (store_securable(store_id), *schema_chain(full_name.rpartition(".")[0]))
