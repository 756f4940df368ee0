"""`audimax capture` against a real server, with the test as its engine."""

import http.server
import os
import subprocess
import sys
import threading
import time
import types

import numpy as np
import pytest

from app.campus import bookings, halls
from app.capture import sources
from app.capture.computer import HallComputer
from app.capture.outbox import MOST_KEPT, Order, Outbox
from engine.bus import messages as m
from engine.errors import AudimaxError
from tests.support.browsing import write_wav
from tests.support.servers import ROOT, until

LIVE = Order(lecture=1, capture=True, take=0, run="a")
TENTH = bytes(3200)


def test_the_outbox_keeps_nothing_without_an_order_and_sends_again_what_is_asked_for():
    sent = []
    outbox = Outbox(lambda audio: sent.append((audio["run"], audio["offset"])))
    outbox.push(TENTH)
    outbox.obey(LIVE)
    outbox.push(TENTH)
    outbox.push(TENTH)
    outbox.settle(1, 1600)
    outbox.in_touch = False
    outbox.push(TENTH)
    outbox.obey(Order(1, True, 0, "b", offset=0))
    assert sent == [("a", 0), ("a", 1600), ("b", 1600), ("b", 3200)]


@pytest.mark.parametrize("later", [Order(1, True, 2, "b", offset=1600, next=1600), Order(2, True, 0, "b")])
def test_what_was_heard_out_of_touch_during_a_pause_is_never_sent(later):
    sent = []
    outbox = Outbox(sent.append)
    outbox.obey(LIVE)
    outbox.push(TENTH)
    outbox.in_touch = False
    outbox.push(b"private talk")
    outbox.obey(later)
    assert [audio["pcm"] for audio in sent] == [TENTH]


def test_the_outbox_is_bounded():
    outbox = Outbox(lambda _audio: None)
    outbox.obey(LIVE)
    for _tenth in range(2 * MOST_KEPT // 1600):
        outbox.push(TENTH)
    assert len(outbox.chunks) == MOST_KEPT // 1600


class Room:
    """A hall with a key, and a booking that is on now."""

    def __init__(self, server, name):
        self.server, self.course = server, server.own_course(name)
        with server.database() as db:
            self.hall = halls.create_hall(db, name)
            self.key = halls.issue_key(db, self.hall.id)
            bookings.create_booking(
                db, self.course.id, self.hall.id, int(time.time()), int(time.time()) + 3600
            )
        self.console = server.console(self.course)

    def tap(self, event, **payload):
        return self.console.call(event, payload, "/console")

    def start(self):
        opened = len(self.server.sent(m.Open))
        until(lambda: self.tap("start", source="hall") == {})
        self.stream = until(lambda: self.server.sent(m.Open)[opened:])[0].stream

    def heard(self):
        return self.server.sent(m.Audio, self.stream)

    def command(self, *arguments):
        command = [sys.executable, "-m", "app", "capture", "--server", self.server.url, *arguments]
        environment = os.environ | {"AUDIMAX_HALL_KEY": self.key}
        return subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def room(server, request):
    return Room(server, request.node.name)


@pytest.fixture
def run(room):
    computers = []

    def start(source, **options):
        computer = HallComputer(room.server.url, room.key, source, **options)
        computer.error = None

        def work():
            try:
                computer.run()
            except AudimaxError as error:
                computer.error = str(error)

        computers.append(computer)
        threading.Thread(target=work, daemon=True).start()
        return computer

    yield start
    for computer in computers:
        computer.stop()


class Microphone:
    name, is_open = "a microphone", False

    def listen(self):
        self.is_open = True
        try:
            while True:
                time.sleep(0.1)
                yield TENTH
        finally:
            self.is_open = False


def test_the_microphone_is_open_only_while_the_lecture_is_live(room, run):
    run(microphone := Microphone())
    time.sleep(0.5)
    assert not microphone.is_open
    room.start()
    until(room.heard)
    room.tap("pause")
    until(lambda: not microphone.is_open)
    count = len(room.heard())
    room.tap("resume")
    until(lambda: len(room.heard()) > count)
    room.tap("stop")
    until(lambda: not microphone.is_open)
    assert [each.offset for each in room.heard()] == list(range(0, 1600 * len(room.heard()), 1600))


def test_a_source_that_runs_ahead_is_put_right_and_goes_on(room, run):
    class Hasty(Microphone):
        """200 seconds in no time, and then the true pace."""

        ahead = iter([bytes(32_000)] * 200)

        def listen(self):
            yield from self.ahead
            yield from super().listen()

    computer = run(Hasty())
    room.start()
    until(lambda: sum(each.pcm == TENTH for each in room.heard()) > 5)
    ends = [each.offset + len(each.pcm) // 2 for each in room.heard()]
    assert [each.offset for each in room.heard()[1 : len(ends)]] == ends[:-1]
    assert 120 < ends[-1] / 16_000 < 200 and computer.error is None


def test_a_second_computer_is_refused_unless_it_takes_over_and_a_revoked_key_ends_it(room, run):
    first = run(Microphone())
    room.start()
    second = run(Microphone())
    assert "Another sender is connected" in until(lambda: second.error)
    third = run(Microphone(), take_over=True)
    assert "taken over" in until(lambda: first.error)
    with room.server.database() as db:
        halls.revoke_key(db, room.hall.id)
    assert "revoked" in until(lambda: third.error)


def test_a_file_arrives_whole_through_a_restart_of_the_server(room, tmp_path):
    samples = np.arange(2 * 16_000)
    process = room.command(write_wav(tmp_path / "talk.wav", samples, 16_000))
    try:
        samples = np.pad(samples, (0, sources.CLOSING_SAMPLES))
        room.start()
        until(room.heard)
        room.server.stop()
        room.server.start(room.server.port)
        until(lambda: b"".join(each.pcm for each in room.heard()) == samples.astype("<i2").tobytes())
        room.server.emit(m.Progress(room.stream, len(samples), len(samples)))
        assert process.wait(10) == 0
    finally:
        process.kill()
    said = process.stderr.read()
    assert "connection is lost" in said
    assert room.key not in said


def tone(rate, seconds):
    return np.sin(2 * np.pi * 1000 * np.arange(int(rate * seconds)) / rate)


def pitch(pcm):
    samples = np.frombuffer(pcm, "<i2")
    return round(np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples), -1)


def test_a_stream_is_opened_again_and_its_gap_is_marked(room, run, tmp_path):
    content = write_wav(tmp_path / "tone.wav", 8000 * tone(44_100, 0.5), 44_100).read_bytes()

    class Encoder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + content)

    with http.server.HTTPServer(("127.0.0.1", 0), Encoder) as encoder:
        threading.Thread(target=encoder.serve_forever, args=[0.05], daemon=True).start()
        stream = sources.Stream(f"http://user:secret@127.0.0.1:{encoder.server_port}/live?key=secret")
        run(stream)
        room.start()
        until(lambda: any(each.offset >= 16_000 for each in room.heard()))
        encoder.shutdown()
    assert pitch(room.heard()[1].pcm) == 1000
    assert sum(len(each.pcm) // 2 for each in room.heard()) < room.heard()[-1].offset
    with pytest.raises(AudimaxError, match=r"Cannot read http://127\.0\.0\.1:\d+: Connection refused"):
        next(stream.listen())


@pytest.mark.parametrize(("channel", "peak"), [(None, 0.25), (2, 0.5), (1, 0)])
def test_a_stereo_card_at_48_khz_is_resampled(monkeypatch, channel, peak):
    """With a stand-in for PortAudio, since a test machine has no sound card."""

    class InputStream:
        def __init__(self, samplerate, channels, callback, **_options):
            callback(
                np.stack([0 * tone(samplerate, 1), tone(samplerate, 1) / 2], 1)[:, :channels].astype("f4")
            )

        __enter__ = __exit__ = lambda *_arguments: None

    card = {"index": 0, "name": "USB", "max_input_channels": 2, "default_samplerate": 48_000.0}
    library = types.SimpleNamespace(
        InputStream=InputStream, query_devices=lambda *_arguments: card, PortAudioError=OSError
    )
    library._terminate = library._initialize = lambda: None
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    audio = sources.SoundCard(None, channel).listen()
    pcm = [next(audio) for _tenth in range(3)][-1]
    assert np.frombuffer(pcm, "<i2").max() / 32768 == pytest.approx(peak, abs=0.01)
    assert pitch(pcm) == (1000 if peak else 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Name the server"),
        (["--server", "ftp://localhost"], "is not an address"),
        (["--server", "http://localhost"], "hall's key"),
        (["--check", __file__], "not an audio or video file"),
    ],
)
def test_bad_arguments_name_their_cause(audimax, arguments, cause):
    status, _out, said = audimax("capture", *arguments)
    assert status
    assert cause in said


def test_plain_http_to_another_machine_takes_an_option(audimax):
    """No key is given, so nothing is ever connected to."""
    assert "unencrypted" in audimax("capture", "--server", "http://captions.invalid")[2]
    assert "hall's key" in audimax("capture", "--server", "http://captions.invalid", "--allow-http")[2]
