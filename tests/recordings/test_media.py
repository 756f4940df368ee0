import io
import socket
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from app.features.recordings import decoding
from engine.audio import read_audio
from tests.recordings.samples import RATE, TONE, media

SPEECH = np.frombuffer(b"".join(read_audio(Path(__file__).parents[1] / "audio/en.opus")), "<i2")[: 6 * RATE]
SILENCE = np.zeros_like(SPEECH)
HISS = np.random.default_rng(0).normal(0, 3000, len(SPEECH)).astype("<i2")


def recording(format, codec, *tracks, video_s=0, options=None):
    """A track maps the seconds at which its stretches begin to their samples, a row for each channel."""
    file = io.BytesIO()
    with av.open(file, "w", format=format, options=options) as container:
        picture = container.add_stream("mpeg4", rate=1, width=32, height=32) if video_s else None
        packets = []
        layouts = [f"{len(np.atleast_2d(next(iter(track.values()))))}c" for track in tracks]
        layouts = [{"2c": "stereo", "1c": "mono", "6c": "5.1"}.get(each, each) for each in layouts]
        sounds = [container.add_stream(codec, rate=RATE, layout=layout) for layout in layouts]
        for sound, layout, track in zip(sounds, layouts, tracks, strict=True):
            for start_s, samples in track.items():
                interleaved = np.atleast_2d(samples).T.astype("<i2").reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(interleaved), "s16", layout)
                frame.sample_rate, frame.pts, frame.time_base = RATE, start_s * RATE, Fraction(1, RATE)
                packets += sound.encode(frame)
            packets += sound.encode(None)
        for _ in range(video_s):
            packets += picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24"))
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


def likeness(samples, original=SPEECH):
    """1 for the same sound at any level, and 0 for another or none."""
    one, other = (each[: len(original)].astype(float) for each in (samples, original))
    return abs(one @ other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1)


def pitch(samples):
    """In radians a sample."""
    return round(np.abs(np.fft.rfft(samples)).argmax() * 2 * np.pi / len(samples), 2)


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


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        ("adts", "aac"),
        ("mp3", "libmp3lame"),
        ("mpegts", "aac"),
        ("ogg", "libopus"),
        ("wav", "pcm_s16le"),
        ("aiff", "pcm_s16be"),
        ("flac", "flac"),
        ("webm", "libopus"),
        ("matroska", "aac"),
        ("mp4", "aac"),
        ("flv", "aac"),
        ("asf", "mp2"),
    ],
)
def test_all_parts_of_a_joined_file_are_read(decode, format, codec):
    shapes = {0.2: (48_000, "stereo"), 0.3: (24_000, "mono"), 0.4: (48_000, "mono")}
    parts = [media(format, codec, 8000 * np.sin(np.arange(3 * RATE) * at), *shapes[at]) for at in shapes]
    samples = decode(b"".join(parts))
    assert len(samples) / RATE == pytest.approx(9, abs=0.3)
    assert [pitch(samples[at * RATE : (at + 1) * RATE]) for at in (1, 4, 7)] == list(shapes)


@pytest.mark.parametrize(
    "tracks",
    [
        (SILENCE, SPEECH),
        (HISS, SILENCE, SPEECH // 20),
        (np.where(np.arange(len(SPEECH)) < RATE, SPEECH, 0), SPEECH),
        (SPEECH, SILENCE),
        (SPEECH, np.roll(SPEECH, RATE)),
    ],
    ids=["silent first", "noise first", "a word in the first", "silent second", "dubbed"],
)
@pytest.mark.parametrize(("format", "codec"), [("matroska", "flac"), ("mov", "pcm_s16le")])
def test_the_track_with_the_speech_is_read(decode, format, codec, tracks):
    assert likeness(decode(recording(format, codec, *({0: each} for each in tracks), video_s=6))) > 0.99


@pytest.mark.parametrize(
    "levels",
    [(1, 1), (1, -1), (-1, 0.8), (0, 1), (1, -1, 1, -1), *np.eye(6), np.eye(16)[11]],
    ids=lambda levels: " ".join(f"{level:g}" for level in levels),
)
def test_speech_is_heard_at_its_level_on_any_channels_in_any_phase(decode, levels):
    samples = decode(recording("wav", "pcm_s16le", {0: np.outer(levels, SPEECH)}))
    assert likeness(samples) > 0.99 and samples.std() / SPEECH.std() == pytest.approx(1, abs=0.15)


def test_a_soft_microphone_on_one_channel_is_heard_beside_a_loud_one(decode):
    samples = decode(
        recording("wav", "pcm_s16le", {0: [np.r_[SPEECH, SILENCE], np.r_[SILENCE, SPEECH // 20]]})
    )
    assert likeness(samples) > 0.99 and likeness(samples[len(SPEECH) :]) > 0.99


def test_the_phase_may_change_in_mid_recording(decode):
    samples = decode(recording("wav", "pcm_s16le", {0: [np.r_[SPEECH, SPEECH], np.r_[SPEECH, -SPEECH]]}))
    assert likeness(samples) > 0.99 and likeness(samples[len(SPEECH) :]) > 0.99


@pytest.mark.parametrize(
    ("format", "options"),
    [("mp4", None), ("matroska", None), ("matroska", {"live": "1"}), ("mpegts", None)],
    ids=["mp4", "matroska", "matroska of unknown length", "mpegts"],
)
def test_audio_stays_on_time_after_a_long_gap_while_the_picture_runs(decode, format, options):
    samples = decode(recording(format, "aac", {0: TONE, 663: TONE}, video_s=666, options=options))
    assert len(samples) / RATE == pytest.approx(666, abs=0.3)
    assert pitch(samples[RATE : 2 * RATE]) == pitch(samples[664 * RATE : 665 * RATE]) == 0.2
    assert not samples[4 * RATE : 662 * RATE].any()


def test_a_jump_in_a_broadcasts_time_stamps_is_no_gap(decode):
    samples = decode(recording("mpegts", "aac", {0: TONE, 5000: TONE}, video_s=3))
    assert len(samples) / RATE == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("format", ["mp4", "mov", "ipod"])
def test_an_mp4_that_was_cut_off_before_the_end_of_its_index_is_unfinished(decode, format):
    content = media(format, "aac", video=format != "ipod")
    index = content.rindex(b"moov")
    for length in (40, index // 2, index - 4, index + 20, (index + len(content)) // 2):
        assert decode(content[:length]) == "unfinished"


def test_memory_does_not_grow_with_a_recording_or_its_gaps(tmp_path):
    stereo = np.tile([SPEECH, -SPEECH], 20)
    content = recording("matroska", "flac", {0: 0 * stereo}, {0: stereo, 1000: stereo})
    (path := tmp_path / "long.mkv").write_bytes(content * 2)
    next(read_audio(path))  # loads the voice detector
    tracemalloc.start()
    length = sum(map(len, read_audio(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == pytest.approx(2 * 1120 * 2 * RATE, rel=0.001) and peak < 5_000_000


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
