"""History grows with the edits, and every version stays readable."""

import random

from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import ENTRIES, ok
from tests.support.seeding import bound

PATH = "/memories/note"


def test_small_edits_to_a_large_note_take_little_room_and_all_can_be_read(api, rig):
    ann, chance = bound(api, "ann"), random.Random(1)
    lines = [f"- line {number} of the note, which says much the same as the others: é" for number in range(1400)]
    texts = [ann.save(PATH, "\n".join(lines))["contents"]]
    for number in range(400):
        lines.insert(chance.randrange(len(lines)), f"- line {number} is new")
        # Half of the edits also change the other end of the text.
        lines[0] = f"updated {number // 2}"
        texts.append(ok(ann.patch(ENTRIES, path=PATH, replace_all={"contents": "\n".join(lines)}))["contents"])
    rig.drain()
    assert sum(len(data) for *_, data in rig.all_rows()) < 600_000 < sum(map(len, texts)) / 50

    pages = [ok(ann.get(f"{ENTRIES}:history", path=PATH))]
    while token := pages[-1].get("next_page_token"):
        pages.append(ok(ann.get(f"{ENTRIES}:history", path=PATH, page_token=token)))
    assert [version["contents"] for page in pages for version in page["versions"]] == texts[::-1]
    for version in (1, 150, 400):
        assert ok(ann.post(f"{ENTRIES}:restore", path=PATH, version=version))["contents"] == texts[version - 1]


def test_newer_versions_outlast_older_ones(api, rig):
    ann = bound(api, "ann")
    ann.save(PATH, "word " * 2000)
    for number in range(4):
        ok(ann.patch(ENTRIES, path=PATH, insert={"insert_text": str(number)}))
        rig.clock.skip(9 * 86_400)
    rig.drain()
    versions = ok(ann.get(f"{ENTRIES}:history", path=PATH))["versions"]
    assert [version["contents"].split()[-1] for version in versions] == ["3", "2", "1", "0"]


_TEXTS = st.lists(st.sampled_from(["a" * 40, "ab" * 30, "é\n", "😀", "x"]), max_size=30).map("".join)


@given(_TEXTS, _TEXTS)
def test_patch_gives_back_the_text(wanted, base):
    from memhold.entries.patches import apply_patch, make_patch

    assert apply_patch(make_patch(wanted, base), base) == wanted
