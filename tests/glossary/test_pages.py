"""The glossary's pages, with the test in the engine's place."""

import io

import gevent
import pytest
from flask import url_for

from app.campus.terms import store
from engine.bus import messages as m
from engine.glossary import Term, TermFinder
from tests.glossary import samples
from tests.quality.lectures import archived
from tests.support.harness import READY, Campus


@pytest.fixture
def campus(tmp_path):
    campus = Campus(tmp_path)
    campus.ada = campus.person("ada")
    campus.algebra = campus.course(campus.ada)
    campus.url = f"/teach/{campus.algebra.id}/glossary"
    return campus


def glossary(campus):
    return store.course_glossary(campus.db, campus.algebra.id)


def upload(campus, path, *files):
    campus.ada.post(campus.url + path, file=[(io.BytesIO(content), name) for name, content in files])
    return campus.ada.get(campus.url).text


def test_a_change_reaches_the_running_lecture_and_its_readers(campus):
    campus.ada.console(campus.algebra).ask("start")
    student = campus.visitor().join(campus.algebra)
    reader = student.read(campus.algebra)
    campus.ada.post(campus.url, text=" field ", to="de", translation="Körper")
    assert campus.bus.sent(m.Configure)[-1].options.glossary == (Term("field", "en", {"de": "Körper"}),)
    assert reader.got("glossary")
    assert student.get(f"/c/{campus.algebra.id}/terms/spellings").json["terms"] == [
        {"en": "field", "de": "Körper"}
    ]


def test_slides_add_terms_and_keep_what_the_lecturer_wrote(campus):
    campus.ada.post(campus.url, text="Eigenvalue", to="de", translation="Eigenwert")
    large = samples.as_pdf() + b" " * 3_000_000
    page = upload(campus, "/slides", ("scan.pdf", samples.scanned_pdf()), ("week 1.pdf", large))
    assert "Cannot read scan.pdf. It holds no text" in page
    assert "new terms from week 1.pdf" in page
    assert Term("LAPACK") in glossary(campus)

    campus.ada.post(campus.url, text="LAPACK", keep="on", lang="")
    campus.ada.post(f"{campus.url}/remove", file="week 1.pdf")
    assert set(map(str, glossary(campus))) == {
        str(Term("LAPACK", keep=True)),
        str(Term("Eigenvalue", "en", {"de": "Eigenwert"})),
    }


def test_edit_and_remove(campus):
    for text in ("ring", "field"):
        campus.ada.post(campus.url, text=text, to="de", translation="Feld")
    field, ring = store.entries(campus.db, campus.algebra.id)
    assert "Feld" in campus.ada.get(f"{campus.url}/{field.id}").text
    assert "has Ring already" in campus.ada.post(f"{campus.url}/{field.id}", text="Ring").text
    campus.ada.post(f"{campus.url}/{field.id}", text="field", to=["de", "zh"], translation=["", "域"])
    campus.ada.post(f"{campus.url}/remove", id=ring.id)
    assert glossary(campus) == (Term("field", "en", {"zh": "域"}),)


@pytest.mark.parametrize("way", ["form", "edit", "import", "slides", "editor"])
def test_a_translation_given_to_an_untranslated_term_is_used(campus, way):
    campus.ada.post(campus.url, text="field", keep="on")
    [entry] = store.entries(campus.db, campus.algebra.id)
    typed = {"text": "field", "to": "de", "translation": "Körper"}
    if way == "form":
        campus.ada.post(campus.url, **typed)
    elif way == "edit":
        campus.ada.post(f"{campus.url}/{entry.id}", **typed, keep="on")
    elif way == "editor":
        lecture = archived(campus.db, campus.algebra, campus.ada.user.id)
        with campus.app.test_request_context():
            [endpoint] = [name for name in campus.app.view_functions if name.endswith(".add_term")]
            path = url_for(endpoint, course_id=campus.algebra.id, lecture_id=lecture)
        campus.ada.post(path, **typed, lang="en", into="de")
    else:
        upload(campus, f"/{way}", ("g.csv", "term,do not translate,de\nfield,yes,Körper".encode()))
    assert glossary(campus) == (Term("field", "en", {"de": "Körper"}),)


@pytest.mark.parametrize("by_editing", [False, True])
def test_do_not_translate_replaces_an_earlier_translation(campus, by_editing):
    typed = {"text": "field", "to": "de", "translation": "Körper"}
    campus.ada.post(campus.url, **typed)
    [entry] = store.entries(campus.db, campus.algebra.id)
    if by_editing:
        campus.ada.post(f"{campus.url}/{entry.id}", **typed, keep="on")
    else:
        campus.ada.post(campus.url, text="field", keep="on")
    campus.ada.post(campus.url, text="field")
    assert glossary(campus) == (Term("field", "en", keep=True),)


def test_students_share_one_reading_of_the_glossary_until_it_changes(campus):
    campus.ada.post(campus.url, text="field", to="de", translation="Körper")
    url, statements = f"/c/{campus.algebra.id}/terms", []
    students = [campus.visitor().join(campus.algebra) for _ in range(3)]
    campus.db.conn.set_trace_callback(statements.append)
    for student in students:
        assert "Körper" in student.get(url).text and student.get(f"{url}/spellings").json["terms"]
        assert student.get(f"{url}/suggestion?from=en&to=de&text=ring").status_code == 404
    assert sum("FROM terms" in sql for sql in statements) == 1
    assert "Deutsch</small>" in students[0].get(url, headers={"Accept-Language": "de"}).text
    campus.ada.post(campus.url, text="<ring>")
    assert "&lt;ring&gt;" in students[0].get(url).text


def test_import_merges_and_export_gives_it_back(campus):
    campus.ada.post(campus.url, text="field", to="zh", translation="域")
    assert "Terms imported: 2. New: 1." in upload(
        campus, "/import", ("g.csv", "term;de\nfield;Körper\n<b>;fett".encode())
    )
    assert "<b>" not in campus.ada.get(campus.url).text
    exported = campus.ada.get(f"{campus.url}/export.csv").data.decode("utf-8-sig").splitlines()
    assert exported == ["term,language,do not translate,de,zh", "<b>,en,,fett,", "field,en,,Körper,域"]


def test_a_full_glossary_refuses_a_whole_import(campus, monkeypatch):
    monkeypatch.setattr(store, "MOST_TERMS", 2)
    upload(campus, "/import", ("g.csv", b"term\nring\nfield\ngroup"))
    assert glossary(campus) == ()


def test_the_starter_yields_to_the_lecturer_but_not_to_slides(campus):
    store.add(campus.db, campus.algebra.id, [Term("Körper", "de")], found_in="slides.pdf")
    store.add(campus.db, campus.algebra.id, [Term("Abbildung", "de", {"en": "figure"})])
    campus.ada.post(f"{campus.url}/starter", use="yes")
    found = TermFinder(glossary(campus), "de").find("Die Abbildung zeigt einen Körper.")
    assert [each.term.translations["en"] for each in found] == ["figure", "field"]
    assert "Written by a language model" in campus.ada.get(campus.url).text
    campus.ada.post(f"{campus.url}/starter", use="no")
    assert len(glossary(campus)) == 2


def test_only_the_course_may_see_or_change_its_terms(campus):
    campus.ada.post(campus.url, text="field")
    [entry] = store.entries(campus.db, campus.algebra.id)
    bob = campus.person("bob")
    for path in ("", "/slides", "/import", "/remove", "/starter", f"/{entry.id}"):
        assert bob.post(campus.url + path, text="x", use="yes", id=entry.id).status_code == 403
    own = f"/teach/{campus.course(bob).id}/glossary"
    assert bob.post(f"{own}/{entry.id}", text="x").status_code == 404
    bob.post(f"{own}/remove", id=entry.id)
    assert glossary(campus) == (entry.term,)
    for path in ("", "/spellings", "/suggestion"):
        assert campus.visitor().get(f"/c/{campus.algebra.id}/terms{path}").status_code == 403


def test_a_term_without_a_fixed_translation_is_translated_once(campus):
    campus.ada.post(campus.url, text="spectral gap")
    student, url = (
        campus.visitor().join(campus.algebra),
        f"/c/{campus.algebra.id}/terms/suggestion?from=en&to=de&text=",
    )
    gevent.spawn_later(
        0.05, lambda: campus.bus.emit(m.Translated(campus.bus.sent(m.Translate)[0].job, ("Spektrallücke",)))
    )
    assert [student.get(url + "spectral gap").json for _ in range(2)] == [{"text": "Spektrallücke"}] * 2
    assert student.get(url + "any other text").status_code == 404
    assert len(campus.bus.sent(m.Translate)) == 1


def test_staff_see_which_model_translates_and_why(campus):
    route = m.RouteInfo("en", "de", ("t5-small",), "Unavailable: opus-mt-en-de (status 403).")
    campus.bus.emit(m.Ready("tiny", "cpu", READY.spoken_languages, (route,), 1, first=False))
    page = campus.ada.get("/languages").text
    assert "t5-small" in page
    assert route.note in page
    assert campus.visitor().get("/languages").status_code == 302
