"""Python's values on their way in and out."""

import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from . import _core
from ._frames import is_frame, rows_of

PathLike = str | os.PathLike[str]
Values = Mapping[str, Any] | Iterable[Mapping[str, Any]] | PathLike | None
"""One record, many (a list, a NumPy structured array or a pandas frame), or a JSON or CSV file."""
Outputs = dict[str, Any]
_Entry = tuple[str, str | list[Any]]
_Fields = Mapping[str, _core.Field]


class Fault(_core.Error):
    """The program failed an `assert` or passed a `.bound` on `line`; at 0, a sealed one has not finished."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def _element(name: str, value: Any) -> Any:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Decimal):
        return None if value.is_nan() else str(value)
    if hasattr(value, "dtype"):
        return _element(name, value.item() if value.dtype.itemsize <= 8 else str(value))
    try:
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    except (TypeError, ValueError, OverflowError):
        raise _core.InputError(f"{name}: expected a number or text, not a {type(value).__name__}") from None


def _is_nested(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _has_shape(shape: Sequence[int], field: _core.Field) -> bool:
    """Whether an array of that shape holds the whole field, in its own shape or flat."""
    return [size for size in shape if size != 1] in (
        [size for size in field.shape if size != 1],
        [field.length],
    )


def _entries(name: str, value: Any, fields: _Fields, depth: int = 0) -> Iterator[_Entry]:
    """What is nested is named by its path, as in `orders[2].price`."""
    field = fields.get(name)
    dtype = getattr(value, "dtype", None)
    if getattr(dtype, "names", None):
        value = {member: value[member] for member in value.dtype.names} if value.ndim == 0 else list(value)
    elif (
        field and getattr(dtype, "kind", "O") in "biuf" and value.ndim > 1 and _has_shape(value.shape, field)
    ):
        value = value.ravel().tolist()
    elif hasattr(value, "tolist"):
        value = value.tolist()

    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _entries(f"{name}.{member}", inner, fields)
    elif not _is_nested(value):
        yield name, [_element(name, value)]
    else:
        whole = fields.get(name.partition("[")[0]) if name.endswith("]") else None
        if depth > 0 and whole and depth >= len(whole.shape):
            raise _core.InputError(f"{name}: expected a value, not a nested sequence")
        items = list(value)
        if set(map(type, items)) <= {int, float, bool, str}:
            yield name, items
        elif not any(map(_is_nested, items)):
            yield name, [_element(name, item) for item in items]
        else:
            for index, item in enumerate(items):
                yield from _entries(f"{name}[{index}]", item, fields, depth + 1)


def _record(values: Iterable[tuple[str, Any]], fields: _Fields) -> list[_Entry]:
    return [entry for name, value in values for entry in _entries(name, value, fields)]


def _has_records(name: str, value: Any, fields: _Fields) -> bool:
    """An array with a dimension more than its input has a row for each record."""
    rank, field = getattr(value, "ndim", 0), fields.get(name)
    if rank == 0 or field is None:
        return rank > 1
    if field.type == "char" and value.dtype.kind in "OSTU":
        return rank > max(len(field.shape) - 1, 0)
    is_flattened = (
        rank > 1 and math.prod(value.shape[1:]) == field.length and list(value.shape) != field.shape
    )
    return rank > len(field.shape) or is_flattened


def _join(records: list[dict[str, Any]], named: Mapping[str, Any], fields: _Fields) -> bool:
    """Adds values to each record, and says whether any came as many records."""
    named = {name: value.to_numpy() if hasattr(value, "iloc") else value for name, value in named.items()}
    columns = {name for name, value in named.items() if _has_records(name, value, fields)}
    for name in columns:
        if len(records) == 1:
            records[:] = [dict(records[0]) for _ in named[name]]
        if len(records) != len(named[name]):
            raise _core.InputError(
                f"{name}: has {len(named[name])} records, where others have {len(records)}"
            )
    for index, record in enumerate(records):
        for name, value in named.items():
            if name in record:
                raise _core.InputError(f"{name}: is given twice")
            record[name] = value[index] if name in columns else value
    return bool(columns)


def _add_table(bound: _core.Values, table: Any, fields: _Fields, by_columns: bool) -> None:
    if isinstance(table, str | os.PathLike):
        bound.add_file(os.fspath(table), by_columns)
    else:
        rows = rows_of(table) if hasattr(table, "iloc") else (row.items() for row in table)
        bound.add_rows([_record(row, fields) for row in rows], by_columns)


def _has_headings(value: Any, field: _core.Field | None) -> bool:
    """Whether it is a frame, or a row of one, whose names can be matched to the field's."""
    if not (field and field.headings and hasattr(value, "iloc")):
        return False
    return any(isinstance(name, str) for name in value.axes[-1])


def bind(
    inputs: Sequence[_core.Field], values: Values, keywords: Mapping[str, Any]
) -> tuple[_core.Values, bool]:
    """Returns the values, and whether they were written as many records."""
    fields = {field.name: field for field in inputs}
    taken = {name.partition(".")[0] for name in fields}
    named = dict(keywords)

    def option(name: str) -> Any:
        return None if name in taken else named.pop(name, None)

    bound = _core.Values()
    missing = _record((option("missing") or {}).items(), fields)
    bound.set_table_options(missing, bool(option("skip_bad_rows")), option("decimal") or "")
    by_columns = option("columns")
    tables = []
    records: list[dict[str, Any]] = [{}]
    many = False
    if isinstance(values, str | os.PathLike) or hasattr(values, "iloc"):
        tables.append(values)
    elif isinstance(values, Mapping):
        if twice := named.keys() & values.keys():
            raise _core.InputError(f"{min(twice)}: is given twice")
        named = {**values, **named}
    elif values is not None:
        names = getattr(getattr(values, "dtype", None), "names", None)
        records = [{name: row[name] for name in names or row} for row in values]
        many = True
    tables += [named.pop(name) for name in list(named) if _has_headings(named[name], fields.get(name))]
    many = _join(records, named, fields) or many or any(map(is_frame, tables))

    if records != [{}] or (not tables and by_columns is None):
        bound.add_records([_record(record.items(), fields) for record in records])
    for table in tables:
        _add_table(bound, table, fields, False)
    if by_columns is not None:
        _add_table(bound, by_columns, fields, True)
    return bound, many


def _outputs(outcome: _core.Outcome) -> Outputs | Fault:
    return Fault(outcome.fault.message, outcome.fault.line) if outcome.fault else outcome.outputs()


def results(outcomes: Sequence[_core.Outcome], many: bool) -> Any:
    """One record's outputs, whose fault is raised; or a list, in which a fault stands for its record."""
    records = [_outputs(outcome) for outcome in outcomes]
    if many or len(records) != 1:
        return records
    if isinstance(records[0], Fault):
        raise records[0]
    return records[0]
