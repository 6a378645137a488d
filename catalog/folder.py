"""The catalog folder: a manifest that points at one immutable data folder.

A build fills a new data folder and then replaces the manifest in one step, so a reader sees
the old catalog or the new one, whenever the build stops.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel, Field

from ..errors import CatalogError, InputError
from .schema import Report, Schema
from .settings import Settings

FORMAT_VERSION = 1
MANIFEST = "catalog.json"
SETTINGS = "settings.toml"
CHECKED_BYTES = 2**20
_LOCK = ".build.lock"
_DATA = re.compile(r"data-[0-9a-f]{12}")


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    data: str = Field(pattern=f"^{_DATA.pattern}$")
    table: Schema
    report: Report
    settings: Settings
    text_model: str
    text_revision: str = Field(default="", pattern="^[0-9a-f]*$")
    settings_edited: bool = False
    checksums: dict[str, str] = {}


def home() -> Path:
    """Where the demo catalog, held-out catalogs and the command line's conversations are kept."""
    return Path(os.environ.get("RECHAIN_HOME") or user_data_path("rechain", appauthor=False))


def own_path(kind: str, catalog: Path) -> Path:
    """A place for what belongs to a catalog but not in it, so that the catalog can be read-only,
    rebuilt, or shared without it."""
    folder = catalog.expanduser().resolve()
    return home() / kind / f"{folder.name}-{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"


def demo_folder() -> Path:
    return home() / "demo"


def read_manifest(folder: str | Path) -> Manifest:
    path = Path(folder).expanduser() / MANIFEST
    rebuild = f"`rechain build ITEMS --out {folder}`"
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format_version"] != FORMAT_VERSION:
            raise CatalogError(
                f"The catalog at {folder} has format version {stored['format_version']}, and this "
                f"Rechain reads version {FORMAT_VERSION}. Upgrade Rechain, or run {rebuild} again."
            )
        return Manifest.model_validate(stored)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise CatalogError(f"There is no catalog at {folder}. Make one with {rebuild}.") from error
    except OSError as error:
        raise CatalogError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise CatalogError(f"{path} is damaged. Run {rebuild} again.") from error


def edited_settings(folder: Path) -> Settings | None:
    """The folder's settings file, if its owner has ever changed it."""
    if not (folder / SETTINGS).is_file():
        return None
    settings = Settings.read(folder / SETTINGS)
    with suppress(CatalogError):
        manifest = read_manifest(folder)
        if settings == manifest.settings and not manifest.settings_edited:
            return None
    return settings


def was_edited(folder: Path) -> bool:
    try:
        return edited_settings(folder) is not None
    except InputError:
        return False


@contextmanager
def new_data_folder(folder: Path) -> Iterator[Path]:
    """An empty data folder to fill and `publish`. Unpublished ones are removed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_foreign(folder)
        with FileLock(folder / _LOCK, timeout=0):
            data = folder / f"data-{uuid.uuid4().hex[:12]}"
            data.mkdir()
            try:
                yield data
            finally:
                _remove_unused(folder, data)
    except Timeout as error:
        raise CatalogError(f"Another build is writing to {folder}. Let it finish.") from error
    except OSError as error:
        raise CatalogError(
            f"Cannot write the catalog to {folder}: {error.strerror or error}. Change --out."
        ) from error


def _checksum(path: Path) -> str:
    """Of its size and its two ends, so that a large catalog still opens at once."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(CHECKED_BYTES)
        file.seek(max(size - CHECKED_BYTES, len(start)))
        return f"{size}-{zlib.crc32(start + file.read()):08x}"


def check_files(data: Path, manifest: Manifest) -> None:
    """Raises `OSError` or `ValueError` if one is missing, cut or another catalog's."""
    for name, checksum in manifest.checksums.items():
        if _checksum(data / Path(name).name) != checksum:
            raise ValueError(f"{name} is not the file that was built")


def publish(data: Path, manifest: Manifest) -> None:
    manifest.checksums = {path.name: _checksum(path) for path in sorted(data.iterdir())}
    (data / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    (data / SETTINGS).write_text(manifest.settings.as_toml(), encoding="utf-8")
    for path in data.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    for name in (MANIFEST, SETTINGS):
        (data / name).replace(data.parent / name)


def _refuse_foreign(folder: Path) -> None:
    names = [path.name for path in folder.iterdir()]
    if any(_DATA.fullmatch(name) for name in names):
        return
    if any(name != SETTINGS and not name.startswith(".") for name in names):
        raise CatalogError(f"{folder} holds other files and no catalog. Choose an empty --out.")


def _remove_unused(folder: Path, new: Path) -> None:
    # Only a published build clears the others away: they may be a later release's.
    published = False
    with suppress(CatalogError):
        published = read_manifest(folder).data == new.name
    others = [path for path in folder.iterdir() if _DATA.fullmatch(path.name) and path != new]
    for path in others if published else [new]:
        shutil.rmtree(path, ignore_errors=True)
