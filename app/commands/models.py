"""`audimax models`: see which models serve which languages, fetch them ahead, check and remove them."""

import json
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from engine.settings import EngineSettings
    from engine.translation.checking import Result
    from engine.translation.library import Library

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List, fetch, check and remove models. With no subcommand, list them and the language pairs."""
    if context.invoked_subcommand is None:
        context.invoke(list_models)
        click.echo()
        context.invoke(pairs)


@models.command("list")
@click.option("--all", "everything", is_flag=True, help="Give each OPUS-MT model a row.")
@json_option
def list_models(everything: bool, as_json: bool) -> None:
    """The catalogue and what is on disk: licence, size and state."""
    from engine.models import store
    from engine.models.catalogue import SPEECH_MODELS, TRANSLATION_MODELS, Model, find

    settings, library = _library()
    obstacles = library.obstacles()
    on_disk = {
        about.name: (folder, about) for folder, about in store.stored(settings).items() if about.current
    }
    others = [Model(name, about.family) for name, (_, about) in on_disk.items() if not find(name)]
    rows = []
    for model in [*SPEECH_MODELS, *TRANSLATION_MODELS, *others]:
        state, revision = "not fetched", model.revision
        if model.name in on_disk:
            folder, about = on_disk[model.name]
            megabytes = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
            state, revision = f"on disk ({megabytes:.0f} MB)", about.revision
        elif model.name in obstacles:
            state = f"unavailable: {obstacles[model.name]}"
        translates = "speech" if model.family == "whisper" else model.pairs or "all pairs"
        rows.append(
            {"model": model.name, "for": translates, "licence": model.licence, "download_mb": model.size_mb}
            | {"revision": revision, "state": state}
        )
    if as_json:
        click.echo(json.dumps(rows))
    else:
        _print_table(
            rows if everything else _folded(rows), ["model", "for", "licence", "download_mb", "state"]
        )


@models.command()
@click.option("--lang", help="Only pairs from this spoken language.")
@json_option
def pairs(lang: str | None, as_json: bool) -> None:
    """The language pairs on offer, their models, and why a preferred model is not used."""
    from engine.languages import language_code

    source = lang and language_code(lang)
    _, library = _library()
    library.obstacles()
    routes = [route for route in library.routes() if source in (None, route.source)]
    rows: list[dict[str, Any]] = [
        {"from": r.source, "to": r.target, "models": r.models, "weak": r.weak, "note": r.note} for r in routes
    ]
    if as_json:
        click.echo(json.dumps(rows))
        return
    if not source and len({row["from"] for row in rows}) > 8:
        click.echo(f"{len(rows)} pairs. Those from English and German follow; --lang shows others.", err=True)
        rows = [row for row in rows if row["from"] in ("en", "de")]
    _print_table(
        [row | {"models": " + ".join(row["models"]) + " (weak)" * row["weak"]} for row in rows],
        ["from", "to", "models", "note"],
    )


@models.command()
@click.argument("names", nargs=-1)
@click.option("--lang", help="Spoken languages, such as de,en.")
@click.option("--to", help="Languages to translate them into, such as en,zh.")
def fetch(names: tuple[str, ...], lang: str | None, to: str | None) -> None:
    """Fetch models ahead, for a server that will be offline, and print their folders.

    Without NAMES: the speech models and the translators for --lang and --to, by default English and
    German both ways.
    """
    from engine.languages import language_code
    from engine.models import store
    from engine.settings import EngineSettings

    wanted = list(names)
    sources, targets = (
        [language_code(code) for code in (typed or "en,de").split(",")] for typed in (lang, to)
    )
    if not names or lang or to:
        settings, library = _library(translation_url=None)
        library.require_chosen()
        routes = [
            library.load(source, target) for source in sources for target in targets if source != target
        ]
        wanted += [leg.model for route in routes for leg, _ in route]
        wanted += [] if names else _speech_models(settings)
    for name in dict.fromkeys(wanted):
        click.echo(store.obtain(name, EngineSettings()))


@models.command()
@click.option("--lang", required=True, help="Spoken languages, such as de.")
@click.option("--to", required=True, help="Languages to translate them into, such as en,zh.")
@json_option
def check(lang: str, to: str, as_json: bool) -> None:
    """Fetch these pairs' translators, and try them on lecture sentences: score, speed and faults."""
    import msgspec

    from engine.errors import AudimaxError
    from engine.languages import language_codes
    from engine.translation import checking

    wanted = [
        (source, target)
        for source in language_codes(lang)
        for target in language_codes(to)
        if source != target
    ]
    if not wanted:
        raise AudimaxError("--lang and --to must name two different languages.")
    _, library = _library()
    library.require_chosen()
    results, refusals = [], []
    for pair in wanted:
        try:
            results.append(checking.check(library, *pair))
        except AudimaxError as error:  # the other pairs are still worth knowing
            refusals.append(str(error))
    if as_json:
        click.echo(msgspec.json.encode(results))
    elif results:
        _print_results(results)
    if refusals:
        raise AudimaxError(" ".join(refusals))


@models.command()
@click.argument("names", nargs=-1, required=True)
def remove(names: tuple[str, ...]) -> None:
    """Delete fetched models, in all their versions. A folder of your own is never touched."""
    from engine.errors import AudimaxError
    from engine.models import store
    from engine.settings import EngineSettings

    stored = store.stored(EngineSettings())
    if missing := set(names) - {about.name for about in stored.values()}:
        raise AudimaxError(f"Not on disk: {', '.join(sorted(missing))}. `audimax models list` shows what is.")
    for folder, about in stored.items():
        if about.name in names:
            store.remove(folder)
            click.echo(f"Removed {folder}", err=True)


def _library(**overrides: Any) -> "tuple[EngineSettings, Library]":
    from engine.models.device import choose_device
    from engine.settings import EngineSettings
    from engine.translation.library import Library

    settings = EngineSettings(**overrides)
    return settings, Library(settings, choose_device(settings))


def _speech_models(settings: "EngineSettings") -> list[str]:
    from engine.models.device import choose_device
    from engine.speech.loading import BY_SIZE

    if settings.speech_model:
        named = [settings.speech_model, settings.model_for_recordings]
        return named if set(named) <= set(BY_SIZE[1:]) else [*named, BY_SIZE[1]]  # it tells the language
    # With the smaller ones, which stand in under overload.
    live = BY_SIZE if choose_device(settings).name == "cuda" else BY_SIZE[1:]
    return [*live, settings.model_for_recordings]


def _folded(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One row for all the OPUS-MT models that share a state."""
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        foldable = "/opus-mt-" in row["model"] and not row["state"].startswith("on disk")
        groups.setdefault(("Helsinki-NLP/opus-mt-*" if foldable else row["model"], row["state"]), []).append(
            row
        )
    return [
        group[0] | ({"model": name, "for": f"{len(group)} pairs"} if len(group) > 1 else {})
        for (name, _), group in groups.items()
    ]


def _print_results(results: "list[Result]") -> None:
    rows = [
        {"from": each.source, "to": each.target, "models": " + ".join(each.models), "ms_a_sentence": each.ms}
        | {
            "chrf": f"{each.chrf or 'none'}" + " (back in English)" * each.round_trip,
            "faults": len(each.faults),
        }
        for each in results
    ]
    _print_table(rows, ["from", "to", "models", "chrf", "ms_a_sentence", "faults"])
    for each in results:
        for fault in each.faults:
            click.echo(
                f"\n{each.source} to {each.target}, {fault.kind}:\n  {fault.said}\n  {fault.translation}"
            )


def _print_table(rows: list[dict[str, Any]], columns: list[str]) -> None:
    cells = [[column.upper().replace("_", " ") for column in columns]]
    cells += [[str(row[column]) for column in columns] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
