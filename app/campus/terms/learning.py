"""Adding a handed-in document's terms to a course's glossary."""

from pathlib import Path

from flask import flash

from app.campus.courses import Course
from app.campus.terms import store
from app.campus.terms.reading import read_terms
from app.core.context import db, let_captions_pass
from app.core.events import publish
from app.core.files.subprocesses import read_in_subprocess
from app.core.i18n import ngettext
from engine.errors import AudimaxError


def learn_terms(course: Course, path: Path, name: str) -> None:
    """Add a document's terms to the glossary, and tell the lecturer how that went."""
    try:
        terms = read_in_subprocess(name, read_terms, path, course.lang)
        with db().atomic():
            count = store.add(db(), course.id, terms.listed) + store.add(db(), course.id, terms.found, name)
    except AudimaxError as error:  # the other files are still read
        flash(str(error), "error")
        return
    flash(ngettext("%(num)s new term from %(name)s.", "%(num)s new terms from %(name)s.", count, name=name))
    let_captions_pass()
    publish(store.GlossaryChanged(course.id))
