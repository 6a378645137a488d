"""Errors whose message names a cause and a fix, and can be shown to a user as it is."""


class RechainError(RuntimeError):
    """Base of every error that Rechain raises on purpose. Studio shows a `RuntimeError`'s text."""


class InputError(RechainError):
    """A file, setting or request cannot be read, or can be read in two ways."""


class CatalogError(RechainError):
    """A catalog folder cannot be opened or written."""


class QueryError(RechainError):
    """SQL was refused, failed, or passed one of its limits."""


class ModelError(RechainError):
    """A model cannot be loaded or reached."""


class DeclinedError(ModelError):
    """An LLM refused a message, or its provider's content filter did."""


class LateError(ModelError):
    """A served turn passed its deadline while it waited for an LLM."""


class AbandonedError(RechainError):
    """The client of a served turn has left."""


class BusyError(RechainError):
    """There is no room for this turn now. It can be sent again."""
