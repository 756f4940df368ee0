"""The tables of what students answered."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from app.core.i18n import N_, _
from app.features.study import earlier
from app.features.study.selection import Selection
from app.features.study.sums import Estimate, Sums, pooled, rating, share, summed
from app.features.study.surveys.store import LEVEL, LEVEL_QUESTION, LEVELS, SECTIONS, Question, Survey, worded
from app.features.study.tables import Cell, Column, Mark, Subtotal, Table, estimate, label
from app.features.study.totals import NATIVE, OTHER, UNDERSTANDING, Figures
from app.features.study.usage_tables import band_name, withheld
from app.features.study.visits import DELAY_BANDS_S

GROUPS = {None: N_("Everyone"), NATIVE: N_("Native speakers"), OTHER: N_("The rest")}


def group_columns() -> list[Column]:
    return [estimate(_(name)) for name in GROUPS.values()]


def by_group(
    figures: Figures, topics: Sequence[str], measure: Callable[[Sums], Estimate | None]
) -> list[Estimate | None]:
    return [measure(summed(figures.of(topic, group) for topic in topics)) for group in GROUPS]


def question_name(question: Question) -> str:
    text = worded(question.text)
    return _("%(text)s (no longer asked)", text=text) if question.retired else text


def ratings(selection: Selection) -> Iterator[Table]:
    for survey, questions in selection.surveys:
        rated = [each for each in questions if each.kind == "scale" and selection.whole.of(each.topic).n]
        if rated:
            yield _ratings(selection.whole, survey, rated)


def ratings_by_delay(selection: Selection) -> Iterator[Table]:
    questions, bands = selection.poll_ratings, selection.by("delay_band")
    found = {
        band_name(DELAY_BANDS_S, start): [rating(figures.of(each.topic)) for each in questions]
        for start, figures in bands.items()
    }
    if found := {band: cells for band, cells in found.items() if any(cells)}:
        yield Table(
            "ratings-by-delay",
            _("Ratings against the delay"),
            [label(_("Delay in seconds")), *(estimate(question_name(each)) for each in questions)],
            [[band, *cells] for band, cells in found.items()],
            _("Exit polls, by the mean delay that was measured in the same visit."),
            intervals=[
                (question_name(each), [Mark(f"{band} s", cells[n]) for band, cells in found.items()])
                for n, each in enumerate(questions)
            ],
        )


def choices(selection: Selection) -> Iterator[Table]:
    """Of the whole campus only."""
    if selection.scope:
        return
    chosen = selection.by("option")
    for survey, questions in selection.surveys:
        asked = [(f"{LEVEL}:{survey.id}", _(LEVEL_QUESTION), [_(level) for level in LEVELS])]
        asked += [(q.topic, question_name(q), list(map(worded, q.options))) for q in questions if q.options]
        rows: list[list[Cell]] = []
        for topic, text, options in asked:
            left = [selection.whole.of(topic, group).n for group in GROUPS]
            rows += [[Subtotal(text), *(n or None for n in left)]] if any(left) else []
            for index, option in enumerate(options):
                counts = [chosen.get(index, Figures()).of(topic, group).n for group in GROUPS]
                rows += [[option, *(n or None for n in counts)]] if any(counts) else []
                left = [total - n for total, n in zip(left, counts, strict=True)]
            rows += [[str(withheld()), *(n or None for n in left)]] if any(left) else []
        columns = [label(_("Question and answer")), *(Column(_(name)) for name in GROUPS.values())]
        yield Table(
            f"choices-{survey.id}", _("Choices: %(title)s", title=worded(survey.title)), columns, rows
        )


def understanding(selection: Selection) -> Iterator[Table]:
    if selection.whole.of(UNDERSTANDING).n:
        row = [_("Share of right answers"), *by_group(selection.whole, [UNDERSTANDING], pooled)]
        note = _("The lecturers’ content questions, all together.") + " " + _(earlier.UNDERSTANDING)
        yield Table("understanding", _("Understanding"), [label(_("What")), *group_columns()], [row], note)


def content_results(figures: Figures, questions: Sequence[Question]) -> Table:
    """For the course's lecturer."""
    rows = [[worded(each.text), *by_group(figures, [each.topic], share)] for each in questions]
    return Table("content", _("Share of right answers"), [label(_("Question")), *group_columns()], rows)


def comments(selection: Selection) -> Iterator[Table]:
    if selection.kind not in ("", "course"):
        return
    questions = {each.id: question_name(each) for _survey, asked in selection.surveys for each in asked}
    sql = f"""SELECT text, question_id FROM survey_comments
              WHERE term_id = ? {"AND course_id = ?" if selection.scope else ""}
              ORDER BY question_id, text LIMIT ?"""
    course = [int(selection.value)] if selection.scope else []
    found = selection.db.execute(sql, [selection.term.id, *course, selection.limit])
    if rows := [[questions.get(question_id, ""), text] for text, question_id in found]:
        yield Table("comments", _("Comments"), [label(_("Question")), label(_("Comment"))], rows)


def _ratings(figures: Figures, survey: Survey, questions: Sequence[Question]) -> Table:
    rows: list[list[Cell]] = []
    charts: list[tuple[str, list[Mark]]] = []

    def add(name: str, estimates: list[Estimate | None], item: earlier.Item | None, charted: bool) -> None:
        before = (item.everyone, None, item.foreign) if item else (None, None, None)
        rows.append([name, *estimates, before[0], before[2]])
        if charted:
            marks = zip(map(_, GROUPS.values()), estimates, before, strict=True)
            charts.append((name, [Mark(*mark) for mark in marks]))

    order = {each.section: n for n, each in reversed(list(enumerate(questions)))}
    for section, group in groupby(sorted(questions, key=lambda q: order[q.section]), lambda q: q.section):
        members = list(group)
        if section:
            add(
                Subtotal(_(SECTIONS[section])),
                by_group(figures, [q.topic for q in members], pooled),
                None,
                False,
            )
        for each in members:
            item = earlier.ITEMS.get(each.earlier)
            charted = bool(item) or len(questions) <= len(earlier.ITEMS)
            add(question_name(each), by_group(figures, [each.topic], rating), item, charted)
    before = [Column(_("Earlier: everyone"), digits=2), Column(_("Earlier: foreign students"), digits=2)]
    notes = [
        _("From 1 (worst) to 5, with 95 percent confidence intervals. “Not applicable” is left out."),
        _("A section’s mean pools the answers to its questions.") if any(order) else "",
        _(earlier.SOURCE) if any(each.earlier for each in questions) else "",
    ]
    title = _("Ratings: %(title)s", title=worded(survey.title))
    columns = [label(_("Question")), *group_columns(), *before]
    return Table(
        f"ratings-{survey.id}", title, columns, rows, " ".join(filter(None, notes)), intervals=charts
    )
