"""One text in terms of another, so that an entry's history grows with its edits and not with its length."""

from bisect import bisect_left

# Pieces to join: literal text, or the start and length of a stretch of the other text.
Patch = list[str | tuple[int, int]]

_PROBE_CHARACTERS = 32
# Bounds the time. A text that takes more has been rewritten, and the rest of it is kept as it is.
_MOST_PIECES = 400


def make_patch(wanted: str, base: str) -> Patch:
    patch: Patch = []
    at, base_at, skip = 0, 0, _PROBE_CHARACTERS
    while at < len(wanted) and len(patch) < _MOST_PIECES:
        probe = wanted[at : at + _PROBE_CHARACTERS]
        # Most edits keep the order of the text, so look ahead first.
        if (start := base.find(probe, base_at)) < 0 and (start := base.find(probe)) < 0:
            patch.append(wanted[at : at + skip])
            at, skip = at + skip, 2 * skip
            continue
        length = _shared_length(wanted, at, base, start)
        patch.append((start, length))
        at, base_at, skip = at + length, start + length, _PROBE_CHARACTERS
    return [*patch, wanted[at:]]


def apply_patch(patch: Patch, base: str) -> str:
    return "".join(piece if isinstance(piece, str) else base[piece[0] : sum(piece)] for piece in patch)


def _shared_length(wanted: str, at: int, base: str, start: int) -> int:
    lengths = range(1, len(wanted) - at + 1)
    return bisect_left(lengths, True, key=lambda length: not base.startswith(wanted[at : at + length], start))
