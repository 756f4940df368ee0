"""Replacing final lines in the live log."""

import random

from app.core.events import listen
from app.lectures import erasure
from app.lectures.events import Cut, LineFinal
from app.lectures.lines import Lines
from app.lectures.log import LiveLog
from app.lectures.records import get_lecture
from engine.bus import messages as m
from tests.support.harness import line


def german(id, text, **fields):
    return line(id, text, lang="de", source="en", **fields)


def revise(campus, caption):
    campus.call(lambda: Lines(get_lecture(campus.db, 1)).replace(caption))


def shown(reader):
    return {(each["id"], each["lang"]): each["text"] for each in reader.got("caption")}


def test_a_correction_is_translated_anew_and_late_answers_lose(campus, course, student, console):
    campus.bus.caption(line(0, "An icon value."))
    reader = student.read(course, lang="de")
    [stale] = campus.bus.sent(m.Translate)
    campus.bus.caption(german(0, "Ein", final=False))
    revise(campus, line(0, "An eigenvalue."))
    assert campus.service(LiveLog).line(1, 0).revision == 1
    campus.bus.caption(german(0, "Ein Symbolwert."))
    campus.bus.emit(m.Translated(stale.job, ("Ein Symbolwert.",)))
    assert shown(reader) == {(0, "en"): "An eigenvalue.", (0, "de"): ""}
    job = campus.bus.sent(m.Translate)[-1]
    assert job.texts == ("An eigenvalue.",)
    campus.bus.emit(m.Translated(job.job, ("Ein Eigenwert.",)))
    assert shown(reader)[0, "de"] == "Ein Eigenwert."
    assert campus.service(LiveLog).line(1, 0, "de").revision == 1


def test_only_a_final_line_is_revised_and_each_is_signalled_once(campus, console):
    heard = []
    campus.call(listen, LineFinal, lambda event: heard.append(event.line.text))
    campus.bus.caption(line(0, "One", final=False))
    revise(campus, line(0, "Won"))
    assert campus.service(LiveLog).line(1, 0).text == "One"
    campus.bus.caption(line(0, "One."), german(0, "Ein."))
    revise(campus, line(0, "Won."))
    revise(campus, german(0, "Gewonnen."))
    assert heard == ["One."]
    assert [each.text for each in campus.service(LiveLog).final_lines(1)] == ["Won.", "Gewonnen."]


def test_a_cut_leaves_no_trace(campus, console):
    chance = random.Random(1)
    for id in range(300):
        for words in range(1, chance.randrange(2, 40), 4):
            campus.bus.caption(line(id, f"secret{id}x " * words, final=False))
            campus.bus.caption(german(max(id - 1, 0), f"secret{max(id - 1, 0)}x " * words, final=False))
        campus.bus.caption(line(id, f"secret{id}x " * chance.randrange(1, 60)))
    for id in chance.sample(range(300), 100):
        revise(campus, line(id, f"secret{id}x corrected"))
        campus.call(erasure.cut, get_lecture(campus.db, 1), Cut(1, id, id, 0, 0, 0))
        assert f"secret{id}x".encode() not in campus.stored_bytes("live.db*")
