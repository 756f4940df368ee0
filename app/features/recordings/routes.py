"""The page on which a lecturer uploads recordings, and what its script asks for."""

from flask import Blueprint, render_template, request, url_for

from app.campus.access import managed_course
from app.campus.accounts.roles import signed_in_user
from app.core.context import now, service
from app.core.engine_state import engine_state
from app.core.files.receiving import takes_uploads
from app.core.files.subprocesses import MEGABYTE
from app.core.i18n import _, local_time
from app.core.pages import found
from app.core.typed import typed_line, typed_moment
from app.features.recordings import uploads
from app.features.recordings.decoding import LONGEST_HOURS
from app.features.recordings.pieces import Transcriber
from app.features.recordings.uploads import Offer, Upload
from app.live.sessions import sessions
from engine.caption import SAMPLE_RATE
from engine.errors import AudimaxError

blueprint = Blueprint("recordings", __name__, url_prefix="/teach/<int:course_id>/recordings")

PART = 2 * MEGABYTE
CLOCKS_DIFFER_S = 24 * 3600


def _upload(course_id: int, lecture_id: int) -> Upload:
    managed_course(course_id)
    return found(next(iter(uploads.select("l.id = ? AND l.course_id = ?", lecture_id, course_id)), None))


@blueprint.get("")
def page(course_id: int) -> str:
    return render_template(
        "recordings/upload.html",
        course=managed_course(course_id),
        languages=engine_state().spoken_languages,
        typed_now=f"{local_time(now()):%Y-%m-%dT%H:%M}",
        largest_gb=uploads.LARGEST_GB,
        longest_hours=LONGEST_HOURS,
    )


@blueprint.get("/progress")
def progress(course_id: int) -> dict[str, object]:
    managed_course(course_id)
    return {"uploads": [_shown(upload) for upload in uploads.select("l.course_id = ?", course_id)]}


@blueprint.post("")
def begin(course_id: int) -> dict[str, object]:
    managed_course(course_id)
    form = request.form
    offer = Offer(
        title=typed_line(form.get("title", ""), _("Title")),
        held_at=typed_moment(form.get("held_at", "")),
        lang=engine_state().spoken_language(form.get("lang", "")),
        keep_audio="keep_audio" in form,
        name=form.get("name", "")[-200:],
        size=form.get("size", 0, int),
        modified=form.get("modified", "")[:40],
    )
    if not 0 < offer.held_at < now() + CLOCKS_DIFFER_S:
        raise AudimaxError(_("The date of the recording must lie between 1970 and today."))
    upload = uploads.begin(course_id, found(signed_in_user()).id, offer)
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


def _shown(upload: Upload) -> dict[str, object]:
    shares = {
        "receiving": upload.bytes_of("media") / upload.size,
        "transcribing": upload.heard / max(upload.length, 1),
    }
    share = shares.get(upload.state)
    in_archive = upload.state in ("transcribing", "done")
    page = url_for("archive.lecture", course_id=upload.course_id, lecture_id=upload.lecture_id)
    return {
        "id": upload.lecture_id,
        "title": upload.title,
        "name": upload.name,
        "state": upload.state,
        "share": share,
        "text": _status(upload, int(100 * (share or 0))),
        "url": page if in_archive else None,
    }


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
            return _("Done. It is in the archive.")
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
