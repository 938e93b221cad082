"""A client that is bound to a store need not name it again."""

import pytest

from memhold.entries.edits import ReplaceAll
from memhold.errors import InvalidParameter, PermissionDenied
from tests.support.api import STORE_NAME as STORE
from tests.support.clients import client_on

A, B = "/memories/a.b.md", "/memories/b"


@pytest.fixture
def ann(api):
    return client_on(api).bind(store=STORE).bind(scope="ann")


@pytest.mark.parametrize("store", [(), (STORE,), (STORE.upper(),)])
def test_the_store_may_be_given_or_left_out(ann, store):
    assert ann.create_entry(*store, A, "tea").contents == "tea"
    assert ann.create_entry(*store, B, description="Empty").path == B
    assert ann.update_entry(*store, A, ReplaceAll(contents="green tea")).version == 2
    assert ann.update_entry(*store, A, pinned=True).pinned
    assert [entry.path for entry in ann.list_entries(*store)] == [A, B]
    assert ann.search_entries(*store, "tea")[0].memory_entry.path == A
    assert "green tea" in ann.recall(*store, "Which tea?").context
    ann.delete_entry(*store, B)
    assert ann.rename_entry(*store, A, B).path == B
    assert ann.get_store(*store).full_name == STORE


def test_arguments_may_be_named(ann):
    ann.create_entry(store=STORE, path=A, contents="tea")
    assert ann.get_entry(path=A) == ann.get_entry(STORE, path=A)


def test_a_text_that_looks_like_a_store_is_still_a_text(ann):
    ann.create_entry(A, STORE)
    assert [found.memory_entry.contents for found in ann.search_entries(STORE)] == [STORE]


def test_another_store_is_refused_and_not_replaced(api, ann):
    client_on(api).create_store("lab.x.other")
    with pytest.raises(PermissionDenied):
        ann.create_entry("lab.x.other", A)


@pytest.mark.parametrize("missing", [None, ""])
def test_a_store_that_came_out_empty_is_not_replaced(ann, missing):
    for attempt in (lambda: ann.create_entry(missing, A), lambda: ann.recall(missing, "tea")):
        with pytest.raises(InvalidParameter):
            attempt()


def test_an_unbound_client_asks_for_the_store(api):
    client = client_on(api).bind(scope="ann")
    for attempt in (lambda: client.recall("tea"), lambda: client.create_entry(A, "tea")):
        with pytest.raises(InvalidParameter, match="bind") as raised:
            attempt()
        assert raised.value.param == "store"


def test_deleting_a_store_and_erasing_a_scope_always_name_the_store(ann):
    for attempt in (ann.delete_store, lambda: ann.erase_scope("ann")):
        with pytest.raises(TypeError):
            attempt()
