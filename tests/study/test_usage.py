"""From heartbeats to the figures of a closed week."""

import secrets

import pytest

from app.features.study import counting, visit_pages
from app.features.study.conditions import VERSION
from app.features.study.counting import Counting
from app.features.study.visits import visit_key
from app.lectures import transcript
from engine.bus import messages as m
from tests.support.harness import READY, line


def heartbeat(lecture, **values):
    beat = {"id": secrets.token_hex(16), "lecture": lecture.id, "open": 70, "visible": 70}
    return {"json": beat | {"lang": "de", "view": "both"} | values, "path": f"/c/{lecture.course.id}/visit"}


def test_nothing_shows_before_the_week_has_closed(study, course):
    study.lecture(course).visits(6)
    study.skip(days=5)
    assert "no figures for this yet" in study.page() and "next on January 11, 2027" in study.page()
    assert study.summary()["Visits"] == ""
    assert [(row["Peak"], row["Visits"]) for row in study.rows("lectures")] == [("", "")]
    study.skip(days=2)
    assert study.column("weeks") == {"2027-01-04": "6"}


def test_stays_short_visits_and_delays(study, course):
    lecture = study.lecture(course)
    lecture.visits(5, visible=120, open=600, delay=1.5)
    lecture.visits(5, visible=600, delay=3.5, lang="en", view="transcript")
    lecture.visits(7, visible=59, open=600, delay=30)
    study.skip()
    assert list(study.summary().values())[:5] == ["10", "7", "6.0", "4.0", "2.5"]
    assert study.column("stays") == {"1–5": "5", "5–15": "5", "15–30": "", "30–60": "", "≥ 60": ""}
    assert {band for band, n in study.column("delays").items() if n} == {"1–2", "3–5"}
    assert study.column("languages", "Delay in seconds") == {"English": "3.5", "German": "1.5"}
    assert study.column("views") == {"Both": "5", "Transcript": "5"}
    assert (
        study.summary("lang:de")["Visits"] == "5" and study.summary(f"course:{course.id}")["Visits"] == "10"
    )


def test_repeated_late_and_boastful_heartbeats(study, course):
    lecture = study.lecture(course)
    for id in lecture.visits(5, visible=100):
        for visible in (100, 50_000, 200):
            lecture.beat(id, visible)
    study.skip()
    assert (study.summary()["Visits"], study.summary()["Minutes in sight"]) == ("5", "10.0")


def test_peak_and_curve_count_those_present_together(study, course, campus):
    lecture = study.lecture(course, lasted=270)
    lecture.visits(6, visible=270)
    campus.wait(300)
    later = lecture.visits(11, visible=100)
    for id in later[:7]:  # their tabs are hidden meanwhile
        lecture.beat(id, visible=100, open=110)
    campus.wait(240)
    for id in later[:7]:
        lecture.beat(id, visible=200, open=340)
    study.skip()
    [row] = study.rows("lectures")
    assert (row["Visits"], row["Peak"], row["Readers every 5 minutes, at least"]) == ("17", "11", "5 10 5")
    assert "Readers by minute" in study.page(f"/lectures/{lecture.id}")


def test_a_restart_loses_no_visit_counts_none_twice_and_is_an_outage(study, course, campus):
    lecture = study.lecture(course)
    ids = lecture.visits(6)
    campus.wait(30)
    campus.clock.now += 45
    study.campus = lecture.campus = restarted = campus.restarted()
    lecture.student = restarted.visitor().join(course)
    lecture.beat(ids[0], 650)
    study.skip()
    [row] = study.rows("lectures")
    assert row["Visits"] == "6" and "server down: 45 s" in row["Outages"]


def test_models_fallbacks_and_outages_are_recorded(study, course, campus, student):
    lecture = study.lecture(course, lasted=1)
    student.read(course, lang="de")
    campus.bus.emit(m.Progress(campus.bus.stream, 0, 0, "stable_only"))
    campus.bus.emit(m.TranslationFailed(campus.bus.stream, "de", "out of memory"))
    campus.wait(3)
    campus.bus.emit(m.Unavailable("It died."))
    campus.wait(7)
    campus.bus.emit(READY)
    campus.wait(20)
    lecture.end()
    study.skip()
    [row] = study.rows("lectures")
    assert (row["Version and model"], row["Translation"]) == (f"{VERSION} · tiny (cpu)", "en→de: t5")
    assert row["Fallbacks"] == "no tentative words: 3 s"
    assert row["Outages"] == "engine not available: 7 s, no sound: 20 s, translation failed: 3 s"


def test_a_small_course_cannot_be_had_by_subtraction(study, campus, ada):
    hall = campus.hall()
    for title, count in (("Large", 20), ("Middling", 8), ("Tiny", 2)):
        lecture = study.lecture(campus.course(ada, title), hall)
        lecture.visits(count)
        lecture.end()
    study.skip()
    assert study.column("courses") == {"Large": "20", "Withheld or unknown": "10"}
    assert study.column("courses", of=f"hall:{hall.id}") == study.column("courses")
    assert study.column("halls") == {"Audimax": "30"}
    assert [(row["Visits"], row["Peak"]) for row in study.rows("lectures")] == [
        ("", ""),
        ("", ""),
        ("20", "20"),
    ]


def test_the_languages_of_a_lone_lecture_cannot_be_had_by_subtraction(study, campus, ada):
    english, german = (study.lecture(campus.course(ada, title)) for title in ("English", "German"))
    campus.service(Counting).lectures[german.id].lang = "de"
    english.visits(8, lang="en", view="transcript")
    english.visits(2, lang="zh")
    german.visits(6, lang="zh")
    study.skip()
    assert study.column("courses") == {"English": "10", "German": "6"}
    assert study.column("languages") == {"Chinese": "6", "Withheld or unknown": "10"}


def test_a_week_of_four_visits_leaves_no_trace_in_the_terms_total(study, course):
    for count in (9, 4, 5):
        study.lecture(course).visits(count)
        study.skip()
    assert study.column("weeks") == {"2027-01-04": "9", "2027-01-11": "", "2027-01-18": "5"}
    assert study.summary()["Visits"] == "14"


def test_a_deleted_course_is_named_nowhere(study, course, campus):
    study.lecture(course).visits(6)
    study.skip()
    campus.db["courses"].delete(course.id)
    assert course.title not in study.page() and study.summary()["Visits"] == "6"
    assert not campus.db.execute("SELECT 1 FROM study_totals WHERE scope LIKE 'course%'").fetchall()


def test_ids_go_when_the_lecture_is_closed(study, course, campus):
    lecture = study.lecture(course)
    id = lecture.beat()
    lecture.end()
    campus.wait(60)
    assert (
        visit_key(id).encode() in campus.stored_bytes("visits/*") and id.encode() not in campus.stored_bytes()
    )
    campus.wait(counting.OPEN_AFTER_END_S)
    assert visit_key(id).encode() not in campus.stored_bytes()
    assert not campus.service(Counting).lectures
    assert lecture.student.http.post(**heartbeat(lecture)).json == {"counted": False}


def test_opting_out_and_global_privacy_control(study, course, campus):
    lecture = study.lecture(course)
    http = lecture.student.http
    assert http.post(**heartbeat(lecture), headers={"Sec-GPC": "1"}).json == {"counted": False}
    assert "so you are not counted" in http.get("/counted", headers={"Sec-GPC": "1"}).text
    lecture.student.post("/counted", counted="no")
    assert http.post(**heartbeat(lecture)).json == {"counted": False}
    assert not campus.service(Counting).lectures[lecture.id].visits
    lecture.student.post("/counted", counted="yes")
    assert http.post(**heartbeat(lecture)).json["counted"]


def test_a_heartbeat_sets_no_cookie(study, course, ada):
    lecture = study.lecture(course)
    for browser in (lecture.student, ada):
        response = browser.http.post(**heartbeat(lecture))
        assert response.json["counted"] and "Set-Cookie" not in response.headers
    assert ada.get("/teach").status_code == 200


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"id": "ada@example.edu"}, "$.id"),
        ({"visible": -1}, "$.visible"),
        ({"delay": 1e9}, "$.delay"),
        ({"view": "<b>"}, "$.view"),
        ({"lang": "=1+1"}, "Unknown language"),
    ],
)
def test_a_bad_heartbeat_is_refused_with_its_cause(study, course, values, cause):
    lecture = study.lecture(course)
    response = lecture.student.http.post(**heartbeat(lecture, **values))
    assert response.status_code == 400 and cause in response.json["error"]


def test_flooding_is_bounded(study, course, monkeypatch):
    monkeypatch.setattr(visit_pages, "NEW_VISITS", visit_pages.parse("3/hour"))
    monkeypatch.setattr(counting, "MOST_IN_A_LECTURE", 4)
    lecture = study.lecture(course)
    known, http = lecture.visits(3)[0], lecture.student.http
    assert http.post(**heartbeat(lecture)).status_code == 429
    elsewhere = {"environ_base": {"REMOTE_ADDR": "127.0.0.2"}}
    assert [http.post(**heartbeat(lecture), **elsewhere).status_code for _ in range(2)] == [200, 429]
    assert http.post(**heartbeat(lecture, padding="x" * 2000)).status_code == 413
    lecture.beat(known)


def test_a_very_large_campus_reports_less_often(study, course, campus, monkeypatch):
    monkeypatch.setattr(counting, "HEARTBEATS_A_SECOND", 1)
    lecture, intervals = study.lecture(course), []
    for count in (9, 80):
        lecture.visits(count)
        campus.wait(1)
        intervals.append(lecture.student.http.post(**heartbeat(lecture)).json["next"])
    assert intervals == [60, 90]


def test_archive_use_is_counted_unless_the_reader_objects(study, course, campus):
    lecture = study.lecture(course, keep_text=True)
    lecture.end()
    campus.bus.emit(m.Closed(campus.bus.stream))
    transcript.keep_lines(campus.db, lecture.id, [line(0, "The gradient.")])
    page = f"/c/{course.id}/lectures/{lecture.id}"
    for headers in [{}] * 5 + [{"Sec-GPC": "1"}]:
        for path in (page, f"{page}/download?format=srt"):
            assert lecture.student.get(path, headers=headers).status_code == 200
    assert lecture.student.get("/archive?q=gradient").status_code == 200
    study.skip()
    assert study.column("archive", "Times") == {"Lectures opened": "5", "Downloads": "5", "SRT": "5"}
