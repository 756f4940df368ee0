import random

from msgspec.structs import replace

from app.features.recordings.revising import revised
from app.lectures.transcript import as_kept
from engine.bus.messages import Transcribed
from engine.caption import Caption, Word
from tests.recordings.driving import RATE, said


def texts(lines, *heard, start=0, until=100):
    kept = [as_kept(line) for line in lines]
    changed = revised(kept, Transcribed("job", heard, int(until * RATE)), start)
    assert all("".join(word.text for word in line.words) == line.text for line in changed)
    return [line.text for line in {line.id: line for line in [*kept, *changed]}.values()]


def empty(id, start, end, **fields):
    return as_kept(Caption(lang="en", id=id, text="", stable=0, final=True, start=start, end=end), **fields)


def test_words_stay_in_their_lines_wherever_the_second_hearing_breaks():
    lines = [said(0, "The eye gun value is real.", 0, 0.5), said(1, "Sew is the trays.", 3, 0.5)]
    heard = said(0, "The eigenvalue is real,", 0, step=0.75), said(1, "so is the trace.", 3)
    assert texts(lines, *heard) == ["The eigenvalue is real.", "so is the trace."]


def test_an_unchanged_line_is_not_revised():
    lines = [as_kept(said(0, "All is well.", 0))]
    assert revised(lines, Transcribed("job", (said(0, "All is well.", 0.1),), 10 * RATE), 0) == []


def test_words_that_whisper_passed_over_stay():
    lines = [said(0, "It sounds quite different from the other one.", 0), said(1, "Really.", 5)]
    heard = said(0, "It sounds quite", 0), said(1, "other one.", 3)
    assert texts(lines, *heard) == [line.text for line in lines]


def test_a_gap_is_filled_where_there_was_audio_and_stays_where_there_was_none():
    lines = [said(0, "One.", 0), empty(1, 0.5, 6, mark="unclear"), said(2, "Three.", 6)]
    lines += [empty(3, 6.5, 20, mark="lost"), said(4, "Five.", 20)]
    heard = said(0, "One.", 0), said(1, "Now two.", 2), said(2, "Three then.", 5.8), said(3, "Five.", 20)
    assert texts(lines, *heard) == ["One.", "Now two.", "Three then.", "", "Five."]


def test_a_long_gap_fills_piece_by_piece():
    lines = [empty(0, 0, 300, mark="lost")]
    for start, text in (0, "First part."), (100, "Second part."), (200, "Third part."):
        lines = revised(lines, Transcribed("job", (said(0, text, start + 50),), (start + 100) * RATE), start)
    assert (lines[0].text, lines[0].mark) == ("First part. Second part. Third part.", None)


def test_nothing_of_a_cut_or_a_corrected_line_moves_next_door():
    corrected = as_kept(said(3, "Ask Gauss.", 6), text="Ask Carl Gauss.", machine="Ask Gauss.")
    lines = [
        said(0, "My password is", 0),
        empty(1, 1.7, 3, cut=True),
        said(2, "Now back to work.", 3.2),
        corrected,
    ]
    heard = said(0, "My password is hunter two three", 0), said(1, "Now back to work.", 3.2)
    assert texts(lines, *heard, said(2, "Ask Karl gas.", 5.7)) == [line.text for line in lines]


def test_a_line_across_the_end_of_a_piece_is_revised_in_two_steps():
    line = said(0, "We now sea that the some converges.", 0, 0.5)
    [first] = revised([as_kept(line)], Transcribed("job", (said(0, "We now see that.", 0),), 2 * RATE), 0)
    assert first.text == "We now see that the some converges."
    assert texts([first], said(0, "The sum converges.", 2), start=2) == ["We now see that the sum converges."]


def test_a_line_without_word_times():
    line = replace(said(0, "The some converges.", 0), words=())
    assert texts([line], said(0, "The sum converges.", 0)) == ["The sum converges."]


def test_chinese_gets_no_spaces():
    def chinese(id, words, start, probability):
        timed = tuple(Word(w, start + i / 2, start + i / 2 + 0.5, probability) for i, w in enumerate(words))
        return replace(said(id, "".join(words), start, lang="zh"), words=timed, end=timed[-1].end)

    lines = [chinese(0, ["这", "是", "举", "证。"], 0, 0.5), chinese(1, ["很", "好。"], 2, 0.5)]
    heard = chinese(0, ["这", "是", "矩", "阵。", "很", "好。"], 0, 0.9)
    assert texts(lines, heard) == ["这是矩阵。", "很好。"]


def test_sure_new_words_all_arrive_once_and_in_order():
    for seed in range(200):
        chance = random.Random(seed)
        truth = [f"w{chance.randrange(30)}" for _ in range(40)]
        live = [word if chance.random() < 0.7 else "wrong" for word in truth]
        lines = [said(i, " ".join(live[5 * i : 5 * i + 5]), 2.5 * i, 0.3) for i in range(8)]
        result = texts(lines, said(0, " ".join(truth), chance.uniform(0, 0.1)))
        assert " ".join(result).split() == truth, seed
