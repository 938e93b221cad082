"""Any sequence of calls, with the stream late, repeated and out of order, agrees with a simple model."""

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.reliability.depth import depth
from tests.reliability.machine.entries import EntryRules
from tests.reliability.machine.histories import BlockRules, ConversationRules
from tests.reliability.machine.recall import RecallRules
from tests.reliability.machine.stores import StoreRules

SEEDED = settings(
    derandomize=True,
    max_examples=depth(quick=20, long=300),
    stateful_step_count=50,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    # Shrinking a failure takes minutes.
    phases=depth(quick=[Phase.generate], long=[Phase.generate, Phase.shrink]),
)


class Memhold(StoreRules, EntryRules, ConversationRules, BlockRules, RecallRules):
    pass


def test_every_family_agrees_with_the_model():
    run_state_machine_as_test(Memhold, settings=SEEDED)
