"""Lists, pandas, NumPy, Polars and Arrow as plain Python values, without importing any of them."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]
Column: TypeAlias = Iterable[Any]
"""A list, or a column of pandas, NumPy, Polars or Arrow."""
Table: TypeAlias = Any
"""A file's path, a DataFrame, an Arrow table, a list of dicts, or a dict of columns."""


def values(column: Column) -> list[Any]:
    if isinstance(column, str | bytes | Mapping | os.PathLike) or hasattr(column, "columns"):
        raise TypeError(f"give a list or one column, not a {type(column).__name__}")
    for conversion in ("to_pylist", "tolist", "to_list"):
        if hasattr(column, conversion):
            return list(getattr(column, conversion)())
    return list(column)


def is_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def present(items: list[Any], kinds: tuple[type, ...] = (str,)) -> list[Any]:
    """The items that are not null."""
    kept = [item for item in items if isinstance(item, kinds)]
    if len(kept) < len(items):
        for place, item in enumerate(items):
            if not isinstance(item, kinds) and not is_null(item):
                raise TypeError(f"item {place} is a {type(item).__name__}, not a string or a null")
    return kept


def with_nulls(items: list[Any], results: list[Any]) -> list[Any]:
    """The results of the `present` items, with None in the place of each other."""
    if len(results) == len(items):
        return results
    unused = iter(results)
    return [None if is_null(item) else next(unused) for item in items]


def batches(items: list[str], characters: int) -> Iterator[list[str]]:
    start, size = 0, 0
    for end, item in enumerate(items, 1):
        size += len(item) + 8
        if size >= characters or end == len(items):
            yield items[start:end]
            start, size = end, 0


def rows(table: Table) -> list[Any]:
    if hasattr(table, "to_pylist"):
        return list(table.to_pylist())
    if hasattr(table, "columns"):
        table = {name: table[name] for name in table.columns}
    if isinstance(table, Mapping):
        return [dict(zip(table, row, strict=True)) for row in zip(*map(values, table.values()), strict=True)]
    return values(table)


def plain(value: Any) -> Any:
    """What JSON takes in place of a NumPy value, a path or a date."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def json_lines(table: Table) -> bytes:
    def whole(cell: Any) -> Any:
        # One null turns a pandas column of integers into floats.
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

    def filled(row: Any) -> Any:
        if not isinstance(row, Mapping):
            return row
        return {key: whole(cell) for key, cell in row.items() if not is_null(cell)}

    lines = (json.dumps(filled(row), default=plain, ensure_ascii=False) + "\n" for row in rows(table))
    return "".join(lines).encode(errors="replace")


def existing(path: FilePath) -> str:
    """Raises the usual OSError. The path is never taken for standard input."""
    os.stat(path)
    return os.path.join(".", path) if os.fspath(path) == "-" else os.fspath(path)


def as_file(table: Table, spare: Path) -> str:
    """A table's own file, or `spare` with its rows written to it."""
    if isinstance(table, str | os.PathLike):
        return existing(table)
    spare.parent.mkdir(exist_ok=True)
    spare.write_bytes(json_lines(table))
    return str(spare)
