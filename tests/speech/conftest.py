import pytest

from tests.speech.rig import Rig


@pytest.fixture(scope="session")
def shared_rig():
    rig = Rig()
    yield rig
    rig.worker.translation.stop()


@pytest.fixture
def rig(shared_rig):
    shared_rig.reset()
    return shared_rig
