"""The lecturer's page in Chromium, whose microphone hears a tone."""

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.bus import messages as m
from tests.support.browsing import PHONE, TONE_HZ, Visitors, launch, plain_tab
from tests.support.consoles import Console, Hall
from tests.support.harness import READY
from tests.support.servers import Relay, until


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_two_taps_send_audio_at_its_true_pitch(visit, server, rate):
    page = visit()
    page.add_init_script(
        f"AudioContext = class extends AudioContext {{ constructor() {{ super({{sampleRate: {rate}}}); }} }}"
    )
    console = Console(server, page).start()
    console.wait_for(1.2)
    second = console.samples()[-16_000:]
    assert np.abs(np.fft.rfft(second)).argmax() == pytest.approx(TONE_HZ, abs=2)
    assert np.abs(second).max() == pytest.approx(8000, rel=0.1)
    assert page.locator("#level").evaluate("meter => meter.value") == pytest.approx(-12, abs=2)
    console.end()
    until(lambda: server.sent(m.Close, console.stream))


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000, 96_000])
def test_the_resampler_passes_speech_and_folds_nothing_back(visit, server, rate):
    gain = """async ([rate, hertz]) => {
        const { Resampler } = await import("/static/js/live/resampler.js");
        const resampler = new Resampler(rate), out = [], step = 2 * Math.PI * hertz / rate;
        for (let at = 0; at < rate; at += 128) {
            const block = Float32Array.from({length: 128}, (_, i) => Math.sin(step * (at + i)));
            resampler.push(block, (sample) => out.push(sample));
        }
        return [out.length, Math.sqrt(2 * out.slice(1000, 15000).reduce((sum, x) => sum + x * x, 0) / 14000)];
    }"""
    page = visit(f"{server.url}/join")
    count, passed = page.evaluate(gain, [rate, min(6000, rate * 0.3)])
    assert (count, passed) == (pytest.approx(16_000, abs=200), pytest.approx(1, abs=0.01))
    if rate > 18_000:
        assert page.evaluate(gain, [rate, 8500])[1] < 0.002


def test_during_a_pause_no_audio_leaves_the_page(visit, server):
    console = Console(server, visit()).start()
    console.tap("Pause")
    until(lambda: server.sent(m.Close, console.stream))
    expect(console.page.locator("#state")).to_have_text("Paused")
    before = console.audio_frames
    console.page.wait_for_timeout(700)
    assert console.audio_frames == before > 0
    console.tap("Resume")
    console.wait_for(0.3)


def test_a_hidden_tab_keeps_sending(server, tmp_path):
    course, opened = server.own_course(), len(server.sent(m.Open))
    with plain_tab(tmp_path) as send:

        def run(script):
            return (
                send("Runtime.evaluate", expression=script, userGesture=True).get("result", {}).get("value")
            )

        send(
            "Network.setCookie",
            url=server.url,
            name="audimax",
            value=server.session(course).cookies["audimax"],
        )
        send("Page.navigate", url=f"{server.url}/teach/{course.id}/console")
        until(lambda: run("document.getElementById('start').hidden") is False)
        run("document.querySelector('#start button').click()")
        stream = until(lambda: server.sent(m.Open)[opened:])[0].stream
        send("Target.createTarget", url="about:blank")
        until(lambda: run("document.hidden"))
        before = len(server.sent(m.Audio, stream))
        until(lambda: len(server.sent(m.Audio, stream)) > before + 30)


def test_audio_from_a_network_drop_is_sent_afterwards_up_to_the_pause(visit, server):
    network = Relay(server)
    console = Console(server, visit(), network.url).start()
    network.cut()
    expect(console.page.locator("#warnings")).to_contain_text("connection is lost")
    before = console.seconds()
    console.page.wait_for_timeout(1500)
    console.tap("Pause")
    network.mend()
    until(lambda: server.sent(m.Close, console.stream))
    assert console.seconds() > before + 1.3


def test_a_pause_from_the_phone_covers_a_sender_that_is_out_of_touch(visit, server):
    network = Relay(server)
    laptop = Console(server, visit(), network.url).start()
    phone = Console(server, visit(), course=laptop.course)
    network.cut()
    phone.tap("Pause")
    until(lambda: server.sent(m.Close, laptop.stream))
    before = laptop.seconds()
    phone.page.wait_for_timeout(1000)
    phone.tap("Resume")
    expect(phone.page.locator("#pause")).to_have_text("Pause")
    network.mend()
    first_after = until(
        lambda: [a for a in server.sent(m.Audio, laptop.stream) if a.offset >= before * 16_000]
    )
    # A backlog would arrive all at once.
    assert len(first_after) < 12


def test_after_an_engine_restart_the_unsettled_audio_comes_again(visit, server):
    console = Console(server, visit()).start()
    console.wait_for(0.6)
    server.emit(m.Progress(console.stream, 8192, 5000))
    server.emit(m.Unavailable("The engine stopped."))
    expect(console.page.locator("#state")).to_have_text("Not available")
    heard, sent = console.samples(), len(server.sent(m.Audio, console.stream))
    server.emit(READY)
    again = until(lambda: server.sent(m.Audio, console.stream)[sent:])[0]
    assert (server.sent(m.Open, console.stream)[-1].offset, again.offset) == (5000, 4096)
    assert again.pcm == heard[4096:5120].tobytes()


def test_a_second_page_takes_over_on_request(visit, server):
    first = Console(server, visit()).start()
    second = Console(server, visit(), course=first.course)
    second.tap("Send from this device")
    expect(second.page.get_by_role("alert")).to_contain_text("Another device is sending")
    second.tap("Take over")
    expect(first.page.get_by_role("button", name="Send from this device")).to_be_visible()
    first.wait_for(0.3)
    second.page.wait_for_timeout(50)
    assert second.audio_frames > 0


def test_a_microphone_that_cannot_be_had_is_explained(playwright, server):
    lecture_hall = ["--host-resolver-rules=MAP hall.test 127.0.0.1", "--no-proxy-server"]
    with launch(playwright, allowed=False, more=lecture_hall) as browser, Visitors(browser) as visit:
        opened = len(server.sent(m.Open))
        denied = Console(server, visit())
        denied.tap("Start captions")
        expect(denied.page.get_by_role("alert")).to_contain_text("blocked for this page")
        plain_http = Console(server, visit(), f"http://hall.test:{server.port}")
        expect(plain_http.page.locator("#warnings")).to_contain_text("only over HTTPS or on localhost")
        assert len(server.sent(m.Open)) == opened


def test_a_phone_starts_pauses_and_extends_the_halls_microphone(visit, server):
    hall = Hall(server)
    phone = Console(server, visit(viewport=PHONE), course=hall.course)
    expect(phone.page.get_by_label("Microphone")).to_have_value("hall")
    phone.tap("Start captions")
    expect(phone.page.locator("#warnings")).to_contain_text("will go off soon")
    phone.tap("Extend")
    expect(phone.page.locator("#warnings")).not_to_contain_text("will go off soon")
    for name, state in (("Pause", "Paused"), ("Resume", "Live")):
        phone.tap(name)
        expect(phone.page.locator("#state")).to_have_text(state)
    phone.end()
    expect(phone.page.locator("#state")).to_have_text("Ended")
    until(lambda: hall.orders == [True, False, True, False])
    assert phone.audio_frames == 0
