import pytest

from tests.study.studying import Study


@pytest.fixture
def study(campus, ada):
    return Study(campus, ada)
