import pytest

from tests.campus.timetables import Importer


@pytest.fixture
def importer(tmp_path):
    return Importer(tmp_path)
