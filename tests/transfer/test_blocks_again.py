"""Importing block memory into a store that has it already."""

import pytest

from tests.transfer.support import data_of


@pytest.fixture
def first(source, target):
    source.say("yes", "yes", blockName="Agent")
    target.load(export := source.export())
    return export


@pytest.mark.on_engines("sqlite", "ministack")
def test_new_messages_and_a_new_name_are_applied_though_the_texts_repeat(source, target, first):
    source.say("yes", blockName="Helper")
    source.say("be brief", role="system")
    source.say("yes")
    result = target.load(source.export())
    assert result.counts == {"block records": {"updated": 1}, "messages": {"unchanged": 2, "created": 3}}
    assert data_of(target.export()) == data_of(source.export())
    assert target.said(lastMessages=0, blockName="Helper") == ["be brief"]


def test_messages_added_at_the_target_stay_and_the_sources_follow_them(source, target, first):
    target.say("theirs", "no")
    source.say("no", "ours")
    for _ in range(2):
        assert target.load(source.export()).counts["messages"]["kept"] == 2
        assert target.said() == ["yes", "yes", "theirs", "no", "no", "ours"]


def test_a_name_given_at_the_target_is_kept(source, target, first):
    target.say("theirs", blockName="Theirs")
    assert "another name here" in target.load(first).told[0]
    assert target.record()["blockName"] == "Theirs"


def test_a_record_begun_again_at_the_source_is_replaced_and_an_older_export_leaves_it(source, target, first):
    source.forget()
    source.say("afresh")
    result = target.load(newer := source.export())
    assert result.counts == {"block records": {"updated": 1}, "messages": {"deleted": 2, "created": 1}}
    assert target.load(first).counts == {"block records": {"kept": 1}}
    assert data_of(target.export()) == data_of(newer)


def test_a_record_with_messages_of_the_targets_is_replaced_only_by_overwrite(source, target, first):
    target.say("theirs")
    source.forget()
    source.say("afresh")
    assert "another history" in target.load(source.export()).told[0]
    assert target.said() == ["yes", "yes", "theirs"]
    target.load(source.export(), overwrite=True)
    assert target.said() == ["afresh"]


def test_a_history_can_come_back_to_its_source_unless_both_have_gone_on(source, target, first):
    target.say("theirs")
    source.load(target.export())
    assert source.said() == ["yes", "yes", "theirs"]
    source.say("ours")
    target.say("more")
    target.load(source.export())
    assert target.said() == ["yes", "yes", "theirs", "more", "ours"]
    assert "another history" in source.load(target.export()).told[0]
    assert source.said() == ["yes", "yes", "theirs", "ours"]
