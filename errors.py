"""Errors whose message names a cause and a fix, and can be shown to a user as it is."""


class RechainError(Exception):
    """Base of every error that Rechain raises on purpose."""


class InputError(RechainError):
    """A file, setting or request cannot be read, or can be read in two ways."""


class CatalogError(RechainError):
    """A catalog folder cannot be opened or written."""


class QueryError(RechainError):
    """SQL was refused, failed, or passed one of its limits."""


class ModelError(RechainError):
    """A model cannot be loaded or reached."""


class BusyError(RechainError):
    """There is no room for this turn now. It can be sent again."""
