"""The page on which a lecturer uploads recordings, and what its script asks for."""

from flask import Blueprint, abort, render_template, request, url_for
from msgspec import Struct

from app.campus.access import managed_course
from app.campus.accounts.roles import acting_user
from app.core.context import db, now, service
from app.core.engine_state import engine_state
from app.core.files.receiving import takes_uploads
from app.core.files.subprocesses import MEGABYTE
from app.core.forms import read_form
from app.core.i18n import N_, _, format_moment, language_name, local_time
from app.core.pages import found
from app.core.typed import typed_line, typed_moment
from app.features.recordings import language, uploads
from app.features.recordings.decoding import LONGEST_HOURS
from app.features.recordings.pieces import Transcriber
from app.features.recordings.uploads import NewUpload, Upload
from app.lectures.records import Lecture, change_lecture, get_lecture, lectures_of
from app.live.sessions import sessions
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

blueprint = Blueprint("recordings", __name__, url_prefix="/teach/<int:course_id>/recordings")

PART = 2 * MEGABYTE
CLOCKS_DIFFER_S = 24 * 3600
DONE = N_("Done. It is in the archive.")


class UploadForm(Struct):
    title: str = ""
    held_at: str = ""
    lang: str = ""
    keep_audio: bool = False
    name: str = ""
    size: int = 0
    modified: str = ""
    resumes: int | None = None


class ChangeForm(Struct):
    """Only what is to change, so that an old tab undoes nothing."""

    held_at: str = ""
    lang: str = ""
    discard: int = 0
    """How many corrected lines the lecturer has agreed to lose."""


def _upload(course_id: int, lecture_id: int) -> Upload:
    managed_course(course_id)
    return found(next(iter(uploads.select("l.id = ? AND l.course_id = ?", lecture_id, course_id)), None))


@blueprint.get("")
def page(course_id: int) -> str:
    return render_template(
        "recordings/upload.html",
        course=managed_course(course_id),
        languages=engine_state().spoken_languages,
        typed_now=_as_typed(now()),
        largest_gb=uploads.LARGEST_GB,
        longest_hours=LONGEST_HOURS,
    )


@blueprint.get("/progress")
def progress(course_id: int) -> dict[str, object]:
    managed_course(course_id)
    by_lecture = {upload.lecture_id: upload for upload in uploads.select("l.course_id = ?", course_id)}
    found = sorted(lectures_of(db(), course_id), key=lambda lecture: lecture.id)
    pairs = ((lecture, by_lecture.get(lecture.id)) for lecture in found)
    return {"uploads": [_shown(*pair) for pair in pairs if _is_listed(*pair)]}


@blueprint.post("")
def begin(course_id: int) -> dict[str, object]:
    managed_course(course_id)
    form = read_form(UploadForm)
    new = NewUpload(
        title=typed_line(form.title, _("Title")),
        held_at=_typed_date(form.held_at),
        lang=engine_state().spoken_language(form.lang),
        keep_audio=form.keep_audio,
        name=form.name[-200:],
        size=form.size,
        modified=form.modified[:40],
        resumes=form.resumes,
    )
    upload = uploads.begin(course_id, acting_user().id, new)
    return {"id": upload.lecture_id, "received": upload.bytes_of("media"), "part": PART}


@blueprint.post("/<int:lecture_id>/<int:offset>")
@takes_uploads(lambda course_id, **_values: managed_course(course_id))
def receive(course_id: int, lecture_id: int, offset: int) -> dict[str, int]:
    _upload(course_id, lecture_id)
    if (request.content_length or 0) > PART or len(data := request.stream.read(PART + 1)) > PART:
        raise AudimaxError(_("Send at most %(size)s MB at a time.", size=PART // MEGABYTE))
    # It may have been cancelled while this part came in.
    return {"received": uploads.receive(_upload(course_id, lecture_id), offset, data)}


@blueprint.post("/<int:lecture_id>/remove")
def remove(course_id: int, lecture_id: int) -> dict[str, object]:
    uploads.remove(_upload(course_id, lecture_id))
    return {}


@blueprint.post("/<int:lecture_id>/change")
def change(course_id: int, lecture_id: int) -> dict[str, object]:
    """Changes nothing, and answers with a `question`, where corrections would be lost."""
    managed_course(course_id)
    lecture, upload = _listed(course_id, lecture_id)
    form = read_form(ChangeForm)
    held_at = _typed_date(form.held_at) if form.held_at else None
    if form.lang and (lang := engine_state().spoken_language(form.lang)) != lecture.lang:
        if obstacle := language.obstacle(lecture, upload):
            raise AudimaxError(obstacle)
        if (count := language.corrected_lines(lecture_id)) > form.discard:
            question = _(
                "Lines that people have corrected: %(count)s. Transcribing anew discards these corrections, "
                "and can bring back words that they removed. Go on?",
                count=count,
            )
            return {"question": question, "discard": count}
        language.change(lecture, upload, lang)
    if held_at:
        change_lecture(db(), lecture_id, started_at=held_at)
    return {}


def _listed(course_id: int, lecture_id: int) -> tuple[Lecture, Upload | None]:
    lecture, upload = found(get_lecture(db(), lecture_id)), uploads.get_upload(lecture_id)
    if lecture.course_id != course_id or not _is_listed(lecture, upload) or _state(upload) == "failed":
        abort(404)
    return lecture, upload


def _is_listed(lecture: Lecture, upload: Upload | None) -> bool:
    return lecture.origin == "upload" and (lecture.is_kept or _state(upload) != "done")


def _state(upload: Upload | None) -> uploads.State:
    return upload.state if upload else "done"


def _typed_date(text: str) -> int:
    if (held_at := typed_moment(text)) >= now() + CLOCKS_DIFFER_S:
        raise AudimaxError(_("The date of the recording must lie between 1970 and today."))
    return held_at


def _as_typed(moment: float) -> str:
    return f"{local_time(moment):%Y-%m-%dT%H:%M}"


def _shown(lecture: Lecture, upload: Upload | None) -> dict[str, object]:
    state, share = _state(upload), _share(upload)
    keep_audio = upload.keep_audio if upload and not lecture.is_kept else lecture.keep_audio
    audio = _("audio kept") if keep_audio else _("audio not kept")
    page = url_for("archive.lecture", course_id=lecture.course_id, lecture_id=lecture.id)
    resumable = upload if state == "receiving" and lecture.user_id == acting_user().id else None
    return {
        "id": lecture.id,
        "title": lecture.title or format_moment(lecture.started_at),
        "held_at": _as_typed(lecture.started_at),
        "lang": lecture.lang,
        "keep_audio": keep_audio,
        "about": " · ".join([format_moment(lecture.started_at), language_name(lecture.lang), audio]),
        "name": upload and upload.name,
        "file": resumable and {"size": resumable.size, "modified": resumable.modified},
        "state": state,
        "share": share,
        "text": _status(upload, int(100 * (share or 0))) if upload else _(DONE),
        "url": page if state in ("transcribing", "done") else None,
        "obstacle": language.obstacle(lecture, upload),
    }


def _share(upload: Upload | None) -> float | None:
    if upload and upload.state == "receiving":
        return upload.bytes_of("media") / upload.size
    return upload.heard / max(upload.length, 1) if upload and upload.state == "transcribing" else None


def _status(upload: Upload, percent: int) -> str:
    match upload.state:
        case "receiving":
            return _("Uploading: %(percent)s%%", percent=percent)
        case "decoding":
            minutes = upload.bytes_of("pcm") // (2 * SAMPLE_RATE * 60)
            return _("Uploaded. Reading its audio: %(minutes)s min so far", minutes=minutes)
        case "transcribing":
            return " ".join([_("Transcribing: %(percent)s%%.", percent=percent), *_hold_up(upload)])
        case "done":
            return _(DONE)
        case "failed":
            return _(uploads.PROBLEMS[upload.problem or "damaged"], hours=LONGEST_HOURS)


def _hold_up(upload: Upload) -> list[str]:
    if engine_state().outage:
        return [_("It goes on once the engine is available.")]
    if (setbacks := service(Transcriber).jobs.setbacks.get(upload.lecture_id)) and setbacks.reason:
        return [_("The last try failed, and will be repeated: %(reason)s", reason=setbacks.reason)]
    if any(session.lecture.state == "live" for session in sessions().all_running()):
        return [_("Live lectures come first, so this may take until they are over.")]
    return [_("You can close this page.")]
