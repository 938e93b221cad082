"""Rules for entries, their history, and search."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from memhold.wire.fields import from_ms
from tests.reliability.contents import entries_of
from tests.reliability.machine.base import Machine, choices, expect, pick, places
from tests.reliability.machine.model import Entry
from tests.support.api import ok

_PATHS = ["/memories/a", "/memories/a/b", "/memories/é #"]
paths = st.sampled_from(_PATHS)
lifetimes = st.sampled_from([None, None, 60, 5000])


class EntryRules(Machine):
    def _entry(self, place, choice):
        """Choose an entry that exists, if there is one."""
        api, scope = self.at(place)
        path = pick(scope.entries or _PATHS, choice)
        return api, path, scope.entries.get(path)

    def _expiry(self, seconds):
        ms = seconds and self.clock() + seconds * 1000
        return ms, ms and from_ms(ms).isoformat()

    @rule(place=places, path=paths, large=st.booleans(), overwrite=st.booleans(), lifetime=lifetimes)
    def create_entry(self, place, path, large, overwrite, lifetime):
        (api, scope), text, (expires_at, time) = self.at(place), self.new_text(large), self._expiry(lifetime)
        reply = api.post(entries_of(place[0]), path=path, contents=text, overwrite=overwrite, expire_time=time)
        expect(reply, 409 if path in scope.entries and not overwrite else 200)
        if path not in scope.entries:
            scope.arrive(path, Entry(text, expires_at))
        elif overwrite:
            scope.entries[path].rewrite(text, self.clock())
            scope.entries[path].expires_at = expires_at

    @rule(place=places, some=st.lists(paths, min_size=1, unique=True), large=st.booleans())
    def create_entries(self, place, some, large):
        api, scope = self.at(place)
        texts, taken = {path: self.new_text(large) for path in some}, scope.entries.keys() & some
        batch = [{"path": path, "contents": text} for path, text in texts.items()]
        expect(api.post(f"{entries_of(place[0])}:batchCreate", entries=batch), 409 if taken else 200)
        for path, text in {} if taken else texts.items():
            scope.arrive(path, Entry(text))

    @rule(place=places, choice=choices, large=st.booleans(), version=st.sampled_from([None, None, 1, 2]))
    def add_line(self, place, choice, large, version):
        (api, path, entry), text = self._entry(place, choice), self.new_text(large)
        reply = api.patch(entries_of(place[0]), path=path, insert={"insert_text": text}, expected_version=version)
        expect(reply, status := 404 if not entry else 200 if version in (None, entry.version) else 409)
        if status == 200:
            entry.rewrite(f"{entry.contents}\n{text}", self.clock())

    @rule(place=places, choice=choices, lifetime=lifetimes)
    def set_expiry(self, place, choice, lifetime):
        (api, path, entry), (expires_at, time) = self._entry(place, choice), self._expiry(lifetime)
        expect(api.patch(entries_of(place[0]), path=path, expire_time=time), 200 if entry else 404)
        if entry:
            entry.rewrite(entry.contents, self.clock())
            entry.expires_at = expires_at

    @rule(place=places, choice=choices, new_path=paths)
    def rename_entry(self, place, choice, new_path):
        (api, path, entry), scope = self._entry(place, choice), self.at(place)[1]
        reply = api.post(f"{entries_of(place[0])}:rename", path=path, new_path=new_path)
        expect(reply, status := 404 if not entry else 409 if new_path in scope.entries else 200)
        if status == 200:
            scope.arrive(new_path, scope.leave(path), self.clock())

    @rule(place=places, choice=choices, version=st.integers(1, 3))
    def restore_entry(self, place, choice, version):
        api, path, entry = self._entry(place, choice)
        text = entry and entry.versions().get(version)
        expect(api.post(f"{entries_of(place[0])}:restore", path=path, version=version), 200 if text else 404)
        if text:
            entry.rewrite(text, self.clock())

    @rule(place=places, choice=choices)
    def drop_history(self, place, choice):
        api, path, entry = self._entry(place, choice)
        expect(api.delete(f"{entries_of(place[0])}:history", path=path), 200 if entry else 404)
        if entry:
            entry.earlier.clear()

    @rule(place=places, choice=choices)
    def delete_entry(self, place, choice):
        (api, path, entry), scope = self._entry(place, choice), self.at(place)[1]
        expect(api.delete(entries_of(place[0]), path=path), 200 if entry else 404)
        if entry:
            scope.trash.append((path, scope.leave(path), self.clock()))

    @rule(place=places, path=paths)
    def purge_entry(self, place, path):
        api, scope = self.at(place)
        others = [each for each in scope.trash if each[0] != path]
        status = api.delete(entries_of(place[0]), path=path, purge=True).status_code
        # A row whose time is up may still be there to remove.
        assert status == 200 or (status == 404 and path not in scope.entries and others == scope.trash)
        scope.trash = others
        if path in scope.entries:
            scope.leave(path)

    @rule(place=places, choice=choices)
    def undelete_entry(self, place, choice):
        api, scope = self.at(place)
        path = pick([each[0] for each in scope.trash] or _PATHS, choice)
        last = next((each for each in reversed(scope.trash) if each[0] == path), None)
        reply = api.post(f"{entries_of(place[0])}:undelete", path=path)
        expect(reply, status := 404 if not last else 409 if path in scope.entries else 200)
        if status == 200:
            scope.trash.remove(last)
            scope.arrive(path, last[1], self.clock())

    def check(self, place):
        super().check(place)
        (api, scope), url = self.at(place), entries_of(place[0])
        wanted = {path: entry.contents for path, entry in sorted(scope.entries.items())}
        listed = ok(api.get(url, view="full"))["entries"]
        assert [(entry["path"], entry["contents"]) for entry in listed] == list(wanted.items())
        trash = ok(api.get(f"{url}:trash", view="full"))["entries"]
        deleted = sorted(scope.trash, key=lambda each: (each[0], -each[2]))
        assert [(each["path"], each["contents"]) for each in trash] == [(path, e.contents) for path, e, _ in deleted]
        for path, entry in scope.entries.items():
            versions = ok(api.get(f"{url}:history", path=path))["versions"]
            assert [(each["version"], each["contents"]) for each in versions] == sorted(entry.versions().items())[::-1]

        # Each entry is found by its newest word, and no other word that was ever written finds anything.
        newest = [self.words_in(text)[-1] for text in wanted.values()]
        others = sorted(set(self._words) - set(self.words_in(" ".join(wanted.values()))))
        for words, found in ((newest, wanted), (others, {})):
            results = ok(api.post(f"{url}:search", query=" ".join(words[-300:]) or "none"))["results"]
            assert {each["memory_entry"]["path"]: each["memory_entry"]["contents"] for each in results} == found
