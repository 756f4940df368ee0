"""Halls, and the keys of their computers."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct

from app.campus import halls
from app.campus.staff_pages import deleted, page_of, saved, section
from app.core.context import db, now
from app.core.forms import read_form
from app.core.pages import found
from app.live.senders import senders

blueprint = section("halls")


class HallForm(Struct):
    name: str


@blueprint.get("")
def index() -> str:
    page = page_of("SELECT * FROM halls WHERE sought(name) ORDER BY name")
    return render_template("staff/halls.html", page=page, connected=senders().halls)


@blueprint.post("")
def create() -> ResponseReturnValue:
    return redirect(url_for(".show", hall_id=halls.create_hall(db(), read_form(HallForm).name).id), 303)


@blueprint.get("/<int:hall_id>")
def show(hall_id: int, key: str | None = None) -> str:
    sql = "SELECT count(*) FROM bookings WHERE hall_id = ? AND ends_at > ? AND NOT cancelled"
    return render_template(
        "staff/hall.html",
        hall=found(halls.get_hall(db(), hall_id)),
        key=key,
        connected=senders().halls,
        coming=db().execute(sql, [hall_id, now()]).fetchone()[0],
    )


@blueprint.post("/<int:hall_id>")
def rename(hall_id: int) -> ResponseReturnValue:
    halls.rename_hall(db(), found(halls.get_hall(db(), hall_id)), read_form(HallForm).name)
    return saved(url_for(".show", hall_id=hall_id))


@blueprint.post("/<int:hall_id>/key")
def issue_key(hall_id: int) -> ResponseReturnValue:
    """The key is shown in the answer, since a redirect would carry it in a cookie."""
    key = halls.issue_key(db(), hall_id)
    return show(hall_id, key)


@blueprint.get("/<int:hall_id>/key")
def after_key(hall_id: int) -> ResponseReturnValue:
    """Where the browser is while it shows the key, and so where a refused form leads back to."""
    return redirect(url_for(".show", hall_id=hall_id))


@blueprint.post("/<int:hall_id>/revoke")
def revoke_key(hall_id: int) -> ResponseReturnValue:
    halls.revoke_key(db(), hall_id)
    return saved(url_for(".show", hall_id=hall_id))


@blueprint.post("/<int:hall_id>/delete")
def delete(hall_id: int) -> ResponseReturnValue:
    halls.delete_hall(db(), hall_id)
    return deleted(url_for(".index"))
