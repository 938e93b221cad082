"""How a bound token holds its scope, so that an erase removes the user's id and the token still works.

The token's rows hold the id encrypted with the token's own secret, which the server does not keep. For listings, a row
of its own holds the id in the clear. An erase deletes those labels.
"""

import hashlib
from typing import Self

import msgspec

from memhold.storage.table.base import Table
from memhold.tenancy.keys import label_key


class SealedScope(msgspec.Struct, frozen=True, array_like=True):
    ciphertext: bytes
    # Says where the label is.
    digest: str

    @classmethod
    def of(cls, scope: str, secret: str) -> Self:
        return cls(_crypt(scope.encode(), secret), _digest(scope))

    def open(self, secret: str) -> str:
        return _crypt(self.ciphertext, secret).decode()


def erase_labels(table: Table, store_id: str, scope: str) -> None:
    """Of the tokens that are bound to this scope, in this store or in none."""
    ranges = [label_key(_digest(scope), store) for store in (store_id, None)]
    if keys := [row.key for partition, prefix in ranges for row in table.rows(partition, prefix=prefix)]:
        table.erase(keys)


def _digest(scope: str) -> str:
    return hashlib.blake2b(scope.encode(), digest_size=12).hexdigest()


def _crypt(data: bytes, secret: str) -> bytes:
    # A one-time pad: each secret is 256 random bits, and seals one text.
    pad = hashlib.shake_256(b"scope" + secret.encode()).digest(len(data))
    return bytes(first ^ second for first, second in zip(data, pad, strict=True))
