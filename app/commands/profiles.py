"""`rechain profile`."""

from pathlib import Path

from ...catalog import Catalog, read_manifest
from ...graphs import erase_profile, read_profile
from ..display import out, text, write_json
from ..state import opened_state


def show_user(folder: Path, state: str | None, user: str, as_json: bool) -> None:
    catalog = Catalog.open(folder)
    with opened_state(folder, state) as storage:
        profile = read_profile(storage.store, user)
    tastes = {"liked": profile.liked, "disliked": profile.disliked, "seen": profile.seen}
    wishes = [condition.label for condition in profile.conditions]
    if as_json:
        write_json(tastes | {"conditions": wishes})
        return
    for heading, ids in tastes.items():
        titles = {record["id"]: record["title"] for record in catalog.fetch(catalog.rows_of(ids))}
        named = "; ".join(titles.get(item) or item for item in ids)
        out.print(text(f"{heading.capitalize()}: ", "bold") + text(named or "nothing"))
    out.print(text("Lasting wishes: ", "bold") + text("; ".join(wishes) or "none"))


def erase_user(folder: Path, state: str | None, user: str) -> None:
    read_manifest(folder)
    with opened_state(folder, state) as storage:
        for thread in (threads := storage.threads_of(user)):
            with storage.locks.held(thread):
                storage.delete_thread(thread)
        erase_profile(storage.store, user)
        storage.scrub()
    out.print(text(f"Erased the profile of {user}, and their threads: {len(threads)}."))
