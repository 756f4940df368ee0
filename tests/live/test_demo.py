from app.live.demo.player import REST_AFTER_S, Demo
from engine.bus import messages as m


def test_the_demo_rests_while_nobody_reads_and_goes_on_where_it_was(campus):
    demo = campus.call(Demo)

    def play(seconds):
        before = len(campus.bus.sent(m.Audio))
        for _ in range(seconds):
            campus.call(demo._send_what_is_due)
            campus.wait(1)
        return campus.bus.sent(m.Audio)[before:]

    last = play(REST_AFTER_S + 2)[-1]
    campus.bus.emit(m.Closed(campus.bus.stream))
    assert not play(100)
    reader = campus.visitor().read(demo.course)
    resumed = play(2 * REST_AFTER_S)
    assert resumed[0].offset == last.offset + len(last.pcm) // 2
    assert len(resumed) // 10 in (2 * REST_AFTER_S - 2, 2 * REST_AFTER_S - 1)
    assert reader.last("status")["state"] == "live"
