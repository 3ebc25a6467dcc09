import pytest

from tests.gating.checkouts import UserCheckout


@pytest.fixture
def checkout(tmp_path):
    return UserCheckout(tmp_path)
