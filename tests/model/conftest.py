import pytest

from wireproof.model.server import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running
