import gevent
import numpy as np
import pytest

from app.lectures import audio, audio_files
from app.lectures.audio import AudioStore
from engine.audio import read_audio

RATE = 16_000
# A rising tone, so that a shift in time would show.
SOUND = (8000 * np.sin(np.arange(10 * RATE) ** 2 * 1e-6 + np.arange(10 * RATE) * 0.1)).astype("<i2")


@pytest.fixture
def kept(tmp_path, in_process):
    """Ten seconds, still raw. Only the first test pays for child processes."""
    kept = AudioStore(tmp_path)
    assert kept.write(1, 0, SOUND.tobytes())
    return kept


def finished(kept):
    kept.finish(1)
    kept.wait()
    assert {path.suffix for path in kept.path(1).parent.iterdir()} <= {".opus", ".cuts"}
    return np.frombuffer(b"".join(read_audio(kept.path(1))), "<i2").astype(float)


def silent_seconds(samples):
    assert len(samples) == pytest.approx(len(SOUND), abs=330)
    return [s for s in range(10) if np.abs(samples[s * RATE + 1600 : (s + 1) * RATE - 160]).max() < 50]


def test_a_cut_in_opus_leaves_the_rest_as_it_was(kept, monkeypatch):
    monkeypatch.undo()
    before = finished(kept)
    kept.silence(1, 3, 5)
    assert kept.has(1) and not kept.path(1).exists()
    after = finished(kept)
    assert silent_seconds(after) == [3, 4]
    assert len(after) == len(before)
    assert np.array_equal(after[: 2 * RATE], before[: 2 * RATE])
    assert np.abs(after[6 * RATE :] - before[6 * RATE :]).max() < 400


def test_a_cut_in_a_running_lecture_holds_for_audio_that_comes_again(kept, tmp_path):
    kept.silence(1, 3, 5)
    kept.wait()
    assert silent_seconds(np.fromfile(kept.path(1, "pcm"), "<i2")) == [3, 4]
    for server in (kept, AudioStore(tmp_path)):
        server.write(1, 2 * RATE, SOUND[2 * RATE : 6 * RATE].tobytes())
        assert silent_seconds(np.fromfile(kept.path(1, "pcm"), "<i2")) == [3, 4]
    assert silent_seconds(finished(server)) == [3, 4]


def test_a_cut_that_comes_during_compression(kept, monkeypatch):
    cuts = [(7, 8), (1, 2)]

    def interrupted(work, *args):
        work(*args)
        assert not kept.path(1).exists()
        if cuts:
            kept.silence(1, *cuts.pop())

    monkeypatch.setattr(audio, "run_in_subprocess", interrupted)
    assert silent_seconds(finished(kept)) == [1, 7]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_survives_a_crash(kept, tmp_path, compressed):
    if compressed:
        finished(kept)
    kept.silence(1, 9, 60)
    gevent.killall([*kept._finishing.values(), *kept._zeroing])
    kept.path(1, "part").write_bytes(b"half")
    assert silent_seconds(finished(AudioStore(tmp_path))) == [9]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_without_a_server(kept, compressed):
    if compressed:
        finished(kept)
    kept.silence_offline(1, 0, 1)
    assert kept.path(1).exists() == compressed
    assert silent_seconds(finished(kept)) == [0]


def test_without_audio_a_cut_leaves_no_file(kept):
    kept.silence(2, 0, 1)
    kept.silence(1, 0, 1)
    assert kept.lecture_ids() == {1}
    kept.delete(1)
    kept.wait()
    assert not list(kept.path(1).parent.iterdir())


def test_a_full_disk_is_reported_and_not_raised(kept):
    kept.path(2, "pcm").symlink_to("/dev/full")
    assert kept.write(2, 0, SOUND.tobytes()) is False


@pytest.mark.parametrize("start", [0, 4 * RATE + 77, 9 * RATE])
def test_a_piece_of_opus_is_read_at_its_time(kept, start):
    whole = finished(kept)
    piece = np.frombuffer(audio_files.read_opus(kept.path(1), start, start + 2 * RATE), "<i2")
    expected = whole[start : start + 2 * RATE]
    assert len(piece) == pytest.approx(len(expected), abs=40)
    assert np.corrcoef(piece[:15_000], expected[:15_000])[0, 1] > 0.95
