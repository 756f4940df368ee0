"""The staff's pages: lectures against their corrections, and rating tasks with their results."""

import io
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from flask import Blueprint, abort, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from gevent.lock import Semaphore

from app.campus.accounts.roles import require_role
from app.campus.staff_pages import STAFF, page_of
from app.core import spreadsheets
from app.core.context import db, now, off_loop, settings
from app.core.database import scrub, update
from app.core.files.receiving import file_name, saved, takes_uploads
from app.core.files.subprocesses import Refusal, read_in_subprocess, run_in_subprocess
from app.core.forms import read_form
from app.core.i18n import _, language_name
from app.core.pages import found
from app.core.typed import typed_line
from app.features.quality import corrections, drawing, tasks
from app.features.quality.export import write
from app.features.quality.results import results
from app.features.quality.tasks import Task
from engine.errors import AudimaxError
from engine.languages import UNSPACED
from engine.models.catalogue import LANGUAGES
from engine.scoring.significance import LEVEL

T = TypeVar("T")

blueprint = Blueprint("quality", __name__, url_prefix="/staff/quality")

USUAL_LINES = 100
_LECTURES = """SELECT l.id, l.lang, l.started_at, l.version, c.title AS course
               FROM lectures l JOIN courses c ON c.id = l.course_id WHERE l.state = 'ended' AND l.keep_text"""

_one_at_a_time = Semaphore()


class NewTask(msgspec.Struct):
    kind: tasks.Kind
    lang: str = ""
    title: str = ""
    lines: int = 0
    lecture: list[int] = []
    source_lang: str | None = None
    """Only for a task from files."""


class LinkChoice(msgspec.Struct):
    open: str = "no"


class Rater(msgspec.Struct):
    number: Annotated[int, msgspec.Meta(ge=0, le=2**62)]


@blueprint.before_request
def staff_only() -> None:
    require_role(*STAFF)


@blueprint.get("")
def index() -> str:
    """Staff may lack the right to read a course, so of its lectures they see only dates and figures."""
    lectures = page_of(f"""
        SELECT l.*, corrected,
               (l.id, l.version) IN (SELECT lecture_id, version FROM lecture_scores) AS is_scored
        FROM ({_LECTURES}) l
        JOIN (SELECT lecture_id, count(*) AS corrected FROM kept_lines INDEXED BY kept_lines_corrected
              WHERE machine IS NOT NULL GROUP BY lecture_id) ON lecture_id = l.id
        WHERE sought(course) ORDER BY started_at DESC""")
    listed = db().query("""
        SELECT t.*, (SELECT count(*) FROM rating_items WHERE task_id = t.id) AS items,
                    (SELECT count(*) FROM raters WHERE task_id = t.id) AS raters
        FROM rating_tasks t ORDER BY id DESC""")
    return render_template("quality/index.html", lectures=lectures, tasks=list(listed), kinds=tasks.KINDS)


@blueprint.get("/lectures/<int:lecture_id>")
def lecture(lecture_id: int) -> str:
    score = next(db().query("SELECT * FROM lecture_scores WHERE lecture_id = ?", [lecture_id]), None)
    tracks = msgspec.json.decode(score["tracks"], type=list[corrections.Track]) if score else []
    return render_template(
        "quality/lecture.html", lecture=_lecture(lecture_id), score=score, tracks=tracks, unspaced=UNSPACED
    )


@blueprint.post("/lectures/<int:lecture_id>")
def score(lecture_id: int) -> ResponseReturnValue:
    version = _lecture(lecture_id)["version"]
    tracks = _in_subprocess(corrections.score, lecture_id)
    _lecture(lecture_id)  # it may have been withdrawn meanwhile
    figures = [lecture_id, version, now(), msgspec.json.encode(tracks).decode()]
    db().execute("INSERT OR REPLACE INTO lecture_scores VALUES (?, ?, ?, ?)", figures)
    return redirect(url_for(".lecture", lecture_id=lecture_id), 303)


@blueprint.get("/tasks/new")
def new_task() -> str:
    lectures = page_of(f"""
        SELECT l.*, (SELECT group_concat(DISTINCT lang) FROM kept_lines
                     WHERE lecture_id = l.id AND source IS NOT NULL) AS languages
        FROM ({_LECTURES}) l JOIN rating_permissions p ON p.lecture_id = l.id
        WHERE sought(course) ORDER BY l.id DESC""")
    from_files = request.args.get("from") == "files"
    translated = {code for row in lectures.rows if row["languages"] for code in row["languages"].split(",")}
    return render_template(
        "quality/new_task.html",
        from_files=from_files,
        lectures=lectures,
        kinds=tasks.KINDS,
        languages=sorted(LANGUAGES if from_files else translated, key=language_name),
        usual_lines=USUAL_LINES,
        most_lines=tasks.MOST_LINES,
    )


@blueprint.post("/tasks/new")
@takes_uploads(staff_only)
def create_task() -> ResponseReturnValue:
    form = read_form(NewTask)
    title, kind, lang = typed_line(form.title, _("Title")), form.kind, _language(form.lang)
    if not 1 <= form.lines <= tasks.MOST_LINES:
        raise AudimaxError(_("A task has 1 to %(count)s lines.", count=tasks.MOST_LINES))
    systems: list[str] = []
    if form.source_lang is not None:
        files = _handed_in(kind)
        lines = drawing.from_files(files, _language(form.source_lang), kind, form.lines)
        systems = [f"{letter}: {name}" for letter, (name, _lines) in zip("AB", files[1:], strict=False)]
    else:
        if not 1 <= len(form.lecture) <= tasks.MOST_LECTURES:
            raise AudimaxError(_("Choose 1 to %(count)s lectures.", count=tasks.MOST_LECTURES))
        # Nothing may wait from here until the items are stored: an erasure in between would miss them.
        lines = drawing.from_lectures(db(), form.lecture, lang, kind, form.lines)
    task_id = tasks.create_task(db(), title, kind, lang, systems, lines, now())
    return redirect(url_for(".task", task_id=task_id), 303)


@blueprint.get("/tasks/<int:task_id>")
def task(task_id: int) -> str:
    shown = _task(task_id)
    answers, items = tasks.answers_by_rater(db(), shown), tasks.items_of(db(), shown)
    return render_template(
        "quality/task.html",
        task=shown,
        kinds=tasks.KINDS,
        results=off_loop(results, shown.kind, items, answers),
        items=len(items),
        raters=[{"number": number, "done": len(given)} for number, given in answers.items()],
        level=LEVEL,
    )


@blueprint.get("/tasks/<int:task_id>/ratings.<any(csv, xlsx):kind>")
def export(task_id: int, kind: str) -> ResponseReturnValue:
    shown = _task(task_id)
    content = _in_subprocess(write, shown, shown.system_names, kind)
    response = send_file(io.BytesIO(content), spreadsheets.MIMETYPES[kind], True, f"ratings-{task_id}.{kind}")
    response.headers["Cache-Control"] = "no-store"
    return response


@blueprint.post("/tasks/<int:task_id>/link")
def set_link(task_id: int) -> ResponseReturnValue:
    """Closing ends the link for good, and opening again makes a new one."""
    is_open = _task(task_id).token is not None
    if is_open != (wanted := read_form(LinkChoice).open == "yes"):
        update(db(), "rating_tasks", task_id, token=tasks.new_token() if wanted else None)
    return redirect(url_for(".task", task_id=task_id), 303)


@blueprint.post("/tasks/<int:task_id>/raters/delete")
def delete_rater(task_id: int) -> ResponseReturnValue:
    number = read_form(Rater).number
    db().execute("DELETE FROM raters WHERE task_id = ? AND number = ?", [task_id, number])
    flash(_("Deleted."))
    return redirect(url_for(".task", task_id=task_id), 303)


@blueprint.post("/tasks/<int:task_id>/delete")
def delete_task(task_id: int) -> ResponseReturnValue:
    db().execute("DELETE FROM rating_tasks WHERE id = ?", [task_id])
    scrub(db())
    flash(_("Deleted."))
    return redirect(url_for(".index"), 303)


def _lecture(lecture_id: int) -> dict[str, Any]:
    return found(next(db().query(f"{_LECTURES} AND l.id = ?", [lecture_id]), None))


def _task(task_id: int) -> Task:
    return found(tasks.get_task(db(), task_id))


def _language(code: str) -> str:
    return code if code in LANGUAGES else abort(400)


def _handed_in(kind: tasks.Kind) -> list[tuple[str, list[str]]]:
    uploads = {name: file for name in ("source", "first", "second") if (file := request.files.get(name))}
    if not uploads.keys() >= {"source", "first"}:
        raise AudimaxError(_("Choose the source text and a system's translation."))
    if kind == "pairwise" and "second" not in uploads:
        raise AudimaxError(_("A pairwise task needs a second system's translation."))
    files = []
    for file in uploads.values():
        with saved(file) as path:
            files.append((file_name(file), read_in_subprocess(file_name(file), drawing.read_lines, path)))
    return files


def _in_subprocess(work: Callable[..., T], *args: object) -> T:
    """`work(the database's file, ...)` in a child process, one at a time."""
    with _one_at_a_time:
        try:
            return run_in_subprocess(work, settings().data / "audimax.db", *args)
        except Refusal:
            abort(500)
