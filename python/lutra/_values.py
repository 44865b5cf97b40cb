"""Python's values on their way in and out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _core

PathLike = str | os.PathLike[str]
Values = Mapping[str, Any] | Iterable[Mapping[str, Any]] | PathLike | None
"""One record, many (a list or a NumPy structured array), or a JSON or CSV file."""
Outputs = dict[str, Any]


class Fault(_core.Error):
    """The program failed an `assert` or passed a `.bound` on `line`; at 0, a sealed one has not finished."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def _elements(name: str, value: Any) -> str | list[float]:
    if isinstance(value, str):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    try:
        return [float(element) for element in (value if isinstance(value, Iterable) else [value])]
    except (TypeError, ValueError, OverflowError):
        raise _core.InputError(f"{name}: expected a number or a flat sequence of numbers") from None


def _join(records: list[dict[str, Any]], named: Mapping[str, Any], fields: Sequence[_core.Field]) -> bool:
    """Adds values to each record. An array with a dimension more than its input has a row for each record."""
    dimensions = {field.name: int(field.is_array) for field in fields}
    columns = {name for name, value in named.items() if getattr(value, "ndim", 0) > dimensions.get(name, 1)}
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


def bind(
    fields: Sequence[_core.Field], values: Values, named: Mapping[str, Any]
) -> tuple[_core.Values, bool]:
    """Returns the values, and whether they were written as many records."""
    records: list[dict[str, Any]] = [{}]
    files = []
    many = False
    if isinstance(values, str | os.PathLike):
        files.append(os.fspath(values))
    elif isinstance(values, Mapping):
        many = _join(records, values, fields)
    elif values is not None:
        columns = getattr(getattr(values, "dtype", None), "names", None)
        records = [{name: row[name] for name in columns or row} for row in values]
        many = True
    many = _join(records, named, fields) or many
    entries = [[(name, _elements(name, value)) for name, value in record.items()] for record in records]
    return _core.Values(entries, files), many


def _outputs(outcome: _core.Outcome) -> Outputs | Fault:
    if outcome.fault:
        return Fault(outcome.fault.message, outcome.fault.line)
    outputs: Outputs = {}
    for value in outcome.outputs:
        elements = value.elements if value.field.type == "q8.8" else list(map(int, value.elements))
        outputs[value.field.name] = elements if value.field.is_array else elements[0]
    return outputs


def results(outcomes: Sequence[_core.Outcome], many: bool) -> Any:
    """One record's outputs, whose fault is raised; or a list, in which a fault stands for its record."""
    records = [_outputs(outcome) for outcome in outcomes]
    if many or len(records) != 1:
        return records
    if isinstance(records[0], Fault):
        raise records[0]
    return records[0]
