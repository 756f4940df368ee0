"""The accounts of lecturers and staff."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus import courses
from app.campus.accounts import users
from app.campus.accounts.users import ROLE_NAMES, Role, User
from app.campus.staff_pages import deleted, page_of, saved, section
from app.core.context import db, now, settings
from app.core.forms import read_form
from app.core.pages import found, public_url
from app.lectures import consent, erasure

blueprint = section("people")


class PersonForm(Struct):
    email: str
    name: str
    role: Role
    active: bool


@blueprint.get("")
def index() -> str:
    page = page_of("SELECT * FROM users WHERE sought(name || ' ' || email) ORDER BY name COLLATE NOCASE, id")
    return render_template("staff/people.html", page=page, roles=ROLE_NAMES)


@blueprint.post("")
def create() -> ResponseReturnValue:
    form = read_form(PersonForm)
    user = users.create_user(db(), form.email, form.name, form.role)
    return saved(url_for(".show", user_id=user.id)) if settings().oidc_issuer else issue_link(user.id)


@blueprint.get("/<int:user_id>")
def show(user_id: int, link: str | None = None) -> str:
    return render_template(
        "staff/person.html",
        person=_person(user_id),
        courses=courses.courses_of(db(), user_id),
        roles=ROLE_NAMES,
        link=link,
        link_days=users.LINK_DAYS,
    )


@blueprint.post("/<int:user_id>")
def save(user_id: int) -> ResponseReturnValue:
    user, form = _person(user_id), read_form(PersonForm)
    with db().atomic():
        users.change_user(db(), user, form.email, form.name, form.role)
        users.set_active(db(), user, form.active)
    return saved(url_for(".show", user_id=user_id))


@blueprint.post("/<int:user_id>/link")
def issue_link(user_id: int) -> ResponseReturnValue:
    return show(user_id, public_url(users.password_link(db(), _person(user_id), now())))


@blueprint.get("/<int:user_id>/link")
def after_link(user_id: int) -> ResponseReturnValue:
    """Where the browser is while it shows the link, and so where a refused form leads back to."""
    return redirect(url_for(".show", user_id=user_id))


@blueprint.post("/<int:user_id>/unlink")
def unlink(user_id: int) -> ResponseReturnValue:
    users.unlink_identity(db(), _person(user_id))
    return saved(url_for(".show", user_id=user_id))


@blueprint.post("/<int:user_id>/delete")
def delete(user_id: int) -> ResponseReturnValue:
    user = _person(user_id)
    users.spare_last_administrator(db(), user)
    for course_id in consent.course_ids_of(db(), user_id):
        erasure.withdraw(user_id, course_id, "captions")
    users.delete_user(db(), user)
    return deleted(url_for(".index"))


def _person(user_id: int) -> User:
    return found(users.get_user(db(), user_id))
