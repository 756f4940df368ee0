"""Courses: their lecturers, their priority, and lectures that are booked by hand."""

from datetime import timedelta

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus import bookings, courses, halls
from app.campus.accounts import users
from app.campus.importing.entries import YEARS
from app.campus.staff_pages import deleted, page_of, saved, section
from app.core.context import db, now
from app.core.engine_state import engine_state
from app.core.forms import read_form
from app.core.i18n import _, local_time
from app.core.pages import found
from app.core.typed import typed_moment
from app.lectures.erasure import erase
from app.lectures.events import Part
from app.lectures.records import kept_lectures, lectures_of
from app.live import streams
from engine.errors import AudimaxError

blueprint = section("courses")

MOST_WEEKS = 53


class CourseForm(Struct):
    title: str
    lang: str


class PriorityForm(Struct):
    priority: bool


class LecturerForm(Struct):
    email: str


class BookingForm(Struct):
    hall: str
    date: str
    start: str
    end: str
    weeks: int = 0


@blueprint.get("")
def index() -> str:
    sql = """SELECT * FROM (SELECT c.*, ifnull((
                 SELECT group_concat(u.name, ', ') FROM course_members m JOIN users u ON u.id = m.user_id
                 WHERE m.course_id = c.id AND m.role = 'lecturer'), '') AS lecturers FROM courses c)
             WHERE sought(title || ' ' || number || ' ' || lecturers)
             AND CASE :only WHEN 'unstaffed' THEN lecturers = '' WHEN 'priority' THEN priority ELSE 1 END
             ORDER BY title COLLATE NOCASE, id"""
    page = page_of(sql, only=request.args.get("only"))
    return render_template("staff/courses.html", page=page, languages=engine_state().spoken_by_name())


@blueprint.post("")
def create() -> ResponseReturnValue:
    form = read_form(CourseForm)
    course = courses.create_course(db(), form.title, engine_state().spoken_language(form.lang))
    return redirect(url_for(".show", course_id=course.id), 303)


@blueprint.get("/<int:course_id>")
def show(course_id: int) -> str:
    return render_template(
        "staff/course.html",
        course=found(courses.get_course(db(), course_id)),
        members=courses.members(db(), course_id),
        coming=bookings.coming_bookings(db(), course_id, now()),
        kept=len(kept_lectures(db(), course_id)),
        halls=halls.all_halls(db()),
        candidates=db().query(
            "SELECT email, name FROM users WHERE active AND role != 'analyst' ORDER BY name"
        ),
        today=local_time(now()).date(),
        most_weeks=MOST_WEEKS,
    )


@blueprint.post("/<int:course_id>/priority")
def set_priority(course_id: int) -> ResponseReturnValue:
    courses.set_priority(db(), course_id, read_form(PriorityForm).priority)
    streams.configure(course_id, anew=True)
    return saved()


@blueprint.post("/<int:course_id>/lecturers")
def add_lecturer(course_id: int) -> ResponseReturnValue:
    course = found(courses.get_course(db(), course_id))
    courses.add_member(db(), course.id, users.colleague(db(), read_form(LecturerForm).email).id, "lecturer")
    return saved()


@blueprint.post("/<int:course_id>/members/<int:user_id>/remove")
def remove_member(course_id: int, user_id: int) -> ResponseReturnValue:
    courses.remove_member(db(), course_id, user_id)
    return saved()


@blueprint.post("/<int:course_id>/bookings")
def book(course_id: int) -> ResponseReturnValue:
    course, form = found(courses.get_course(db(), course_id)), read_form(BookingForm)
    hall = found(halls.hall_by_slug(db(), form.hall))
    if not 1 <= form.weeks <= MOST_WEEKS:
        raise AudimaxError(_("Book 1 to %(count)s weeks at a time.", count=MOST_WEEKS))
    first = [local_time(typed_moment(f"{form.date}T{clock}")) for clock in (form.start, form.end)]
    if first[0].year not in YEARS:
        raise AudimaxError(_("%(text)s is not a date and time.", text=repr(form.date[:40])))
    with db().atomic():
        for week in range(form.weeks):
            starts_at, ends_at = (int((each + timedelta(weeks=week)).timestamp()) for each in first)
            bookings.check_free(db(), hall.id, starts_at, ends_at)
            bookings.create_booking(db(), course.id, hall.id, starts_at, ends_at)
    return saved()


@blueprint.post("/<int:course_id>/delete")
def delete(course_id: int) -> ResponseReturnValue:
    erase(lectures_of(db(), course_id), Part.EVERYTHING)
    courses.delete_course(db(), course_id)
    return deleted(url_for(".index"))
