"""A sentence in two lines shares one translation, so what leaves one line must leave the other's too."""

import pytest

from app.lectures.transcript import kept_lines
from app.lectures.translations import BATCH
from engine.bus import messages as m
from tests.archive.lectures import keep, path, translate_all
from tests.editing.editor import GERMAN, german
from tests.support.harness import line

FIRST = (
    "After a long search through all the records of the clinic and many talks with the doctors "
    "who worked there at the time, we found, at last,"
)
SECOND = "that Miller had zebrafever."


def say_sentence(editor, revised=True):
    editor.campus.bus.caption(
        line(3, FIRST), german(3, "Wir fanden,"), line(4, SECOND), german(4, "dass es so war.")
    )
    if revised:
        revise(editor)


def revise(editor):
    editor.campus.bus.caption(
        german(3, "Miller, so fanden wir,", revision=1), german(4, "war krank.", revision=1)
    )


def test_a_revision_reaches_readers_and_the_archive_but_spares_a_persons_work(kept, student):
    reader = student.read(kept.course, lang="de")
    assert kept.campus.bus.sent(m.Open)[0].options.revise
    kept.correct(0, "Von Hand.", "de")
    kept.correct(1, "Mended.")
    kept.campus.bus.caption(*(german(line_id, "Besser.", revision=1) for line_id in range(3)))
    assert [
        (each["id"], each["revision"]) for each in reader.got("caption") if each["text"] == "Besser."
    ] == [(2, 1)]
    kept.end()
    assert [each.text for each in kept_lines(kept.campus.db, kept.id) if each.source] == [
        "Von Hand.",
        "Besser.",
    ]


@pytest.mark.parametrize("when", ["before the revision", "live", "just ended", "archived"])
@pytest.mark.parametrize("how", ["cut", "corrected"])
def test_what_is_taken_back_leaves_the_other_halfs_translation(kept, student, when, how):
    student.read(kept.course, lang="de")
    say_sentence(kept, revised=when != "before the revision")
    if when in ("just ended", "archived"):
        kept.end(purge=when == "archived")
    assert (
        kept.cut(first=4, last=4) if how == "cut" else kept.correct(4, "that he was ill.")
    ).status_code == 200
    revise(kept)
    assert "Miller" not in str([kept.poll(lang="de")["rows"][3], student.read(kept.course, lang="de").answer])
    kept.end()
    student.get(f"{kept.page}/lines?lang=de")
    translate_all(kept.campus)
    translations = [each.text for each in kept_lines(kept.campus.db, kept.id) if each.source]
    assert (
        translations[:3] == GERMAN
        and translations[3].startswith("de: After")
        and "Miller" not in str(translations)
    )


def test_history_is_translated_in_whole_sentences(campus, course, student, console):
    campus.bus.caption(line(0, FIRST), line(1, SECOND))
    reader = student.read(course, lang="fr")
    assert [job.texts for job in translate_all(campus)] == [(f"{FIRST} {SECOND}",)]
    assert [each["text"] for each in reader.got("caption")] == [f"fr: {FIRST}", SECOND]


def test_so_is_the_archive_also_across_two_batches(campus, course, student):
    lecture = keep(campus.db, course, *["Short."] * (BATCH - 1), FIRST, SECOND, "Last.")
    student.get(path(lecture, "/lines?lang=fr"))
    assert [job.texts[-1] for job in translate_all(campus)] == [f"{FIRST} {SECOND}", "Last."]
