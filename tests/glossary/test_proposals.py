"""Proposed translations of terms, with the test in the engine's place."""

import re

import pytest

from app.campus.terms import store
from app.features.glossary import proposal_pages
from engine.bus import messages as m
from engine.glossary import Term
from tests.archive.lectures import translate_all

FOUND = [Term("ground state", "en"), Term("<b>spin", "en"), Term("orbital", "en"), Term("NMR")]


@pytest.fixture
def url(campus, course, monkeypatch):
    monkeypatch.setattr(proposal_pages, "PATIENCE_S", 0)
    store.add(campus.db, course.id, FOUND, "slides.pdf")
    store.add(
        campus.db, course.id, [Term("field", "en", {"de": "Feld"}), Term("Random Forest", "en", keep=True)]
    )
    return f"/teach/{course.id}/glossary/proposals"


def proposals(campus, ada, url):
    assert "Translating: 0 of" in ada.get(url).text
    translate_all(campus)
    return dict(
        re.findall(r'name="id" value="(\d+)"><input name="translation" value="([^"]*)"', ada.get(url).text)
    )


def test_the_lecturer_approves_corrects_and_leaves_out_in_one_pass(campus, ada, course, console, url):
    shown = proposals(campus, ada, url)
    assert list(shown.values()) == ["de: ground state", "de: &lt;b&gt;spin", "de: orbital"]
    assert not any(term.translations for term in store.course_glossary(campus.db, course.id)[2:])
    ids = list(shown)
    for translations in (["Grundzustand", "Spin", "Orbital"], ["from an older tab"] * 3):
        ada.post(url, to="de", id=ids, translation=translations, approved=ids[::2])
    glossary = campus.bus.sent(m.Configure)[-1].options.glossary
    fixed = {term.text: term.translations["de"] for term in glossary if term.translations}
    assert fixed == {"ground state": "Grundzustand", "orbital": "Orbital", "field": "Feld"}


def test_many_terms_come_page_by_page(campus, ada, url, monkeypatch):
    monkeypatch.setattr(proposal_pages, "PAGE", 2)
    first = proposals(campus, ada, url)
    onward = ada.post(url, to="de", id=list(first), translation=["", ""], more="on").location
    assert list(proposals(campus, ada, onward).values()) == ["de: orbital"]


def test_an_engine_that_fails_is_named_and_not_waited_for(campus, ada, url):
    ada.get(url)
    campus.bus.emit(m.Failed(campus.bus.sent(m.Translate)[0].job, "No model."))
    page = ada.get(url).text
    assert "Translation is not available" in page and "waiting.js" not in page


def test_a_language_that_is_not_on_offer_has_no_proposals(ada, url):
    assert "No term lacks a translation" in ada.get(f"{url}?to=ta").text
