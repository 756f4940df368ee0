import pytest

from tests.faults.processes import words


@pytest.fixture(scope="module")
def undisturbed(site):
    with site.lecture() as lecture:
        lines = lecture.to_the_end()
    assert {"morning", "energy", "ocean", "please"} <= set(words(lines))
    return lines
