"""Shoppers' profiles in a LangGraph store."""

from langgraph.store.base import BaseStore, PutOp

from ..catalog import Schema
from ..planners.migration import upgraded_profile
from ..planners.task import Profile, Request, SearchState

# The user is the key, since a namespace cannot hold the dots of an e-mail address.
NAMESPACE = ("rechain", "profiles")


def read_profile(store: BaseStore, user: str) -> Profile:
    stored = store.get(NAMESPACE, user)
    return Profile.model_validate(upgraded_profile(stored.value)) if stored else Profile()


def erase_profile(store: BaseStore, user: str) -> None:
    store.delete(NAMESPACE, user)


def profile_writes(
    store: BaseStore, user: str, request: Request, schema: Schema, thread: SearchState
) -> list[PutOp]:
    before = read_profile(store, user)
    after = before.after(request, schema, thread)
    return [PutOp(NAMESPACE, user, after.model_dump(mode="json"), index=False)] * (after != before)
