"""Senders whose sound card counts faster than the server's clock."""

from playwright.sync_api import expect

from app.capture.outbox import Order, Outbox
from engine.bus import messages as m
from tests.support.consoles import Console
from tests.support.harness import SECOND
from tests.support.servers import until


def send(campus, console, seconds, speed):
    """As the hall's agent does, in chunks of two seconds. Returns the refusals."""
    answers = []
    outbox = Outbox(lambda chunk: answers.append(console.ask("audio", chunk)))
    outbox.obey(Order(**console.last("order")))
    for _chunk in range(round(seconds * speed / 2)):
        campus.clock.now += 2 / speed
        outbox.push(2 * SECOND)
        if answers[-1]:
            outbox.obey(Order(**console.last("order")))
    return [answer["error"] for answer in answers if answer]


def test_one_percent_fast_for_three_hours_and_twenty_minutes_loses_nothing(campus, console):
    assert send(campus, console, 200 * 60 + 200, 1.01) == []
    assert [audio.offset for audio in campus.bus.sent(m.Audio)] == list(range(0, 12_322 * 16_000, 32_000))


def test_a_much_faster_clock_loses_only_what_is_too_much(campus, console):
    refusals = send(campus, console, 600, 1.5)
    assert refusals and all("ahead of the clock" in each for each in refusals)
    offsets = [audio.offset for audio in campus.bus.sent(m.Audio)]
    assert offsets == list(range(0, 32_000 * len(offsets), 32_000))
    assert 748 <= offsets[-1] / 16_000 <= 750  # 5% and two minutes more than the clock


def test_the_console_goes_on_after_it_is_put_right(visit, server):
    page = visit()
    page.add_init_script("""AudioWorkletNode = class extends AudioWorkletNode {
        constructor(...given) { super(...given); window.port = this.port; }
    }""")
    console = Console(server, page).start()
    page.evaluate("for (let i = 0; i < 100; i++) port.onmessage({ data: new Int16Array(32000) })")
    expect(page.locator("#warnings")).to_contain_text("ahead of the clock")
    sent = len(server.sent(m.Audio, console.stream))
    until(lambda: len(server.sent(m.Audio, console.stream)) > sent + 10)
    assert 120 < console.seconds() < 200
    expect(page.locator("#warnings")).not_to_contain_text("ahead of the clock")
    expect(page.locator("#state")).to_have_text("Live")
