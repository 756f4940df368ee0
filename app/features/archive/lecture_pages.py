"""A course's kept lectures, and each lecture's page."""

from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct, convert
from werkzeug.exceptions import NotFound

from app.campus import access
from app.campus.accounts.roles import signed_in_user
from app.core.context import db, off_loop
from app.core.engine_state import engine_state
from app.core.events import publish
from app.core.forms import read_form
from app.core.i18n import _, local_time
from app.core.security import limiter
from app.core.typed import typed_line
from app.lectures import downloads, erasure
from app.lectures.access import kept_lecture, readable_lecture
from app.lectures.audio import audio_store
from app.lectures.display import for_readers
from app.lectures.events import ArchiveUsed, Part
from app.lectures.log import Entry
from app.lectures.records import Lecture, change_lecture, kept_lectures, spoken_seconds
from app.lectures.transcript import KeptLine, changed_since, kept_lines
from app.lectures.translations import (
    asked_language,
    offered_languages,
    spoken_languages,
    translations,
    weak_languages,
)

blueprint = Blueprint("archive", __name__, url_prefix="/c/<int:course_id>/lectures")

limit_downloads = limiter.shared_limit("3000/minute", "downloads")


class Download(Struct):
    format: str = "txt"
    lang: str = ""
    show: str = ""
    only_check: str = ""
    notes: str = ""


class Title(Struct):
    title: str = ""


@blueprint.get("")
def course(course_id: int) -> str:
    shown, lectures = access.readable_course(course_id), kept_lectures(db(), course_id)
    months: dict[str, list[Lecture]] = {}
    for each in lectures:
        months.setdefault(f"{local_time(each.started_at):%Y-%m}", []).append(each)
    return render_template(
        "archive/course.html",
        course=shown,
        months=months.values(),
        seconds=spoken_seconds(db(), course_id),
        standing=access.standing(signed_in_user(), course_id),
    )


@blueprint.get("/<int:lecture_id>")
def lecture(course_id: int, lecture_id: int) -> ResponseReturnValue:
    shown = access.readable_course(course_id)
    try:
        kept = kept_lecture(shown, lecture_id)
    except NotFound:  # links outlive lectures
        return render_template("archive/gone.html", course=shown), 404
    publish(ArchiveUsed(course_id, "read"))
    spoken = spoken_languages(kept)
    return render_template(
        "archive/lecture.html",
        course=shown,
        lecture=kept,
        languages=[lang for lang in offered_languages(kept) if [lang] != spoken],
        weak=weak_languages(kept),
        standing=access.standing(signed_in_user(), course_id),
    )


@blueprint.get("/<int:lecture_id>/lines")
def lines(course_id: int, lecture_id: int) -> dict[str, Any]:
    """All lines, or those changed `since` a version, each with its translation into `lang` if it has one.

    An open page asks every few seconds, so this does little while nothing changes and nothing is missing.
    """
    kept, asked = readable_lecture(course_id, lecture_id)[1], request.args
    answer: dict[str, Any] = {"version": kept.version, "audio": _audio_address(kept), "captions": []}
    since = asked.get("since", type=int)
    if not kept.keep_text:  # it may have been withdrawn while the page was open
        return answer | {"whole": True}
    if since == kept.version and not asked.get("waiting"):
        return answer
    lang = asked_language(kept, asked.get("lang"))
    if lang and (missing := translations().want(kept, lang, asked.get("near", type=int))):
        answer |= {"missing": missing, "stuck": translations().is_stuck(kept, lang)}
        if lang in (awaited := engine_state().awaited_targets(kept.lang)):
            answer["fetched"] = awaited[lang]
    ids = changed_since(db(), kept.id, since) if since is not None and 0 <= since <= kept.version else None
    changed = kept_lines(db(), kept.id, ids, languages=[lang] if lang else (), words=False)
    return answer | {"whole": ids is None, "captions": off_loop(_for_page, changed) if changed else []}


@blueprint.get("/<int:lecture_id>/audio.opus")
def audio(course_id: int, lecture_id: int) -> ResponseReturnValue:
    kept = readable_lecture(course_id, lecture_id)[1]
    if not _audio_address(kept):
        abort(404)
    response = send_file(audio_store().path(kept.id).absolute(), "audio/ogg")
    response.cache_control.private = True
    return response


@blueprint.route("/<int:lecture_id>/download", methods=["GET", "POST"])
@limit_downloads
def download(course_id: int, lecture_id: int) -> ResponseReturnValue:
    """Notes come in a POST's body only, which no log or history keeps."""
    shown, kept = readable_lecture(course_id, lecture_id)
    linked = request.args.to_dict() | {"notes": ""}
    asked = read_form(Download) if request.method == "POST" else convert(linked, Download)
    notes = downloads.parse_notes(asked.notes)
    if asked.only_check:
        downloads.check_complete(kept, asked_language(kept, asked.lang))
        return "", 204
    return downloads.download(shown, kept, asked.format, asked.lang, asked.show == "both", notes)


@blueprint.post("/<int:lecture_id>/title")
def rename(course_id: int, lecture_id: int) -> ResponseReturnValue:
    kept, typed = kept_lecture(access.managed_course(course_id), lecture_id), read_form(Title).title
    change_lecture(db(), kept.id, title=typed.strip() and typed_line(typed, _("Title")))
    return redirect(url_for(".lecture", course_id=course_id, lecture_id=lecture_id), 303)


@blueprint.post("/<int:lecture_id>/delete")
def delete(course_id: int, lecture_id: int) -> ResponseReturnValue:
    erasure.erase([kept_lecture(access.managed_course(course_id), lecture_id)], Part.EVERYTHING)
    flash(_("The lecture has been deleted."))
    return redirect(url_for(".course", course_id=course_id), 303)


def _audio_address(kept: Lecture) -> str | None:
    """It changes with the file, so that an open page stops playing what has been cut."""
    try:
        stamp = audio_store().path(kept.id).stat().st_mtime_ns
    except FileNotFoundError:
        return None
    return (
        url_for(".audio", course_id=kept.course_id, lecture_id=kept.id, v=stamp) if kept.keep_audio else None
    )


def _for_page(kept: list[KeptLine]) -> list[dict[str, Any]]:
    return [for_readers(Entry(0, line)) for line in kept]
