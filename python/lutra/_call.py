"""Long calls into the library, which stay open to Ctrl-C."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from . import _core

Result = TypeVar("Result")
MAX_STEPS = 10_000_000
_PROGRESS_SECONDS = 0.1


def perform(
    work: Callable[[_core.Call], Result],
    *,
    threads: int | None = None,
    backend: str = "auto",
    optimise: bool = True,
    max_steps: int = MAX_STEPS,
    progress: Callable[[float], object] | None = None,
) -> Result:
    """Works on another thread, since Python handles signals only on its main one, between bytecodes."""
    call = _core.Call(threads or 0, backend, optimise, max_steps)
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, call)
            while wait([future], _PROGRESS_SECONDS).not_done:
                if progress:
                    progress(call.done())
        except BaseException:
            call.stop()
            raise
    print(call.take_printed().decode(errors="replace"), end="")
    for message in call.warnings():
        warnings.warn(message, stacklevel=3)
    result = future.result()
    if progress:
        progress(1.0)
    return result
