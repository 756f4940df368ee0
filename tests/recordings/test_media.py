import socket

import numpy as np
import pytest

from app.features.recordings import decoding
from tests.recordings.samples import RATE, TONE, media


@pytest.fixture
def decode(tmp_path):
    """The samples, or else the problem. As on the server, the file's name says nothing."""

    def run(content):
        (tmp_path / "1.media").write_bytes(content)
        problem = decoding.decode(tmp_path / "1.media", tmp_path / "1.pcm")
        return problem or np.fromfile(tmp_path / "1.pcm", "<i2")

    return run


@pytest.mark.parametrize(
    ("format", "codec", "options"),
    [
        ("wav", "pcm_s24le", {"rate": 96_000}),
        ("mp3", "libmp3lame", {}),
        ("ipod", "aac", {"layout": "mono"}),
        ("flac", "flac", {"rate": 8000}),
        ("webm", "libopus", {"rate": 48_000}),
        ("asf", "mp2", {}),
        ("mp4", "aac", {"video": True}),
        ("matroska", "ac3", {"video": True, "layout": "5.1", "rate": 48_000}),
        ("mpegts", "mp2", {"video": True}),
    ],
)
def test_every_format_gives_the_same_sound(decode, format, codec, options):
    samples = decode(media(format, codec, **options))
    assert len(samples) / RATE == pytest.approx(3, abs=0.15)
    assert np.abs(np.fft.rfft(samples[RATE : 2 * RATE])).argmax() == round(0.2 * RATE / 2 / np.pi)


@pytest.mark.parametrize("format", ["matroska", "mp4"])
def test_audio_that_begins_late_stays_in_step_with_the_picture(decode, format):
    samples = decode(media(format, "aac", video=True, audio_from_s=2))
    assert np.argmax(np.abs(samples) > 1000) / RATE == pytest.approx(2, abs=0.06)


def test_joined_files_of_different_rates(decode):
    joined = media("adts", "aac") + media("adts", "aac", rate=22_050, layout="mono")
    assert len(decode(joined)) / RATE == pytest.approx(6, abs=0.3)


def test_a_glitch_costs_only_its_moment(decode):
    content = bytearray(media("mp4", "aac"))
    content[10_000:11_500] = b"\xff" * 1500
    assert len(decode(bytes(content))) / RATE == pytest.approx(3, abs=0.2)


def test_each_problem_has_its_name(decode, monkeypatch):
    assert decode(b"%PDF-1.7 and so on" * 100) == "not_media"
    assert decode(media("mp4", None, video=True)) == "no_audio"
    content = bytearray(media("mp4", "aac", np.tile(TONE, 3)))
    content[10_000:70_000] = b"\xff" * 60_000
    assert decode(bytes(content)) == "damaged"
    monkeypatch.setattr(decoding, "LONGEST_HOURS", 2 / 3600)
    assert decode(media("mp3", "libmp3lame")) == "too_long"
    monkeypatch.setattr("engine.audio.av.time_base", 10**12)  # the file understates its length
    assert decode(media("mp3", "libmp3lame")) == "too_long"


PLAYLISTS = {
    "concat": "ffconcat version 1.0\nfile {}\n",
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n",
}


@pytest.mark.parametrize("playlist", PLAYLISTS.values(), ids=PLAYLISTS)
def test_a_playlist_opens_no_other_file_and_no_address(decode, tmp_path, playlist):
    (tmp_path / "other.ts").write_bytes(media("mpegts", "mp2"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/other.ts"
        for named in ("other.ts", tmp_path / "other.ts", f"file://{tmp_path}/other.ts", address):
            assert decode(playlist.format(named).encode()) == "not_media"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
