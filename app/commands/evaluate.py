"""`audimax evaluate`: a transcript or a translation against its reference."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.errors import AudimaxError
from engine.glossary import Glossary
from engine.languages import UNSPACED, language_code

if TYPE_CHECKING:
    from engine.scoring.documents import Document

LARGEST_FILE_MB = 200
MOST_WORDS = 500_000

LABELS = {
    "wer": "WER",
    "caption_accuracy": "caption accuracy",
    "caption_accuracy_without_style": "  without style errors",
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "term_recall": "term recall",
    "delay_mean_s": "mean delay (s)",
    "delay_p95_s": "95th percentile (s)",
    "yaal_s": "YAAL (s)",
    "flicker": "flicker",
}
TESTS = {
    "wer_matched_pairs": "WER, matched pairs on segments",
    "wer_mcnemar": "WER, McNemar on segments",
    "wer_sign": "WER, sign test on speakers",
    "wer_wilcoxon": "WER, Wilcoxon on speakers",
    **{name: f"{LABELS[name]}, approximate randomisation" for name in ("bleu", "chrf", "ter")},
}
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--lang", required=True, help="The language of the reference and the hypothesis.")
@click.option(
    "--reference", type=FILE, required=True, multiple=True, help="The right text. Repeat it for each speaker."
)
@click.option(
    "--hypothesis", type=FILE, required=True, multiple=True, help="A system's output, one for each reference."
)
@click.option("--baseline", type=FILE, multiple=True, help="Another system's, to test against.")
@click.option("--terms", type=FILE, help="A glossary, or one term a line, for term recall.")
@click.option("--slides", type=FILE, help="Slides or notes to take the terms from.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(
    lang: str,
    reference: tuple[Path, ...],
    hypothesis: tuple[Path, ...],
    baseline: tuple[Path, ...],
    terms: Path | None,
    slides: Path | None,
    as_json: bool,
) -> None:
    """Score text, SRT, WebVTT, TTML, CTM, a caption log or the archive's JSON against a reference."""
    lang = language_code(lang)
    if len(hypothesis) != len(reference) or len(baseline) not in (0, len(reference)):
        raise AudimaxError(
            "Each --reference needs one --hypothesis and, to compare with a second system, one --baseline."
        )

    from engine.scoring.report import System

    references = [_read(path, lang, may_be_empty=False) for path in reference]
    outputs = [[_read(path, lang) for path in paths] for paths in (hypothesis, baseline) if paths]
    glossary = _glossary(terms, slides, lang)
    system, *others = (System(references, documents, lang) for documents in outputs)
    result = system.figures(glossary)
    for other in others:
        result |= {"baseline": other.figures(glossary), "p_values": system.p_values(other)}
    if "flicker" in result and "delay_mean_s" not in result:
        click.echo("No delay: it needs a log with times, of audio that came at speaking pace.", err=True)
    click.echo(json.dumps(result) if as_json else "\n".join(_table(result, lang)))


def _read(path: Path, lang: str, may_be_empty: bool = True) -> "Document":
    from app.core.files.subprocesses import MEGABYTE, Refusal
    from app.core.files.tables import decoded
    from engine.scoring.reading import read
    from engine.scoring.words import count

    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_MB * MEGABYTE + 1)
        if len(content) > LARGEST_FILE_MB * MEGABYTE:
            raise AudimaxError(f"It is larger than {LARGEST_FILE_MB} MB.")
        document = read(decoded(content) if content else "", lang, path.suffix)
        words = count(document.text, lang, MOST_WORDS + 1)
        if words > MOST_WORDS:
            raise AudimaxError(
                f"It has more than {MOST_WORDS:,} {_unit(lang)}. Score each lecture on its own."
            )
        if not (words or may_be_empty):
            raise AudimaxError("The reference has no words.")
    except (AudimaxError, Refusal) as error:
        raise AudimaxError(f"Cannot read {path}. {error}") from None
    return document


def _glossary(terms: Path | None, slides: Path | None, lang: str) -> Glossary:
    if not (terms or slides):
        return ()
    from app.campus.terms.reading import glossary_from_slides
    from app.campus.terms.tables import read_table
    from app.core.files.subprocesses import read_in_subprocess

    listed = read_in_subprocess(terms.name, read_table, terms, lang) if terms else ()
    return listed + (glossary_from_slides(slides, lang) if slides else ())


def _unit(lang: str) -> str:
    return "characters" if lang in UNSPACED else "words"


def _table(result: dict[str, Any], lang: str) -> Iterator[str]:
    systems = [result, result["baseline"]] if "baseline" in result else [result]
    yield f"Reference: {result['words']:,} {_unit(lang)} in {result['segments']:,} segments"
    if "baseline" in result:
        yield f"{'':24}{'hypothesis':>12}{'baseline':>12}"
    for name, label in LABELS.items():
        if any(name in system for system in systems):
            cells = ("-" if system.get(name) is None else f"{system[name]:.2f}" for system in systems)
            yield f"{label:24}" + "".join(f"{cell:>12}" for cell in cells)
    if missed := result.get("missed_terms"):
        yield "Missed terms: " + ", ".join(f"{term} ({times})" for term, times in missed.items())
    if "p_values" in result:
        from engine.scoring.significance import LEVEL

        yield ""
        for name, p in result["p_values"].items():
            yield f"{TESTS[name]:34} p = {p:.4f}  {'' if p < LEVEL else 'not '}significant at {LEVEL}"
