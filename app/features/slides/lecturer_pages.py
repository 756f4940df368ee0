"""Handing in slides, choosing their lecture, and turning their pages."""

from typing import Literal

from flask import Blueprint, Response, abort, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import Struct, field

from app.campus.access import team_course
from app.campus.accounts.roles import acting_user
from app.campus.terms.learning import learn_terms
from app.core.files.receiving import file_name, saved, takes_uploads, uploaded_files
from app.core.files.subprocesses import LARGEST_FILE_MB
from app.core.forms import read_form
from app.core.i18n import _, language_name
from app.core.pages import found
from app.features.slides import decks, occasions, turns
from app.features.slides.decks import Deck
from app.features.slides.rendering import MOST_PAGES
from app.features.slides.tracker import slide_tracker
from app.live.sessions import sessions
from app.live.timetable import current_booking
from engine.languages import language_code
from engine.models.catalogue import LANGUAGES

blueprint = Blueprint("decks", __name__, url_prefix="/teach/<int:course_id>/slides")


class OccasionForm(Struct):
    occasion: str = field(name="for")


class DeckForm(OccasionForm):
    lang: str = ""


class TurnForm(Struct):
    page: int
    by_speech: Literal["true", "false"] = "false"


@blueprint.get("")
def page(course_id: int) -> str:
    course, offered = team_course(course_id), occasions.occasions(course_id)
    return render_template(
        "slides/decks.html",
        course=course,
        decks=[(deck, occasions.used_for(deck, offered)) for deck in decks.decks_of(course_id)],
        occasions=offered,
        languages=sorted({*LANGUAGES, course.lang}, key=language_name),
        largest_mb=LARGEST_FILE_MB,
        most_pages=MOST_PAGES,
    )


@blueprint.post("")
@takes_uploads(team_course)
def upload(course_id: int) -> ResponseReturnValue:
    course, file, form = team_course(course_id), uploaded_files()[0], read_form(DeckForm)
    name, lang = file_name(file), language_code(form.lang) if form.lang else None
    if form.occasion:
        occasions.check_free(occasions.chosen(course_id, form.occasion))
    with saved(file) as path:
        deck = decks.add_deck(course, path, name, lang)
        if any(decks.texts(deck, deck.lang).values()):
            learn_terms(course, path, name)
        else:
            flash(_("%(name)s holds only pictures, so it cannot follow your speech.", name=name), "warning")
    if not form.occasion:
        flash(_("Students do not see %(name)s yet.", name=name))
        return _back(course_id)
    return show(course_id, deck.id)


@blueprint.post("/<int:deck_id>/show")
def show(course_id: int, deck_id: int) -> ResponseReturnValue:
    deck, occasion = _deck(course_id, deck_id), occasions.chosen(course_id, read_form(OccasionForm).occasion)
    occasions.show(deck, occasion)
    if request.accept_mimetypes.best == "application/json":
        return state(course_id)
    flash(_("Students see %(name)s in: %(lecture)s", name=deck.name, lecture=occasion.label))
    return _back(course_id)


@blueprint.post("/<int:deck_id>/take-out")
def take_out(course_id: int, deck_id: int) -> ResponseReturnValue:
    occasions.take_out(
        _deck(course_id, deck_id), occasions.chosen(course_id, read_form(OccasionForm).occasion)
    )
    return _back(course_id)


@blueprint.post("/<int:deck_id>/delete")
def delete(course_id: int, deck_id: int) -> ResponseReturnValue:
    deck = _deck(course_id, deck_id)
    decks.delete_deck(deck)
    slide_tracker().changed(course_id)
    flash(_("Deleted %(name)s. Its terms stay in the glossary.", name=deck.name))
    return _back(course_id)


@blueprint.get("/<int:deck_id>/present")
def present(course_id: int, deck_id: int) -> str:
    return render_template("slides/presenter.html", deck=_deck(course_id, deck_id))


@blueprint.post("/<int:deck_id>/turn")
def turn(course_id: int, deck_id: int) -> Response:
    """It counts only for the deck that students see: leafing through another one shows them nothing."""
    deck, form = _deck(course_id, deck_id), read_form(TurnForm)
    number, by_speech = form.page, form.by_speech == "true"
    if not 1 <= number <= deck.pages:
        abort(400)
    session = sessions().running(course_id)
    last = session and turns.last_turn(session.lecture.id)
    if session and last and last.deck_id == deck.id and (last.page, last.by_speech) != (number, by_speech):
        slide_tracker().turn(session, deck, number, by_speech)
    return state(course_id)


@blueprint.get("/state")
def state(course_id: int) -> Response:
    """For the console: the page that is up, or else the deck that a lecture would start with."""
    team_course(course_id)
    names = [(deck.id, deck.name) for deck in decks.decks_of(course_id)]
    if sessions().running(course_id):
        return jsonify(**slide_tracker().showing(course_id), running=True, decks=names)
    booked = current_booking(course_id, acting_user().id)
    deck = decks.get_deck(
        course_id, turns.planned_deck_id(course_id, booked.booking.id if booked else None) or 0
    )
    return jsonify(deck=deck and deck.for_readers(), page=1, by_speech=True, running=False, decks=names)


def _deck(course_id: int, deck_id: int) -> Deck:
    return found(decks.get_deck(team_course(course_id).id, deck_id))


def _back(course_id: int) -> ResponseReturnValue:
    return redirect(url_for(".page", course_id=course_id), 303)
