"""The tables of visits, stays, delays and the archive."""

from collections.abc import Iterator, Mapping
from datetime import date

from babel.dates import format_skeleton

from app.core.i18n import N_, _, current_locale
from app.features.study import totals
from app.features.study.selection import Selection
from app.features.study.sums import rating
from app.features.study.surveys.store import worded
from app.features.study.tables import Bars, Cell, Column, Linked, Subtotal, Table, estimate, label
from app.features.study.terms import DAY, all_terms
from app.features.study.totals import DELAY, POLLED, SHORT_VISITS, VISITS, Figures, Value
from app.features.study.visits import DELAY_BANDS_S, STAY_BANDS_MIN

VIEWS = {"transcript": N_("Transcript"), "both": N_("Both"), "translation": N_("Translation")}
ARCHIVE_USES = {"read": N_("Lectures opened"), "search": N_("Searches"), "download": N_("Downloads")}
USAGE_TOPICS = (VISITS, SHORT_VISITS, DELAY, POLLED)


def usage_columns() -> list[Column]:
    return [
        Column(_("Visits")),
        Column(_("Under a minute")),
        Column(_("Minutes in sight"), digits=1),
        Column(_("Minutes out of sight"), digits=1),
        Column(_("Delay in seconds"), digits=1),
    ]


def usage_cells(figures: Figures) -> list[Cell]:
    visits = figures.of(VISITS)
    return [
        visits.n or None,
        figures.of(SHORT_VISITS).n or None,
        *(seconds / visits.n / 60 if visits.n else None for seconds in (visits.total, visits.hidden)),
        figures.of(DELAY).mean,
    ]


def poll_columns() -> list[Column]:
    return [Column(_("Exit polls")), Column(_("Response rate in percent"), digits=1)]


def poll_cells(figures: Figures, with_rate: bool = True) -> list[Cell]:
    """A language, or a rest, loses far more answers than visits to withholding, so it gets no rate."""
    answers, visits = figures.of(POLLED).n, figures.of(VISITS).n + figures.of(SHORT_VISITS).n
    return [answers or None, 100 * answers / visits if with_rate and 0 < answers <= visits else None]


def band_name(starts: tuple[int, ...], start: Value) -> str:
    later = [each for each in starts if each > int(start)]
    return f"{start}–{later[0]}" if later else f"≥ {start}"


def withheld() -> Subtotal:
    return Subtotal(_("Withheld or unknown"))


def summary(selection: Selection) -> Table:
    cells = [*usage_cells(selection.whole), *poll_cells(selection.whole, selection.kind != "lang")]
    return Table("summary", _("Summary"), [*usage_columns(), *poll_columns()], [cells])


def weeks(selection: Selection) -> Iterator[Table]:
    by_week = {date.fromisoformat(str(week)): figures for week, figures in selection.by("week").items()}
    if by_week:
        days = [min(by_week) + 7 * DAY * n for n in range((max(by_week) - min(by_week)).days // 7 + 1)]
        rows = [[day.isoformat(), *usage_cells(by_week.get(day, Figures()))] for day in days]
        bars = [
            (
                format_skeleton("MMMd", day, locale=current_locale()),
                by_week.get(day, Figures()).of(VISITS).n or None,
            )
            for day in days
        ]
        columns = [label(_("Week of")), *usage_columns()]
        yield Table("weeks", _("Use over the term"), columns, rows, bars=Bars(_("Visits"), bars))


def distributions(selection: Selection) -> Iterator[Table]:
    for name, dimension, starts, title, unit in (
        ("stays", "stay_band", STAY_BANDS_MIN, _("Length of stay"), _("Minutes in sight")),
        ("delays", "delay_band", DELAY_BANDS_S, _("The delay that readers had"), _("Delay in seconds")),
    ):
        if total := selection.whole.of(dimension).n:
            bands = selection.by(dimension)
            bars = [(band_name(starts, s), bands.get(s, Figures()).of(dimension).n or None) for s in starts]
            rest = total - sum(n or 0 for _name, n in bars)
            rows = [*bars, *([(withheld(), rest)] if rest else [])]
            yield Table(name, title, [label(unit), Column(_("Visits"))], rows, bars=Bars(unit, bars))


def breakdowns(selection: Selection) -> Iterator[Table]:
    """Always by name. Courses have no rating here: side by side, it would rank their lecturers."""
    for name, dimension, title, heading in (
        ("languages", "lang", _("By language read"), _("Language")),
        ("views", "view", _("By view"), _("View")),
        ("spoken", "spoken", _("By language spoken"), _("Language")),
        ("halls", "hall", _("By hall"), _("Hall")),
        ("courses", "course", _("By course"), _("Course")),
        ("setups", "setup", _("By version and speech model"), _("Version and model")),
    ):
        found = selection.by(dimension)
        names = {value: text for value in found if (text := _name(selection, dimension, value))}
        shown = {value: found[value] for value in sorted(names, key=lambda each: names[each].casefold())}
        # A course or hall has one spoken language or model, as a rule, and that would repeat the summary.
        if len(shown) > (bool(selection.scope) and dimension in ("spoken", "setup")):
            yield _breakdown(selection, Table(name, title, [label(heading)], []), dimension, shown, names)


def terms(selection: Selection) -> Iterator[Table]:
    wholes = (
        (term, totals.whole(selection.db, term.id, selection.scope)) for term in all_terms(selection.db)
    )
    rows = [
        [term.title, *usage_cells(each), *poll_cells(each, selection.kind != "lang")]
        for term, each in wholes
        if each.topics
    ]
    if len(rows) > 1:
        yield Table(
            "terms", _("By term"), [label(_("Academic term")), *usage_columns(), *poll_columns()], rows
        )


def archive(selection: Selection) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for use, name in ARCHIVE_USES.items():
        topic = f"{totals.ARCHIVE}:{use}"
        if n := selection.whole.of(topic).n:
            formats = ((str(value), each.of(topic).n) for value, each in selection.by("format").items())
            rows.append([Subtotal(_(name)), n])
            rows += [[value.upper(), n] for value, n in formats if n]
    if rows:
        yield Table("archive", _("Use of the archive"), [label(_("What")), Column(_("Times"))], rows)


def _name(selection: Selection, dimension: str, value: Value) -> str | None:
    if dimension == "view":
        return _(VIEWS[str(value)])
    return str(value) if dimension == "setup" else selection.name(dimension, value)


def _breakdown(
    selection: Selection,
    table: Table,
    dimension: str,
    shown: Mapping[Value, Figures],
    names: Mapping[Value, str],
) -> Table:
    polled = dimension in ("hall", "course", "setup")
    rated = selection.poll_ratings[:1] if dimension in ("hall", "lang", "setup") else []
    archived = {
        f"{totals.ARCHIVE}:{use}": name for use, name in ARCHIVE_USES.items() if dimension == "course"
    }

    def cells(figures: Figures, with_rate: bool = True) -> list[Cell]:
        return [
            *usage_cells(figures),
            *(poll_cells(figures, with_rate) if polled else []),
            *(rating(figures.of(question.topic)) for question in rated),
            *(figures.of(topic).n or None for topic in archived),
        ]

    table.columns = [
        *table.columns,
        *usage_columns(),
        *(poll_columns() if polled else []),
        *(estimate(worded(question.text)) for question in rated),
        *(Column(_(name), on_page=False) for name in archived.values()),
    ]
    rows: list[list[Cell]] = []
    for value, figures in list(shown.items())[: selection.limit]:
        leads_on = dimension in totals.SCOPES
        name = Linked(names[value], selection.url(f"{dimension}:{value}")) if leads_on else names[value]
        rows.append([name, *cells(figures)])
    topics = [*USAGE_TOPICS, *(question.topic for question in rated), *archived]
    if any(rest := cells(totals.remainder(selection.whole, shown.values(), topics), with_rate=False)):
        rows.append([withheld(), *rest])
    table.rows = rows
    return table
