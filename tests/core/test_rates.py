from limits import parse
from limits.strategies import FixedWindowRateLimiter

from app.core import rates


def test_a_count_lasts_for_its_window_and_is_then_forgotten(monkeypatch):
    moment = [1000.0]
    monkeypatch.setattr(rates.time, "time", lambda: moment[0])
    counts, twice = rates.Counts(), parse("2/minute")
    limiter = FixedWindowRateLimiter(counts)
    assert limiter.hit(twice, "ada")
    moment[0] += 59
    assert [limiter.hit(twice, who) for who in ("ada", "ada", "bob")] == [True, False, True]
    assert limiter.get_window_stats(twice, "ada") == (1060, 0)
    moment[0] += 1
    assert limiter.hit(twice, "ada")
    moment[0] += 70
    assert limiter.hit(twice, "eve")
    assert len(counts._windows) == 1
