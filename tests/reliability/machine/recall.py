"""What the search in conversations and `recall` must find, whatever the worker has done so far."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.reliability.contents import BLOCKS, CONVERSATIONS, native
from tests.reliability.machine.base import SCOPES, Machine, places
from tests.support.api import STORES, ok

_MOST_RESULTS = 50


class RecallRules(Machine):
    @rule(place=places, scopes=st.lists(st.sampled_from(SCOPES), unique=True))
    def share(self, place, scopes):
        self.at(place)
        ok(self.rig.api.patch(f"{STORES}/{place[0]}", memory_store={"shared_scopes": scopes}))
        self.stores[place[0]].shared_scopes = scopes

    @rule(place=places, wanted=st.sampled_from([True, True, False]))
    def set_search_conversations(self, place, wanted):
        self.at(place)
        store = self.stores[place[0]]
        ok(self.rig.api.patch(f"{STORES}/{place[0]}", memory_store={"search_conversations": wanted}))
        if wanted and not store.search_conversations:
            # What was said meanwhile has no markers, so this alone waits for the worker.
            self.rig.drain()
        store.search_conversations = wanted

    def _searchable(self, place):
        return list(self.at(place)[1].messages()) if self.stores[place[0]].search_conversations else []

    def check(self, place):
        super().check(place)
        # Every word that was ever written, in any scope, is asked for. Only the scope's live texts may answer.
        query = " ".join(self._words) or "none"
        self._check_search(place, query)
        self._check_recall(place, query)

    def converges(self):
        """Few sequences delete a history after it was indexed, so each one ends with that."""
        super().converges()
        for place in [(name, scope) for name, store in self.stores.items() for scope in store.scopes]:
            api, scope = self.at(place)
            for name in scope.conversations:
                ok(api.delete(f"{CONVERSATIONS}/{name}"))
            for name in {name for name, _ in scope.records}:
                ok(api.delete(BLOCKS, conversationId=name))
            scope.conversations, scope.records = {}, {}
        super().converges()

    def _check_search(self, place, query):
        api, scope = self.at(place)

        def found(**fields):
            reply = api.post(native("conversations:search", place[0]), query=query, top_k=_MOST_RESULTS, **fields)
            return sorted(
                (each["conversation_id"], each.get("item_id") or each["block_id"], each["excerpt"].strip())
                for each in ok(reply)["results"]
            )

        def wanted(keeps):
            kept = (message for message in self._searchable(place) if keeps(message[0], message[3]))
            return sorted((name, part, text.strip()) for name, part, text, _ in kept)

        assert found() == wanted(lambda name, metadata: True)
        if scope.conversations:
            newest = list(scope.conversations)[-1]
            assert found(conversation_id=newest) == wanted(lambda name, metadata: name == newest)
            topics = [history.metadata["topic"] for history in scope.conversations.values() if history.metadata]
            only = {"metadata.topic": {"$in": topics or ["none"]}}
            assert found(filter=only) == wanted(lambda name, metadata: metadata)

    def _check_recall(self, place, query):
        api, store = self.at(place)[0], self.stores[place[0]]
        # With one more word, since a text that is the query itself is left out.
        reply = ok(api.post(native("recall", place[0]), query=f"{query} please", max_tokens=100_000))
        wanted = {(place[1], text) for _, _, text, _ in self._searchable(place)}
        for name in {place[1], *store.shared_scopes} & store.scopes.keys():
            wanted |= {(name, entry.contents) for entry in store.scopes[name].entries.values()}
        found = [(source["scope"], source["text"]) for source in reply["sources"]]
        assert self._by_word(found) == self._by_word(wanted)
        assert set(self.words_in(reply["context"])) == {word for _, word in self._by_word(wanted)}

    def _by_word(self, texts):
        return {(scope, word) for scope, text in texts for word in self.words_in(text)}
