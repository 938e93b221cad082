"""How a bound token holds its scope, so that an erase removes the user's id and the token still works.

The token's rows hold the id encrypted with the token's own secret, which the server does not keep. For listings, a row
of its own holds the id in the clear. An erase deletes those labels.
"""

import hashlib
from typing import Self

import msgspec

from memhold.table.base import Key, Table


class SealedScope(msgspec.Struct, frozen=True, array_like=True):
    ciphertext: bytes
    # Says where the label is.
    digest: str

    @classmethod
    def of(cls, scope: str, secret: str) -> Self:
        return cls(_crypt(scope.encode(), secret), _digest(scope))

    def open(self, secret: str) -> str:
        return _crypt(self.ciphertext, secret).decode()


def label_key(scope: SealedScope, store_id: str | None, token_id: str) -> Key:
    return Key(_labels(scope.digest), f"{store_id or ''}#{token_id}")


def erase_labels(table: Table, store_id: str, scope: str) -> None:
    """Of the tokens that are bound to this scope, in this store or in none."""
    rows = table.rows(_labels(_digest(scope)))
    if keys := [row.key for row in rows if row.key.sort.partition("#")[0] in (store_id, "")]:
        table.erase(keys)


def _labels(digest: str) -> str:
    return f"token#labels#{digest}"


def _digest(scope: str) -> str:
    return hashlib.blake2b(scope.encode(), digest_size=12).hexdigest()


def _crypt(data: bytes, secret: str) -> bytes:
    # A one-time pad: each secret is 256 random bits, and seals one text.
    pad = hashlib.shake_256(b"scope" + secret.encode()).digest(len(data))
    return bytes(first ^ second for first, second in zip(data, pad, strict=True))
