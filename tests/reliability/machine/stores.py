"""Rules for stores, scopes, tokens and grants."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.reliability.contents import entries_of
from tests.reliability.machine.base import SCOPES, Machine, choices, expect, pick, places
from tests.reliability.machine.model import Token
from tests.support.api import STORES, TOKENS, UC, ok

principals = st.sampled_from(["app", "app2"])


class StoreRules(Machine):
    def __init__(self):
        super().__init__()
        self._tokens = []

    @rule(place=places, days=st.sampled_from([0, 1, 30]), seconds=st.sampled_from([None, 60, 5000]))
    def set_retention(self, place, days, seconds):
        settings = {"history_days": days, "conversation_ttl_seconds": seconds}
        ok(self.rig.api.patch(f"{STORES}/{place[0]}", memory_store=settings))
        vars(self.stores[place[0]]).update(settings)

    @rule(place=places, whole_store=st.booleans())
    def erase(self, place, whole_store):
        name, scope = place
        self.at(place)
        if whole_store:
            ok(self.rig.api.delete(f"{STORES}/{name}"))
            expect(self.rig.api.get(entries_of(name), scope=scope), 404)
            self.create_store(name)
        else:
            ok(self.rig.api.delete(f"{STORES}/{name}/scopes", scope=scope))
            del self.stores[name].scopes[scope]

    @rule(place=places, principal=principals, change=st.sampled_from(["add", "add", "remove"]))
    def change_grant(self, place, principal, change):
        changes = [{"principal": principal, change: ["READ_MEMORY_STORE"]}]
        ok(self.rig.api.patch(f"{UC}/permissions/memory_store/{place[0]}", changes=changes))
        readers = self.stores[place[0]].readers
        (readers.add if change == "add" else readers.discard)(principal)

    @rule(place=places, principal=principals)
    def mint_token(self, place, principal):
        minted = ok(self.rig.api.post(TOKENS, principal=principal, memory_store=place[0], scope=place[1]))
        self._tokens.append(Token(minted["token_id"], minted["token"], principal, self.stores[place[0]], *place))

    @precondition(lambda self: self._tokens)
    @rule(choice=choices, whole_principal=st.booleans())
    def revoke(self, choice, whole_principal):
        chosen = pick(self._tokens, choice)
        if whole_principal:
            ok(self.rig.api.delete(TOKENS, principal=chosen.principal))
        else:
            expect(self.rig.api.delete(f"{TOKENS}/{chosen.id}"), 404 if chosen.revoked else 200)
        for token in self._tokens:
            token.revoked |= token is chosen or (whole_principal and token.principal == chosen.principal)

    def check(self, place):
        super().check(place)
        name, scope = place
        for token in self._tokens[-3:]:
            store = self.stores[name]
            allowed = token.store is store and token.scope == scope and token.principal in store.readers
            reply = self.rig.api.using(token.secret).get(entries_of(name), scope=scope)
            expect(reply, 401 if token.revoked else 200 if allowed else 403)

    def converges(self):
        super().converges()
        listed = {token["token_id"] for token in ok(self.rig.api.get(TOKENS))["tokens"]}
        assert listed == {token.id for token in self._tokens if not token.revoked}
        for name, store in self.stores.items():
            scopes = {each["scope"] for each in ok(self.rig.api.get(f"{STORES}/{name}/scopes"))["scopes"]}
            assert {scope for scope, held in store.scopes.items() if any(held.texts())} <= scopes <= set(SCOPES)
