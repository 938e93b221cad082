import pytest

# So that a failed check in these shows its values, as one in a test does.
pytest.register_assert_rewrite(*(f"{__name__}.{name}" for name in ("machine", "traffic", "world")))
