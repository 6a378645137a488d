import pandasql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rechain.catalog import Clause, Condition
from rechain.errors import QueryError
from rechain.tools import Filter, run_steps
from samples import GENRES, STUDIOS, films


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1; SELECT 2",
        "DELETE FROM items",
        "COPY items TO '{path}'",
        "ATTACH '{path}'",
        "INSTALL httpfs",
        "SET memory_limit = '9GB'",
        "PRAGMA version",
        "SELECT * INTO other FROM items",
        "SELECT * FROM read_text('{path}')",
        "SELECT * FROM '{path}'",
        "SELECT * FROM stored.items",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM items WHERE id IN (FROM duckdb_tables)",
        "SELECT current_setting('memory_limit')",
        "SELECT title.repeat(9) FROM items",
        "SELECT title || title FROM items",
        "SELECT [title, title] FROM items",
        "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT * FROM r",
        "SELECT cost FROM items",
        "SELECT 'Made Up' AS title",
        "SELECT " + "(" * 5000,
    ],
)
def test_anything_but_a_query_on_items_is_refused(engine, tmp_path, sql):
    with pytest.raises(QueryError):
        engine.catalog.query(sql.format(path=tmp_path / "out.csv"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("sql", ["COPY items TO '{path}'", "SET threads = 1", "DROP VIEW items"])
def test_the_database_itself_refuses_too(engine, tmp_path, sql):
    with pytest.raises(QueryError):
        engine.catalog.database.tuples(sql.format(path=tmp_path / "out.csv"))


def test_a_query_is_limited_in_time_and_rows(engine):
    assert len(engine.catalog.query("SELECT * FROM items")) == 50
    joined = ", ".join(f"items {name}" for name in "abcdef")
    total = " + ".join(f"{name}.price" for name in "abcdef")
    with pytest.raises(QueryError, match="limit"):
        engine.catalog.query(f"SELECT max({total}) FROM {joined}")


@pytest.mark.parametrize(
    "where",
    [
        "genres LIKE '%Musical%'",
        "genres = 'Musical'",
        "'Musical' IN genres",
        "list_contains(genres, 'Musical')",
        "filmId = '007' -- a comment",
        "price < (SELECT price FROM items WHERE id = '006') AND year = 1995 AND title ILIKE 'ig%'",
    ],
)
def test_conditions_as_people_write_them(engine, where):
    assert engine.catalog.ids[run_steps(engine, [Filter(where=where)]).rows].tolist() == ["007"]


def test_a_value_stays_data(engine):
    value = "x') OR true OR ('"
    clauses = (
        Clause(column="studio", op="is", value=value),
        Clause(column="title", op="mentions", value=value),
    )
    bus = run_steps(engine, [Filter(conditions=[Condition(label="", any_of=clauses)])])
    assert (len(bus.rows), bus.error) == (0, None)


COMPARISONS = st.sampled_from(["<", "<=", "=", ">=", ">"])
CLAUSES = st.one_of(
    st.builds(Clause, column=st.just("price"), op=COMPARISONS, value=st.integers(0, 20)),
    st.builds(Clause, column=st.just("year"), op=COMPARISONS, value=st.integers(1965, 2020)),
    st.builds(Clause, column=st.just("genres"), op=st.just("is"), value=st.sampled_from(GENRES)),
    st.builds(Clause, column=st.just("studio"), op=st.just("is"), value=st.sampled_from(STUDIOS)),
)
CONDITIONS = st.builds(
    Condition,
    label=st.just(""),
    any_of=st.lists(CLAUSES, min_size=1, max_size=3),
    negated=st.booleans(),
)


def in_sqlite(clause):
    if clause.column == "genres":
        return f"genres LIKE '%{clause.value}%'"
    return f"{clause.column} {clause.op} {clause.value!r}"


@given(st.lists(CONDITIONS, min_size=1, max_size=3))
@settings(max_examples=60, deadline=None, derandomize=True)
def test_filters_agree_with_pandasql(engine, conditions):
    frame = films().assign(year=lambda frame: frame.title.str[-5:-1].astype(int))
    tests = [
        f"({' OR '.join(map(in_sqlite, c.any_of))}) IS {'NOT' * c.negated} 1" for c in conditions
    ]
    expected = pandasql.sqldf(f"SELECT filmId FROM t WHERE {' AND '.join(tests)}", {"t": frame})
    bus = run_steps(engine, [Filter(conditions=[condition]) for condition in conditions])
    assert engine.catalog.ids[bus.rows].tolist() == expected.filmId.tolist()
