import pytest

from tests.support.histories import add

# Conversation, block, and the block's name.
RECORDS = [
    ("7", "a", "Agent"),
    ("7", "b", "Agent"),
    ("7", "c", "Critic"),
    ("17", "a", "Agent"),
    ("17", "c", "Critic"),
    ("17", "d", None),
]


@pytest.fixture
def filled(api):
    """`RECORDS`, in the default workflow and in the workflow `other`."""
    for workflow in (None, "other"):
        for conversation, block, name in RECORDS:
            add(api, conversation, f"{conversation} in {block}", workflowId=workflow, blockId=block, blockName=name)
    return api
