"""The keys of stores, scopes, tokens and grants. They are part of the stored format.

stores#SHARD            full name                 a store
deleting#FULL_NAME      "store"                   a note that makes a create of that name wait
scopes#STORE_ID#SHARD   scope                     the scope's generation
token#ID                "token"                   a token
tokens#SHARD            principal, epoch, id      the same token, for listings
token#labels#HASH       store id, token id        the scope of a bound token, for listings
principal#NAME          "epoch"                   the epoch that keeps a principal's tokens valid
grants#SECURABLE        principal                 privileges
"""

from collections.abc import Iterable

from memhold.storage.table.base import Key
from memhold.storage.table.shards import sharded_key

STORE_LIST, TOKEN_LIST = "stores", "tokens"
# No principal holds a control character, so one principal's range never reaches into another's.
_SEPARATOR = "\x1f"


def store_key(full_name: str) -> Key:
    return sharded_key(STORE_LIST, full_name)


def deleting_key(full_name: str) -> Key:
    return Key(f"deleting#{full_name}", "store")


def scope_list(store_id: str) -> str:
    return f"scopes#{store_id}"


def scope_key(store_id: str, scope: str) -> Key:
    return sharded_key(scope_list(store_id), scope)


def token_key(token_id: str) -> Key:
    return Key(f"token#{token_id}", "token")


def token_position(*parts: str) -> str:
    """Join a token's principal, epoch and id. With an empty last part, it is the prefix of their positions."""
    return _SEPARATOR.join(parts)


def listed_token_key(position: str) -> Key:
    return sharded_key(TOKEN_LIST, position)


def label_key(scope_digest: str, store_id: str | None, token_id: str = "") -> Key:
    """Without a token, it is the range of the labels of one scope in one store, or in none."""
    return Key(f"token#labels#{scope_digest}", f"{store_id or ''}#{token_id}")


def principal_key(principal: str) -> Key:
    return Key(f"principal#{principal}", "epoch")


def grants_partition(securable: str) -> str:
    return f"grants#{securable}"


def grant_keys(securables: Iterable[str], principal: str) -> list[Key]:
    return [Key(grants_partition(securable), principal) for securable in securables]
