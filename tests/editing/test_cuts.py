"""A cut leaves nothing of its passage, which is checked in the stored bytes."""

import shutil

import av
import numpy as np
import pytest

from app.lectures.erasure import recorded_cuts
from app.lectures.transcript import kept_lines
from app.operations.backup import write_backup
from app.operations.data_folder import open_database
from app.operations.restore import restore_backup
from engine.bus import messages as m
from tests.editing.editor import JSON, SAID, Editor, german
from tests.support.harness import line

TONE = (8000 * np.sin(np.arange(16_000) * 2 * np.pi * 440 / 16_000)).astype("<i2").tobytes()


def speak(editor, seconds=8):
    for second in range(seconds):
        editor.console.audio(16_000 * second, TONE)


def loud_seconds(path):
    with av.open(path) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    middles = (samples[48_000 * second + 4800 :][:38_400] for second in range(len(samples) // 48_000))
    return [second for second, middle in enumerate(middles) if np.abs(middle).max() > 0.01]


def traces(data):
    """The files that hold any of the passage's words, in any case."""
    return [
        path.name for path in data.rglob("*") if path.is_file() and b"zebraf" in path.read_bytes().lower()
    ]


def go_on(editor, count=300):
    """Enough lines that SQLite rearranges its pages, and leaves copies behind."""
    for line_id in range(3, count):
        text = f"Sentence number {line_id} is about {'vectors ' * (line_id % 9)}."
        editor.campus.bus.caption(line(line_id, text), german(line_id, f"Satz {line_id}."))


@pytest.mark.parametrize("when", ["live", "just ended", "archived"])
def test_a_cut_leaves_no_byte_of_text_and_no_sound(kept, student, campus, when):
    speak(kept)
    go_on(kept)
    kept.correct(2, "My diagnosis is zebrafeverish.")
    kept.correct(2, "Diagnose: Zebrafieber!", "de", seen="")
    kept.flag(student, 2, "de", suggestion="Es ist Zebrafieber.")
    student.post(f"/cut-requests/new/{kept.id}?line=2", message="Please drop my zebrafever")
    if when != "live":
        kept.end(purge=when == "archived")
    reader = student.read(kept.course, lang="de")
    assert traces(campus.data)

    assert kept.cut(first=2, last=2, requests="1").json == {"first": 2, "last": 2, "start": 4, "end": 6}
    assert traces(campus.data) == []
    assert reader.last("edited")["cuts"] == [[2, 2]]
    if when != "archived":
        pushed = {(each["lang"], each["text"], each["revision"] > 1) for each in reader.got("caption")}
        assert pushed == {("en", "", True), ("de", "", True)}

    kept.end()
    assert traces(campus.data) == []
    assert loud_seconds(campus.audio.path(kept.id)) == [0, 1, 2, 3, 6, 7]
    assert [kept.page in student.get(f"/archive?q={word}").text for word in ("diagnosis", "uphill")] == [
        False,
        True,
    ]
    download = student.get(f"{kept.page}/download?format=txt&lang=de&show=both").text
    assert SAID[1] in download and "iagnos" not in download
    assert (kept.poll()["flags"], kept.poll()["requests"], kept.row(2)["cut"]) == ([], [], True)
    assert "was cut" in kept.correct(2, "Back again", seen="").json["error"]


def test_an_unkept_lecture_is_cut_too_and_a_late_translation_does_not_bring_it_back(unkept, student, campus):
    student.read(unkept.course, lang="fr")
    go_on(unkept)
    unkept.flag(student, 2, suggestion="It is zebrafever.")
    unkept.cut(first=2, last=2)
    campus.bus.caption(line(2, "Le zebrafever.", lang="fr", source="en"))
    job = campus.bus.sent(m.Translate)[0]
    campus.bus.emit(m.Translated(job.job, job.texts))
    assert traces(campus.data) == []
    unkept.end()
    edits = student.get(f"{unkept.page}/edits").json
    assert (edits["cuts"], edits["captions"]) == ([[2, 2]], []), "notes made before still lose the sentence"


def test_a_cut_by_time_takes_whole_lines_and_part_of_the_pauses(kept):
    kept.campus.bus.caption(line(3, "After a pause.", start=10, end=12), line(4, "End.", start=12.2, end=13))
    planned = kept.lecturer.get(f"{kept.editor}/cut?start=0:05&end=0.11", headers=JSON).json
    assert planned == {"first": 2, "last": 3, "start": 4, "end": 12.2}
    assert not kept.row(2)["cut"], "asking cuts nothing"
    assert kept.cut(first=3, last=3).json["start"] == 9


def test_a_lecture_with_audio_alone_is_cut_by_time(campus, ada, course):
    editor = Editor(campus, ada, course, keep_audio=True)
    speak(editor)
    editor.end()
    assert editor.cut(start="0:01", end="0:00:03").status_code == 200
    assert loud_seconds(campus.audio.path(editor.id)) == [0, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("passage", "cause"),
    [
        ({"start": "soon", "end": "0:04"}, "not a time"),
        ({"start": "0:04", "end": "0:02"}, "must end after"),
        ({"start": "0:04", "end": "9:00"}, "not been captioned yet"),
        ({"first": 7, "last": 10**30}, "no finished lines"),
    ],
)
def test_a_passage_that_is_not_there_is_refused(kept, passage, cause):
    assert cause in kept.cut(**passage).json["error"]
    assert recorded_cuts(kept.campus.db, kept.id) == []


def test_a_cut_is_made_again_in_a_restored_backup(kept, student, campus, tmp_path_factory):
    speak(kept)
    go_on(kept)
    kept.flag(student, 2, suggestion="It is zebrafever.")
    kept.end()
    write_backup(campus.data, backup := tmp_path_factory.mktemp("backups") / "backup.zip")
    kept.cut(first=2, last=2)
    [cut] = recorded_cuts(campus.db, kept.id)
    restored = shutil.copytree(campus.data, tmp_path_factory.mktemp("restored") / "data")

    for _again in range(2):
        restore_backup(backup, restored)
    with open_database(restored) as db:
        assert recorded_cuts(db, kept.id) == [cut]
        assert [each.text for each in kept_lines(db, kept.id, [1, 2], languages=())] == [SAID[1], ""]
    assert traces(restored) == []
    assert loud_seconds(restored / "audio" / f"{kept.id}.opus") == [0, 1, 2, 3, 6, 7]


def test_a_recording_is_not_cut_by_time_beyond_what_is_transcribed(kept):
    speak(kept)
    kept.end()
    kept.campus.db["lectures"].update(kept.id, {"transcribed": False, "origin": "upload"})
    assert "not been captioned yet" in kept.cut(start="0:06", end="0:08").json["error"]
    assert kept.cut(start="0:00", end="0:02").json["last"] == 0
