"""Lists of ids as one parameter, and statements that skip SQLAlchemy's work for each execution."""

from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _compile(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, ids = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each('[' || {ids} || ']'))"
    # A subquery hides the ids from the planner, which then keeps one plan instead of making one each time.
    return f"{column} = ANY((SELECT string_to_array({ids}, ',')::bigint[])::bigint[])"


def among(column: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    """Whether a column is among the parameter `ids`, which `listed` makes. There may be any number."""
    return _Among(column, sa.bindparam("ids", type_=sa.Text))


def listed(ids: Iterable[int]) -> dict[str, str]:
    return {"ids": ",".join(map(str, ids))}


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    order: Sequence[str] | None  # of the parameters, if the driver takes them by position
    readers: list[Any]  # for each column, a function from the driver's value, or None


class Prepared:
    """A query that is made often. It is compiled once and given straight to the driver."""

    def __init__(self, query: sa.Select[*tuple[Any, ...]]) -> None:
        self._query, self._compiled = query, dict[str, _Compiled]()
        self._row: Any = namedtuple("Row", query.selected_columns.keys(), rename=True)  # type: ignore[misc]

    def _compile(self, dialect: sa.Dialect, values: dict[str, Any]) -> _Compiled:
        found = self._query.compile(dialect=dialect).construct_expanded_state(values)
        kinds = (column.type.dialect_impl(dialect) for column in self._query.selected_columns)
        readers = [kind.result_processor(dialect, None) for kind in kinds]
        constants = {name: value for name, value in found.parameters.items() if name not in values}
        self._compiled[dialect.name] = _Compiled(found.statement, constants, found.positiontup, readers)
        return self._compiled[dialect.name]

    def rows(self, connection: sa.Connection, values: dict[str, Any]) -> list[Any]:
        """Named tuples. `values` must be of types that the driver takes."""
        dialect = connection.dialect
        sql, constants, order, readers = self._compiled.get(dialect.name) or self._compile(dialect, values)
        driver: Any = connection.connection.dbapi_connection
        given = constants | values
        try:
            if order is None:
                found = driver.execute(sql, given, binary=True).fetchall()  # as text, bytes would be hexadecimal
            else:
                found = driver.execute(sql, [given[name] for name in order]).fetchall()
        except dialect.loaded_dbapi.Error as error:  # never tried again: it may have ended a transaction
            if dialect.is_disconnect(error, driver, None):
                connection.exec_driver_sql("SELECT 1")  # this fails too, and so SQLAlchemy drops its lost connections
            raise sa.exc.DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error, dialect=dialect) from error
        if any(readers):
            found = [
                [read(value) if read else value for read, value in zip(readers, row, strict=True)] for row in found
            ]
        return list(map(self._row._make, found))
