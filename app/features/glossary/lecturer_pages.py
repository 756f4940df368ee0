"""The glossary as its lecturer edits it. A change reaches a running lecture at once."""

import io
from typing import Literal

from flask import Blueprint, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus.access import team_course
from app.campus.courses import Course
from app.campus.terms import store, tables
from app.campus.terms.learning import learn_terms
from app.campus.terms.limits import MOST_FILES
from app.core.context import db, let_captions_pass, off_loop
from app.core.events import publish
from app.core.files.receiving import file_name, saved, takes_uploads, uploaded_files
from app.core.files.subprocesses import LARGEST_FILE_MB, read_in_subprocess
from app.core.forms import read_form
from app.core.i18n import _, language_name, ngettext
from app.core.pages import found, go_back
from engine.errors import AudimaxError
from engine.glossary import Term, spellings
from engine.languages import language_code
from engine.models.catalogue import LANGUAGES

blueprint = Blueprint("glossary", __name__, url_prefix="/teach/<int:course_id>/glossary")

PAGE = 100


class TermForm(Struct):
    text: str = ""
    lang: str | None = None
    """Empty for a name. Without the field, the course's."""
    to: list[str] = []
    translation: list[str] = []
    keep: bool = False


class Removal(Struct):
    id: list[int] = []
    file: str = ""


class StarterChoice(Struct):
    use: Literal["yes", "no"]


@blueprint.get("")
def page(course_id: int) -> str:
    course = team_course(course_id)
    entries = store.entries(db(), course_id)
    sought = request.args.get("q", "").strip()
    wanted = sought.casefold()
    matching = [e for e in entries if wanted in "\n".join(spellings(e.term).values()).casefold()]
    let_captions_pass()
    pages = max(1, -(-len(matching) // PAGE))
    number = min(max(1, request.args.get("page", 1, int)), pages)
    return render_template(
        "glossary/glossary.html",
        course=course,
        total=len(entries),
        entries=matching[(number - 1) * PAGE : number * PAGE],
        sought=sought,
        number=number,
        pages=pages,
        files=sorted({entry.found_in for entry in entries if entry.found_in}),
        languages=_languages(course),
        starter=store.uses_starter(db(), course_id),
        starter_size=len(store.starter()),
        largest_mb=LARGEST_FILE_MB,
    )


@blueprint.post("")
def add(course_id: int) -> ResponseReturnValue:
    term = _typed_term(team_course(course_id))
    store.add(db(), course_id, [term])
    return _changed(course_id, _("Saved %(term)s.", term=term.text))


@blueprint.route("/<int:term_id>", methods=["GET", "POST"])
def edit(course_id: int, term_id: int) -> ResponseReturnValue:
    course = team_course(course_id)
    entry = found(store.get_entry(db(), course_id, term_id))
    if request.method == "GET":
        languages = _languages(course, *filter(None, [entry.term.lang, *entry.term.translations]))
        return render_template("glossary/term.html", course=course, entry=entry, languages=languages)
    term = _typed_term(course, entry.term)
    store.change(db(), term_id, term)
    return _changed(course_id, _("Saved %(term)s.", term=term.text))


@blueprint.post("/remove")
def remove(course_id: int) -> ResponseReturnValue:
    team_course(course_id)
    form = read_form(Removal)
    ids = [e.id for e in store.entries(db(), course_id) if e.found_in == form.file] if form.file else form.id
    count = store.remove(db(), course_id, ids)
    _changed(course_id, ngettext("Removed %(num)s term.", "Removed %(num)s terms.", count))
    return go_back()


@blueprint.post("/starter")
def choose_starter(course_id: int) -> ResponseReturnValue:
    team_course(course_id)
    wanted = read_form(StarterChoice).use == "yes"
    store.use_starter(db(), course_id, wanted)
    return _changed(
        course_id, _("The starter glossary is on.") if wanted else _("The starter glossary is off.")
    )


@blueprint.post("/slides")
@takes_uploads(team_course)
def upload(course_id: int) -> ResponseReturnValue:
    course = team_course(course_id)
    if len(files := uploaded_files()) > MOST_FILES:
        raise AudimaxError(_("Send at most %(count)s files at a time.", count=MOST_FILES))
    for file in files:
        with saved(file) as path:
            learn_terms(course, path, file_name(file))
    return redirect(url_for(".page", course_id=course_id), 303)


@blueprint.post("/import")
@takes_uploads(team_course)
def import_table(course_id: int) -> ResponseReturnValue:
    course, file = team_course(course_id), uploaded_files()[0]
    with saved(file) as path:
        glossary = read_in_subprocess(file_name(file), tables.read_table, path, course.lang)
    new = store.add(db(), course_id, glossary)
    return _changed(course_id, _("Terms imported: %(count)s. New: %(new)s.", count=len(glossary), new=new))


@blueprint.get("/export.<any(csv, xlsx):kind>")
def export(course_id: int, kind: str) -> ResponseReturnValue:
    team_course(course_id)
    glossary = tuple(entry.term for entry in store.entries(db(), course_id))
    content = off_loop(tables.to_csv if kind == "csv" else tables.to_xlsx, glossary)
    return send_file(io.BytesIO(content), as_attachment=True, download_name=f"glossary.{kind}")


def _languages(course: Course, *more: str) -> list[str]:
    return sorted({*LANGUAGES, course.lang, *more}, key=language_name)


def _typed_term(course: Course, old: Term | None = None) -> Term:
    form = read_form(TermForm)
    lang = course.lang if form.lang is None else language_code(form.lang) if form.lang else None
    translations = dict(zip(map(language_code, form.to), form.translation, strict=False))
    if form.keep and old and not old.keep:  # the tick is newer than the translations that the form showed
        translations = {
            code: text for code, text in translations.items() if text != old.translations.get(code)
        }
    return store.typed_term(form.text, lang, translations, form.keep)


def _changed(course_id: int, message: str) -> ResponseReturnValue:
    flash(message)
    let_captions_pass()
    publish(store.GlossaryChanged(course_id))
    return redirect(url_for(".page", course_id=course_id), 303)
