"""Builds a catalog folder from an owner's files, or refreshes its items."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..catalog import Catalog, Manifest, Report, Settings, read_manifest
from ..catalog.catalog import VALUE_VECTORS
from ..catalog.folder import check_files, edited_settings, new_data_folder, publish, was_edited
from ..catalog.pages import PAGE_VECTORS, write_pages
from ..catalog.reading import Events, Items, Source, read_events, read_items, read_pages
from ..catalog.reading.events import with_new_events
from ..catalog.schema import REMOVED
from ..catalog.values import carries_meaning
from ..catalog.words import sql_name
from ..catalog.writing import (
    labels_of,
    renown,
    stored_events,
    stored_items,
    values_of,
    write_tables,
)
from ..errors import CatalogError, InputError
from ..llm.encoder import text_encoder
from .content import Popularity, SharedAttributes, TextLikeness
from .engine import TEXT_VECTORS, Engine
from .fitting import counted_parts, fit_ranker
from .histories import Histories
from .keywords import WORD_VECTORS, WORDS_WITH_VECTORS, Keywords
from .ranker import Ranker
from .sasrec import SASRec
from .scoring import Scorer, load_array, save_array
from .storage import save_ranker
from .texts import Encode, encode_texts, fingerprints, item_texts, text_model_for

Progress = Callable[[str], None]
Fit = Callable[[dict[str, Scorer], np.ndarray, Histories], Ranker]


def silently(_step: str) -> None:
    """The progress callback that shows nothing."""


def build_catalog(
    items: Source,
    events: Source | None = None,
    *,
    out: str | Path,
    stock: Source | None = None,
    pages: str | Path | None = None,
    settings: Settings | str | Path | None = None,
    progress: Progress = silently,
    **options: Any,
) -> Manifest:
    """Read, index and train. `items` and `events` are paths or DataFrames.

    `stock` is a shop's inventory file, for an export that has no quantities.
    `pages` is a folder of the shop's policies and FAQ, as Markdown, text or HTML.
    `settings` is a settings file. By default it is the one in `out`, if its owner has edited it.
    Other keywords, such as `title="Name"` or `hide=["Bin"]`, override single settings.
    """
    folder, report = Path(out).expanduser(), Report()
    chosen = settings_for(folder, settings, report).with_options(**options)
    progress("Reading the items")
    read = read_items(items, chosen, report, stock)
    # A misspelt name must not leave a private column on show.
    for name in options.get("hide") or []:
        if sql_name(name) not in map(sql_name, read.schema.hidden):
            known = ", ".join(column.header for column in read.schema.columns if column.header)
            raise InputError(f"--hide names {name!r}, but the columns on show are: {known}.")
    if pages is not None:
        read.pages = read_pages(pages, report)
    elif _had_pages(folder):
        report.notes.append("The catalog had pages, and now has none. --pages gives them again.")
    happened = Events.none()
    if events is not None:
        progress("Reading the events")
        happened = read_events(events, read, report)
    return train_catalog(folder, read, happened, report, progress)


def _had_pages(folder: Path) -> bool:
    with suppress(CatalogError):
        return read_manifest(folder).report.pages > 0
    return False


def settings_for(folder: Path, given: Settings | str | Path | None, report: Report) -> Settings:
    if given is not None:
        return given if isinstance(given, Settings) else Settings.read(Path(given))
    if edited := edited_settings(folder):
        report.notes.append("Followed the edited settings.toml in the catalog's folder.")
        return edited
    # What an owner hid or described must not be lost by building again without the flags.
    with suppress(CatalogError):
        earlier = read_manifest(folder).settings
        kept = {
            header: own.model_copy(update={"kind": None})
            for header, own in earlier.columns.items()
            if own.hidden or own.description or own.ask is not None
        }
        return Settings(columns=kept).updated(**earlier.presentation)
    return Settings()


def train_catalog(
    folder: Path,
    items: Items,
    events: Events,
    report: Report,
    progress: Progress,
    source: Path | None = None,
) -> Manifest:
    report.events, report.likes = len(events.rows), int(events.liked.sum())

    def fit(content: dict[str, Scorer], vectors: np.ndarray, histories: Histories) -> Ranker:
        return fit_ranker(content, vectors, histories, items.settings.seed, report, progress)

    return write_catalog(folder, items, events, report, progress, fit, source=source)


def retrain_catalog(source: Catalog, events: Events, folder: Path, progress: Progress) -> Manifest:
    """A new catalog of the same items and settings, which learns from other events."""
    report = source.manifest.report.model_copy(update={"notes": []})
    return train_catalog(folder, stored_items(source), events, report, progress, source.data.parent)


def refresh_catalog(
    items: Source | None = None,
    *,
    catalog: str | Path,
    events: Source | None = None,
    stock: Source | None = None,
    pages: str | Path | None = None,
    progress: Progress = silently,
) -> Manifest:
    """Take prices, stock and new items from a newer export, and keep what was trained.

    `events` are added to the catalog's. Edited settings are taken up too.
    """
    folder = Path(catalog).expanduser()
    engine = Engine.open(folder)
    old = engine.catalog
    left_out = old.manifest.report.left_out
    report = old.manifest.report.model_copy(
        update={"notes": [], "left_out": {k: n for k, n in left_out.items() if k[:6] == "events"}}
    )
    progress("Reading the items")
    settings = edited_settings(folder) or old.manifest.settings
    if items is None:
        read = _unchanged_items(old, settings, stock)
        report.left_out = dict(left_out)
    else:
        settings = settings.updated(text_model=old.manifest.text_model)
        _keep_rows(read := read_items(items, settings, report, stock), old, report)
    happened = stored_events(old)
    if events is not None:
        progress("Reading the events")
        happened = with_new_events(happened, events, read, report)
    read.pages = old.pages if pages is None else read_pages(pages, report)

    def fit(content: dict[str, Scorer], vectors: np.ndarray, histories: Histories) -> Ranker:
        parts = content | counted_parts(histories, engine.ranker.blend.order_is_real)
        if isinstance(sasrec := engine.ranker.parts.get("sasrec"), SASRec):
            parts["sasrec"] = sasrec.with_new_items(vectors[len(old.ids) :])
        return Ranker(parts, engine.ranker.blend)

    return write_catalog(folder, read, happened, report, progress, fit, replaces=old.data)


def _unchanged_items(old: Catalog, settings: Settings, stock: Source | None) -> Items:
    was, now = (
        own.model_dump(exclude={*own.presentation}) for own in (old.manifest.settings, settings)
    )
    if stock is not None or was != now:
        raise InputError("A stock file, or a change in how columns are read, needs the export too.")
    return replace(stored_items(old), settings=settings)


def _keep_rows(items: Items, old: Catalog, report: Report) -> None:
    """Models and events know items by row, so old items keep theirs, even those now gone."""
    source = {item: row for row, item in enumerate(items.values["id"])}
    gone = [item for item in old.ids if item not in source]
    if len(gone) == len(old.ids):
        raise InputError(
            "None of the catalog's ids is in this export. Check the file, or use `rechain build`."
        )
    known = set(old.ids)
    added = [item for item in source if item not in known]
    ids = [*old.ids, *added]
    for name, cells in items.values.items():
        absent = {"_status": REMOVED, "title": ""}.get(name)
        items.values[name] = [cells[source[item]] if item in source else absent for item in ids]
    items.values["id"] = ids
    report.notes.append(
        f"Refreshed without training: {len(added):,} items are new, and {len(gone):,} that the "
        "export lacks are not offered."
    )


def write_catalog(
    folder: Path,
    items: Items,
    events: Events,
    report: Report,
    progress: Progress,
    fit: Fit,
    encode: Encode | None = None,
    source: Path | None = None,
    replaces: Path | None = None,
) -> Manifest:
    """`encode` stands in for the text encoder. `source` is a catalog to take text vectors from.

    A refresh names the data folder that it `replaces`, so that it undoes no build since.
    """
    with new_data_folder(folder) as data:
        if replaces and read_manifest(folder).data != replaces.name:
            raise CatalogError(f"{folder} was built again during this refresh. Refresh once more.")
        edited = was_edited(folder)
        progress("Indexing names and values")
        known = set(items.values["id"])
        if absent := [own for own in items.settings.assistant.featured if own not in known]:
            report.notes.append(f"No item has these featured ids: {', '.join(absent[:10])}.")
        labels, values = labels_of(items), values_of(items)
        write_tables(data, items, events, values)
        texts = item_texts(items, labels)
        model = items.settings.text_model or text_model_for(texts)
        before = _encoded_with(source or folder, model)
        encoder = text_encoder(model, before.text_revision if before else "")

        def encoded(name: str, texts: list[str]) -> np.ndarray:
            earlier = (
                _earlier_vectors((source or folder) / before.data, name, before) if before else None
            )
            vectors = encode_texts(encode or encoder.encode, texts, progress, earlier)
            save_array(data, name, vectors)
            save_array(data, f"{name}.fingerprints", fingerprints(texts))
            return vectors

        vectors = encoded(TEXT_VECTORS, texts)
        encoded(
            Path(VALUE_VECTORS).stem, [v.text for v in values if carries_meaning(v, items.schema)]
        )
        progress("Indexing words")
        keywords = Keywords.of(items.schema, items.values)
        keywords.save(data)
        encoded(WORD_VECTORS, keywords.words[:WORDS_WITH_VECTORS])
        if items.pages:
            write_pages(data, list(items.pages))
            encoded(Path(PAGE_VECTORS).stem, [own.in_context for own in items.pages])
        content: dict[str, Scorer] = {
            "popularity": Popularity.of(renown(items, events)),
            "text": TextLikeness.of(vectors),
            "attributes": SharedAttributes.of([[t.casefold() for _, t in own] for own in labels]),
        }
        liked = events.liked
        histories = Histories.of_events(events.users[liked], events.rows[liked], len(texts))
        ranker = fit(content, vectors, histories)
        if items.schema.with_role("votes") and "sasrec" not in ranker.parts:
            ranker.parts["popularity"] = content["popularity"]
        save_ranker(data, ranker)
        manifest = Manifest(
            data=data.name,
            table=items.schema,
            report=report,
            settings=items.settings,
            text_model=encoder.name,
            text_revision="" if encode else encoder.revision,
            settings_edited=edited,
        )
        publish(data, manifest)
    return manifest


def _encoded_with(folder: Path, model: str) -> Manifest | None:
    with suppress(CatalogError):
        return manifest if (manifest := read_manifest(folder)).text_model == model else None
    return None


def _earlier_vectors(
    data: Path, name: str, built: Manifest
) -> tuple[np.ndarray, np.ndarray] | None:
    with suppress(OSError, ValueError, EOFError):
        check_files(data, built)
        return load_array(data, f"{name}.fingerprints"), load_array(data, name)
    return None
