"""Rules for conversations and block memory."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.contents import BLOCKS, CONVERSATIONS
from tests.reliability.machine.base import Machine, choices, expect, pick, places
from tests.reliability.machine.model import History
from tests.support.api import ok

# With a separator between them, ("7", "1:b") and ("7:1", "b") would be one record.
conversation_ids, block_ids = st.sampled_from(["7", "7:1"]), st.sampled_from(["b", "1:b"])
item_ids = st.sampled_from(["a", "b", "c", "d", "e"])


class ConversationRules(Machine):
    def __init__(self):
        super().__init__()
        # Deleted ones too, and those of every scope.
        self._ever_created = []

    def _conversation(self, place, choice):
        """Mostly one of the scope's own."""
        api, scope = self.at(place)
        found = pick((choice < 10 and scope.conversations) or self._ever_created or ["conv_none"], choice)
        return api, f"{CONVERSATIONS}/{found}", scope.conversations.get(found)

    def _items(self, ids, large):
        texts = {item_id: self.new_text(large) for item_id in ids}
        return texts, [{"id": item_id, "role": "user", "content": text} for item_id, text in texts.items()]

    @rule(place=places, ids=st.lists(item_ids, max_size=2, unique=True), large=st.booleans())
    def create_conversation(self, place, ids, large):
        (api, scope), (texts, items) = self.at(place), self._items(ids, large)
        self._ever_created.append(ok(api.post(CONVERSATIONS, items=items))["id"])
        scope.conversations[self._ever_created[-1]] = History(self.clock(), texts)

    @rule(
        place=places, choice=choices, ids=st.lists(item_ids, min_size=1, max_size=2, unique=True), large=st.booleans()
    )
    def append_items(self, place, choice, ids, large):
        (api, url, history), (texts, items) = self._conversation(place, choice), self._items(ids, large)
        status = 404 if not history else 400 if history.texts.keys() & ids else 200
        expect(api.post(f"{url}/items", items=items), status)
        if status == 200:
            history.texts |= texts
            history.written_at = self.clock()

    @rule(place=places, choice=choices)
    def delete_item(self, place, choice):
        api, url, history = self._conversation(place, choice)
        item_id = pick(history.texts, choice) if history and history.texts else None
        expect(api.delete(f"{url}/items/{item_id or 'a'}"), 200 if item_id else 404)
        if item_id:
            del history.texts[item_id]
            history.written_at = self.clock()

    @rule(place=places, choice=choices)
    def set_metadata(self, place, choice):
        (api, url, history), metadata = self._conversation(place, choice), {"topic": self.new_text()}
        expect(api.post(url, metadata=metadata), 200 if history else 404)
        if history:
            history.metadata, history.written_at = metadata, self.clock()

    @rule(place=places, choice=choices)
    def delete_conversation(self, place, choice):
        api, url, history = self._conversation(place, choice)
        expect(api.delete(url), 200 if history else 404)
        self.at(place)[1].conversations.pop(url.rpartition("/")[2], None)

    def check(self, place):
        super().check(place)
        api, scope = self.at(place)
        listed = {each["id"]: each["metadata"] for each in ok(api.get(CONVERSATIONS, limit=100))["data"]}
        assert listed == {name: history.metadata for name, history in scope.conversations.items()}
        for name, history in scope.conversations.items():
            items = ok(api.get(f"{CONVERSATIONS}/{name}/items", order="asc"))["data"]
            assert [(item["id"], item["content"][0]["text"]) for item in items] == list(history.texts.items())


class BlockRules(Machine):
    @rule(place=places, conversation=conversation_ids, block=block_ids, large=st.booleans())
    def add_message(self, place, conversation, block, large):
        (api, scope), text = self.at(place), self.new_text(large)
        reply = ok(api.post(BLOCKS, conversationId=conversation, blockId=block, role="user", content=text))
        record = scope.records.setdefault((conversation, block), History(self.clock()))
        record.texts[len(record.texts)], record.written_at = text, self.clock()
        assert reply["memories"][0]["messageCount"] == len(record.texts)

    @rule(place=places, field=st.sampled_from(["conversationId", "blockId"]), choice=choices)
    def delete_records(self, place, field, choice):
        (api, scope), part = self.at(place), ["conversationId", "blockId"].index(field)
        value = pick(scope.records or [("7", "b")], choice)[part]
        matching = [key for key in scope.records if key[part] == value]
        assert ok(api.delete(BLOCKS, **{field: value}))["deletedCount"] == len(matching)
        for key in matching:
            del scope.records[key]

    def check(self, place):
        super().check(place)
        api, scope = self.at(place)
        found = {
            (record["conversationId"], record["blockId"]): [each["content"] for each in record["data"]]
            for record in ok(api.get(BLOCKS))["memories"]
        }
        assert found == {key: list(record.texts.values()) for key, record in scope.records.items()}
