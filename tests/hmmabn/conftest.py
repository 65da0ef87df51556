import pytest

import hmmabn


@pytest.fixture
def example():
    """The four-step example's model; its observations are 1, 0, 0, 1."""
    return hmmabn.DiscreteHMM([0.4, 0.6], [[0.6, 0.4], [0.3, 0.7]], [[0.8, 0.2], [0.1, 0.9]])
