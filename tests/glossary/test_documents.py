"""From a file to its terms."""

import pytest

from app.campus.terms.extraction import extract_terms
from app.campus.terms.reading import glossary_from_slides
from app.core.files import documents, subprocesses
from app.core.files.subprocesses import Refusal
from engine.errors import AudimaxError
from tests.glossary import samples

OFFICE = b"\xd0\xcf\x11\xe0" + bytes(500)
KINDS = {
    "slides.pdf": samples.as_pdf,
    "slides.pptx": samples.as_pptx,
    "notes.docx": samples.as_docx,
    "NOTES.TXT": lambda: samples.TEXT.replace("\n", "\r\n").encode("utf-16"),
    "misnamed.txt": samples.as_pdf,
}


def written(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def texts(pages, lang):
    return {term.text: term.lang for term in extract_terms(pages, lang)}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_gives_its_whole_text(tmp_path, name):
    assert " ".join(documents.pages(written(tmp_path, name, KINDS[name]()))).split() == samples.TEXT.split()


def test_terms_names_and_abbreviations_are_found_and_everyday_words_are_not(tmp_path):
    found = {
        term.text: term.lang
        for term in glossary_from_slides(written(tmp_path, "a.pdf", samples.as_pdf()), "en")
    }
    expected = {
        "eigenvalue": "en",
        "Laplacian": "en",
        "spectral gap": "en",
        "LAPACK": None,
        "Miroslav Fiedler": None,
    }
    assert expected.items() <= found.items()
    assert not found.keys() & {"eigenvalues", "people", "trouble", "The", "shown", "Spectral methods"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_german_notes(tmp_path, encoding):
    notes = "Der Zerfällungskörper ist eine Körpererweiterung.\nJede Körpererweiterung hat heute einen Grad."
    pages = documents.pages(written(tmp_path, "skript.txt", notes.encode(encoding)))
    assert texts(pages, "de").keys() == {"Zerfällungskörper", "Körpererweiterung"}


def test_english_slides_in_a_german_course_add_no_everyday_english():
    assert texts([samples.TEXT], "de").keys() == texts([samples.TEXT], "en").keys()


def test_chinese_notes():
    notes = "我们今天学习特征向量。\n每个矩阵的特征向量都很重要。\n这个特征向量可以用 LAPACK 计算。"
    assert texts([notes], "zh").keys() == {"特征向量", "LAPACK"}


def test_footers_addresses_and_shouted_headings_are_no_terms():
    pages = [
        f"IMPORTANT NOTE\nsee https://uni.example/qwzx\nWinter term, page {number}" for number in range(30)
    ]
    assert texts(pages, "en") == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (samples.scanned_pdf, "OCR"),
        (samples.encrypted_pdf, "password"),
        (lambda: OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
        (lambda: OFFICE, "old Office format"),
        (lambda: bytes(range(256)) * 9, "not a kind of file"),
        (lambda: samples.as_pdf([["Some words"]] * 2001), "more than 2000 pages"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        documents.pages(written(tmp_path, "file", content()))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.pdf", lambda: samples.as_pdf()[:60]),
        ("cut.pptx", lambda: samples.as_pptx()[:9000]),
        ("page.pdf", lambda: b"<html>"),
    ],
)
def test_a_broken_file_ends_only_its_own_process(tmp_path, name, content):
    with pytest.raises(AudimaxError, match=f"Cannot read {name}. It is damaged"):
        glossary_from_slides(written(tmp_path, name, content()), "en")


@pytest.mark.parametrize(
    ("limit", "cause"), [("READING_SECONDS", "takes more than"), ("LARGEST_FILE_MB", "larger than")]
)
def test_limits(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(subprocesses, limit, 0.0001)
    with pytest.raises(AudimaxError, match=cause):
        glossary_from_slides(written(tmp_path, "a.pdf", samples.as_pdf()), "en")
