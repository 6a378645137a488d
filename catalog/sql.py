"""Admits SQL that is one read-only query over `items`, and nothing else.

The check lists what is allowed. Nothing on the list can read a file or a setting, or make a
value grow, which DuckDB's memory limit would not count. What runs is the checked tree, printed.
"""

import logging

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..errors import QueryError
from .schema import Schema
from .words import sql_name

LONGEST_QUERY = 20_000

_ALLOWED = frozenset(
    """
    Select From Join Where Group Having Order Ordered Limit Offset Distinct Subquery Union
    Intersect Except Table TableAlias Alias Column Identifier Star Literal Boolean Null Paren Tuple
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Like ILike Escape Exists
    Any All Case If Coalesce Nullif Filter Add Sub Mul Div IntDiv Mod Neg Abs Round Floor Ceil Ln
    Sqrt Least Greatest Count CountIf Sum Avg Min Max Median ArgMin ArgMax Lower Upper Length Trim
    Substring Left Right StartsWith EndsWith Contains StrPosition RegexpLike RegexpFullMatch
    Cast TryCast DataType DataTypeParam Year Month Day Extract Var Interval CurrentDate
    Array ArrayContains ArrayContainsAll ArrayOverlaps ArraySize Bracket Explode Unnest
    """.split()
)
_ALLOWED_FUNCTIONS = frozenset({"list_has_any", "list_has_all", "list_has", "len"})

# sqlglot warns on stderr of each statement that it cannot parse; they are refused anyway.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def checked_query(sql: str, schema: Schema, items: str | None = None) -> str:
    """`items` is a trusted query that takes the table's place."""
    tree = _checked(sql, schema)
    if not isinstance(tree, exp.Query):
        raise QueryError("Only a SELECT query can run.")
    if any(isinstance(selected.unalias(), exp.Literal) for selected in tree.selects):
        raise QueryError(
            "Select columns of items, not constants: an answer comes from the catalog."
        )
    return _written(tree, items)


def checked_condition(sql: str, schema: Schema, items: str | None = None) -> str:
    tree = _checked(sql, schema)
    if isinstance(tree, exp.Query | exp.Alias):
        raise QueryError("Give the condition alone, as in: price < 10")
    return _written(tree, items)


def _written(tree: exp.Expr, items: str | None) -> str:
    for table in list(tree.find_all(exp.Table)) if items else []:
        inner = sqlglot.parse_one(items or "", read="duckdb")
        table.replace(exp.Subquery(this=inner, alias=table.args.get("alias") or "items"))
    return tree.sql("duckdb", copy=False, comments=False)


def _checked(sql: str, schema: Schema) -> exp.Expr:
    if len(sql) > LONGEST_QUERY:
        raise QueryError(f"The SQL is longer than the limit of {LONGEST_QUERY:,} characters.")
    try:
        statements = [tree for tree in sqlglot.parse(sql, read="duckdb") if tree]
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"The SQL is not valid: {str(error).splitlines()[0]}") from error
    if len(statements) != 1:
        raise QueryError("Give exactly one SQL statement.")
    for node in statements[0].walk():
        _check_node(node)
    return statements[0].transform(lambda node: _as_meant(node, schema), copy=False)


def _check_node(node: exp.Expr) -> None:
    if isinstance(node, exp.Anonymous):
        if node.name.lower() not in _ALLOWED_FUNCTIONS:
            raise QueryError(f"The SQL function {node.name} is not allowed.")
    elif type(node).__name__ not in _ALLOWED:
        raise QueryError(f"{node.key.upper()} is not allowed: only a plain SELECT on items runs.")
    elif isinstance(node, exp.Table) and (node.name.lower() != "items" or node.db):
        raise QueryError("The only table is items.")
    elif isinstance(node, exp.Array | exp.Tuple):
        if not all(isinstance(part, exp.Literal) for part in node.expressions):
            raise QueryError("A list in SQL can hold constants only.")
    elif isinstance(node, exp.DataType) and node.is_type(*exp.DataType.NESTED_TYPES, "blob"):
        raise QueryError("SQL can cast to a number, a date or text only.")


def _as_meant(node: exp.Expr, schema: Schema) -> exp.Expr:
    """Let the owner's id and title headers name their columns, and compare lists as text."""
    if isinstance(node, exp.Column) and node.name.lower() not in schema.by_name:
        own = {sql_name(schema.id): "id", sql_name(schema.title): "title"}.get(sql_name(node.name))
        if own and node.name.lower() not in ("id", "title"):
            node.set("this", exp.to_identifier(own))
    if isinstance(node, exp.Like | exp.ILike | exp.Lower) and _is_list(node.this, schema):
        node.set(
            "this", exp.Anonymous(this="array_to_string", expressions=[node.this, exp.convert("|")])
        )
    if isinstance(node, exp.EQ | exp.NEQ) and _is_list(node.this, schema) and node.right.is_string:
        held = exp.ArrayContains(this=node.this, expression=node.right)
        return held if isinstance(node, exp.EQ) else exp.Not(this=held)
    return node


def _is_list(node: exp.Expr, schema: Schema) -> bool:
    column = schema.by_name.get(node.name.lower()) if isinstance(node, exp.Column) else None
    return column is not None and column.kind == "list"
