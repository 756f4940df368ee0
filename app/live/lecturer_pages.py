"""A lecturer's courses, consent, bookings and console."""

from datetime import datetime, time

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from msgspec import Struct

from app.campus import bookings, courses, halls
from app.campus.access import managed_course, standing, team_course
from app.campus.accounts.roles import EVERY_ROLE, TEACHING, acting_user, roles_required
from app.campus.accounts.users import colleague, get_user
from app.campus.bookings import Booking
from app.campus.courses import Access, Course
from app.core.context import db, now, settings
from app.core.engine_state import engine_state
from app.core.forms import read_form
from app.core.i18n import _, format_moment, local_time
from app.core.pages import found, go_back, is_loopback, public_url, qr_code
from app.core.typed import typed_moment
from app.lectures import consent, erasure
from app.lectures.consent import Choices, Purpose
from app.live import rules, status, streams
from app.live.sessions import sessions
from app.live.timetable import current_booking
from engine.errors import AudimaxError

blueprint = Blueprint("teach", __name__, url_prefix="/teach")

BOOKINGS_SHOWN = 8


class NewCourse(Struct):
    title: str
    lang: str


class CourseSettings(NewCourse):
    access: Access
    auto_start: bool
    other_langs: list[str]


class Colleague(Struct):
    email: str


class Enabling(Struct):
    off: bool
    keep_text: bool
    keep_audio: bool


class Move(Struct):
    hall: str
    start: str
    end: str


@blueprint.app_template_global()
def course_home(course_id: int) -> str:
    """Where the course's other pages lead back to. Only its lecturers may open its own page."""
    manages = standing(acting_user(), course_id) == "lecturer"
    return url_for("teach.course" if manages else "teach.console", course_id=course_id)


@blueprint.get("")
@roles_required(*TEACHING)
def home() -> str:
    user = acting_user()
    where = "b.substitute_id = ? AND b.ends_at > ? AND NOT b.cancelled"
    substituting = bookings.select_bookings(db(), where, [user.id, now()])
    rows: list[tuple[Course, Booking | None, str | None]] = [
        (course, bookings.next_booking(db(), course.id, now()), courses.member_role(db(), course.id, user.id))
        for course in courses.courses_of(db(), user.id)
    ]
    rows += [(found(courses.get_course(db(), each.course_id)), each, "substitute") for each in substituting]
    rows.sort(
        key=lambda row: (not sessions().running(row[0].id), row[1].starts_at if row[1] else float("inf"))
    )
    coming = [booking for _course, booking, _role in rows if booking]
    enabled = {each.id for each in coming if user.id in consent.for_booking(db(), each)}
    return render_template(
        "live/teach.html",
        rows=rows,
        running={each.lecture.course_id for each in sessions().all_running()},
        enabled=enabled,
        may_enable={each.id for each in coming if user.id in consent.speakers(db(), each)} - enabled,
        languages=engine_state().spoken_by_name(),
    )


@blueprint.post("")
@roles_required(*TEACHING)
def create_course() -> ResponseReturnValue:
    form = read_form(NewCourse)
    course = courses.create_course(
        db(), form.title, engine_state().spoken_language(form.lang), acting_user().id
    )
    return redirect(url_for(".console", course_id=course.id), 303)


@blueprint.get("/<int:course_id>/console")
def console(course_id: int) -> ResponseReturnValue:
    course = team_course(course_id)
    if request.accept_mimetypes.best == "application/json":  # an open console, after a new sign-in
        return {"csrf": generate_csrf()}
    user = acting_user()
    booked = current_booking(course_id, user.id)
    return render_template(
        "live/console.html",
        course=course,
        standing=standing(user, course_id),
        booking=booked and booked.booking,
        choices=consent.usual_choices(db(), user.id, course_id, now()),
        languages=engine_state().spoken_by_name(course.lang),
        join_url=_join_url(course),
        local_only=is_loopback(_join_url(course)),
        log_minutes=settings().log_minutes,
        extension_minutes=rules.EXTENSION_S // 60,
    )


@blueprint.get("/<int:course_id>/code")
def show_code(course_id: int) -> ResponseReturnValue:
    """An open page says which code it has `shown`, and is sent a newer one."""
    course = team_course(course_id)
    if request.args.get("shown") == course.shown_code:
        return {}
    url = _join_url(course)
    if "shown" in request.args:
        return {"code": course.shown_code, "url": url, "qr": qr_code(url)}
    return render_template("live/code.html", course=course, join_url=url)


@blueprint.get("/<int:course_id>")
def course(course_id: int) -> str:
    shown = managed_course(course_id)
    user = acting_user()
    coming = bookings.coming_bookings(
        db(), course_id, now(), -1 if "all" in request.args else BOOKINGS_SHOWN + 1
    )
    return render_template(
        "live/course.html",
        course=shown,
        coming=coming if "all" in request.args else coming[:BOOKINGS_SHOWN],
        more="all" not in request.args and len(coming) > BOOKINGS_SHOWN,
        consents={each.id: consent.for_booking(db(), each) for each in coming},
        teaches=courses.member_role(db(), course_id, user.id) == "lecturer",
        term_ends_at=next(
            (row.valid_until for row in consent.for_term(db(), user.id, course_id, now())), None
        ),
        choices=consent.usual_choices(db(), user.id, course_id, now()),
        members=(members := courses.members(db(), course_id)),
        automatic=[each for each in members if consent.starts_automatically(db(), each.user_id, course_id)],
        languages=engine_state().spoken_by_name(shown.lang),
        join_url=_join_url(shown),
    )


@blueprint.post("/<int:course_id>")
def save_course(course_id: int) -> ResponseReturnValue:
    managed_course(course_id)
    form, user = read_form(CourseSettings), acting_user()
    lang = engine_state().spoken_language(form.lang)
    others = {engine_state().spoken_language(typed) for typed in form.other_langs if typed} - {lang}
    courses.change_course(db(), course_id, form.title, lang, form.access)
    courses.set_other_languages(db(), course_id, others)
    streams.configure(course_id, anew=True)
    if courses.member_role(db(), course_id, user.id) == "lecturer":  # each for themselves
        consent.allow_automatic_start(db(), user.id, course_id, form.auto_start)
    return _saved(course_id, _("Saved."))


@blueprint.post("/<int:course_id>/code")
def renew_code(course_id: int) -> ResponseReturnValue:
    courses.renew_code(db(), managed_course(course_id).id)
    return _saved(course_id, _("The course has a new code. The old one no longer works."))


@blueprint.post("/<int:course_id>/assistants")
def add_assistant(course_id: int) -> ResponseReturnValue:
    managed_course(course_id)
    assistant = colleague(db(), read_form(Colleague).email)
    if courses.member_role(db(), course_id, assistant.id) is None:
        courses.add_member(db(), course_id, assistant.id, "assistant")
    return _saved(course_id, _("Saved."))


@blueprint.post("/<int:course_id>/assistants/<int:user_id>/remove")
def remove_assistant(course_id: int, user_id: int) -> ResponseReturnValue:
    if courses.member_role(db(), managed_course(course_id).id, user_id) == "assistant":
        courses.remove_member(db(), course_id, user_id)
    return _saved(course_id, _("Saved."))


@blueprint.post("/<int:course_id>/term")
def enable_term(course_id: int) -> ResponseReturnValue:
    managed_course(course_id)
    form, user = read_form(Enabling), acting_user()
    if form.off:
        consent.disable_term(db(), user.id, course_id, now())
        return _saved(course_id, _("Saved."))
    if courses.member_role(db(), course_id, user.id) != "lecturer":
        raise AudimaxError(_("Only the one who speaks can consent to captions and start them."))
    coming = bookings.coming_bookings(db(), course_id, now())
    until = max(
        (each.ends_at for each in coming if each.ends_at <= now() + consent.LONGEST_TERM_S), default=None
    )
    if until is None:
        raise AudimaxError(_("The timetable has no lectures of this course in the next six months."))
    # To the end of that day, in case the last lecture is moved by an hour.
    until_midnight = datetime.combine(local_time(until), time.max, settings().timezone).timestamp()
    consent.give(
        db(), user.id, course_id, Choices(form.keep_text, form.keep_audio), now(), valid_until=until_midnight
    )
    return _saved(course_id, _("Captions are enabled until %(date)s.", date=format_moment(until_midnight)))


@blueprint.get("/consent")
@roles_required(*EVERY_ROLE)
def consents() -> str:
    """Not by course: a substitute or a former lecturer can withdraw too."""
    user = acting_user()
    records = [
        (courses.get_course(db(), each), consent.record(db(), user.id, each))
        for each in consent.course_ids_of(db(), user.id)
    ]
    return render_template("live/consents.html", records=records)


@blueprint.post("/consent/<int:course_id>/<any(captions, text, audio):purpose>/withdraw")
@roles_required(*EVERY_ROLE)
def withdraw(course_id: int, purpose: Purpose) -> ResponseReturnValue:
    erasure.withdraw(acting_user().id, course_id, purpose)
    return _saved(course_id, _("Your consent is withdrawn, and what it covered is deleted."))


@blueprint.get("/bookings/<int:booking_id>")
def booking(booking_id: int) -> str:
    shown = _own_booking(booking_id)
    substitute = get_user(db(), shown.substitute_id or 0)
    return render_template(
        "live/booking.html",
        booking=shown,
        halls=halls.all_halls(db()),
        substitute=substitute,
        local_time=local_time,
    )


@blueprint.post("/bookings/<int:booking_id>/enable")
@roles_required(*TEACHING)
def enable_booking(booking_id: int) -> ResponseReturnValue:
    shown, user = found(bookings.get_booking(db(), booking_id)), acting_user()
    if user.id not in consent.speakers(db(), shown):
        abort(403)
    choose = consent.disable_booking if read_form(Enabling).off else consent.enable_booking
    choose(db(), user.id, shown, now())
    return _saved(shown.course_id, _("Saved."))


@blueprint.post("/bookings/<int:booking_id>/move")
def move_booking(booking_id: int) -> ResponseReturnValue:
    shown, form = _own_booking(booking_id), read_form(Move)
    hall = found(halls.hall_by_slug(db(), form.hall))
    bookings.move_booking(db(), shown, hall.id, typed_moment(form.start), typed_moment(form.end))
    return _saved(shown.course_id, _("The lecture is moved."))


@blueprint.post("/bookings/<int:booking_id>/cancel")
def cancel_booking(booking_id: int) -> ResponseReturnValue:
    shown = _own_booking(booking_id)
    bookings.cancel_booking(db(), booking_id)
    return _saved(shown.course_id, _("The lecture is cancelled."))


@blueprint.post("/bookings/<int:booking_id>/substitute")
def name_substitute(booking_id: int) -> ResponseReturnValue:
    shown, email = _own_booking(booking_id), read_form(Colleague).email.strip()
    consent.name_substitute(db(), shown, colleague(db(), email).id if email else None, now())
    return _saved(shown.course_id, _("Saved."))


def _own_booking(booking_id: int) -> Booking:
    shown = bookings.get_booking(db(), booking_id)
    managed_course(shown.course_id if shown else 0)
    return found(shown)


def _saved(course_id: int, message: str) -> ResponseReturnValue:
    status.announce(course_id)
    flash(message)
    return go_back()


def _join_url(course: Course) -> str:
    return public_url(f"/j/{course.shown_code}")
