import pytest

from tests.speech.driving import Driver


@pytest.fixture(scope="session")
def shared_driver():
    driver = Driver()
    yield driver
    driver.worker.translation.stop()


@pytest.fixture
def driver(shared_driver):
    shared_driver.reset()
    return shared_driver
