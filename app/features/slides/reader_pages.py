"""Slides for those who may read the course."""

from flask import Blueprint, Response, abort, jsonify, request, send_file

from app.campus.access import readable_course, standing
from app.campus.accounts.roles import signed_in_user
from app.core.engine_state import engine_state
from app.core.i18n import _, language_name
from app.core.pages import found
from app.features.slides import decks, translations, turns
from app.features.slides.decks import Deck
from app.features.slides.timeline import timeline
from app.features.slides.tracker import slide_tracker
from app.lectures.access import readable_lecture
from engine.errors import AudimaxError
from engine.languages import language_code

blueprint = Blueprint("slides", __name__, url_prefix="/c/<int:course_id>/slides")

CACHED = "private, max-age=86400"
"""A deck never changes. Only the reader's own browser may keep it, since the course's rule applies."""


@blueprint.get("")
def showing(course_id: int) -> Response:
    return jsonify(slide_tracker().showing(readable_course(course_id).id))


@blueprint.get("/of/<int:lecture_id>")
def of_lecture(course_id: int, lecture_id: int) -> Response:
    return jsonify(timeline(readable_lecture(course_id, lecture_id)[1]))


@blueprint.get("/<int:deck_id>/<int:page>.webp")
def picture(course_id: int, deck_id: int, page: int) -> Response:
    path = decks.picture(_visible_deck(course_id, deck_id), page)
    if not path.exists():
        abort(404)
    return _cached(send_file(path, "image/webp"))


@blueprint.get("/<int:deck_id>/<int:page>")
def text(course_id: int, deck_id: int, page: int) -> Response:
    """A page's text in `lang`: null until it is translated. The next page is translated ahead."""
    deck, lang = _visible_deck(course_id, deck_id), language_code(request.args["lang"])
    original = found(translations.page_text(deck, deck.lang, page))
    if translations.can_translate(deck, lang):
        translations.want(deck, lang, (page, page + 1))
    wording = translations.page_text(deck, lang, page) if original else ""
    if wording is None and (engine_state().outage or translations.has_failed(deck, lang, page)):
        raise AudimaxError(_("The translation is not available at the moment."))
    if wording is None and not translations.can_translate(deck, lang):
        names = {"source": language_name(deck.lang), "target": language_name(lang)}
        raise AudimaxError(_("This server cannot translate from %(source)s into %(target)s.", **names))
    return jsonify(text=None) if wording is None else _cached(jsonify(text=wording))


def _visible_deck(course_id: int, deck_id: int) -> Deck:
    """Students see a deck once a lecture shows it. The course's team sees all."""
    deck = found(decks.get_deck(readable_course(course_id).id, deck_id))
    if not turns.shown_in(deck) and not standing(signed_in_user(), course_id):
        abort(404)
    return deck


def _cached(response: Response) -> Response:
    response.headers["Cache-Control"] = CACHED
    return response
