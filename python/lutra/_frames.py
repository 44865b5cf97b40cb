"""pandas frames, known by their methods so that pandas need not be installed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from . import _core


def is_frame(value: Any) -> bool:
    return hasattr(value, "iloc") and value.ndim == 2


def rows_of(table: Any) -> Iterator[Iterable[tuple[str, Any]]]:
    """The cells of a frame, or of one row of one, under their headings. Each gap is `None`."""
    frame = table if is_frame(table) else table.to_frame().T
    headings = [str(name) for name in frame.columns]
    # A column at a time, since a row of integers and floats would be all floats.
    columns = [
        [None if is_gap else cell for cell, is_gap in zip(column.tolist(), column.isna(), strict=True)]
        for _, column in frame.items()
    ]
    return (zip(headings, cells, strict=True) for cells in zip(*columns, strict=True))


def frame_beside(frame: Any, records: Sequence[Any], skipped: Sequence[int]) -> Any:
    """The rows that have a record, with its outputs; those of a fault are gaps."""
    if len(frame) != len(records) + len(skipped):
        rows = len(records) + len(skipped)
        raise _core.InputError(f"the frame has {len(frame)} rows, but the result comes from {rows}")
    joined = frame.iloc[sorted(set(range(len(frame))) - set(skipped))].copy()
    good = [record for record in records if isinstance(record, dict)]
    for name in good[0] if good else ():
        cells = [record[name] if isinstance(record, dict) else None for record in records]
        # Beside a gap, pandas would make floats of 64-bit integers.
        column = type(frame)(
            {name: cells}, index=joined.index, dtype=None if len(good) == len(cells) else object
        )
        joined.insert(len(joined.columns), name, column[name], allow_duplicates=True)
    return joined
