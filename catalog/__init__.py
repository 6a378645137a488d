"""A built catalog: its table, its names and values, and the folder that stores them."""

from .catalog import Catalog
from .conditions import ANY_TEXT, AllOf, Clause, Condition, where_sql
from .folder import FORMAT_VERSION, Manifest, read_manifest
from .names import NameIndex, spoken_title
from .schema import Column, Floats, Record, Report, Rows, Schema
from .settings import ColumnSettings, Settings

__all__ = [
    "ANY_TEXT",
    "FORMAT_VERSION",
    "AllOf",
    "Catalog",
    "Clause",
    "Column",
    "ColumnSettings",
    "Condition",
    "Floats",
    "Manifest",
    "NameIndex",
    "Record",
    "Report",
    "Rows",
    "Schema",
    "Settings",
    "read_manifest",
    "spoken_title",
    "where_sql",
]
