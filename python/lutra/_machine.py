"""Running programs, in the clear and encrypted."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from ._call import MAX_STEPS, perform
from ._keys import Ciphertext, PublicKey, SecretKey, ServerKey
from ._program import Program, SealedProgram
from ._values import PathLike, Values, bind, results


def simulate(
    program: Program,
    values: Values = None,
    /,
    *,
    fold: bool = False,
    max_steps: int = MAX_STEPS,
    **named: Any,
) -> Any:
    """Runs in the clear, refuses what `run` would, and returns what `decrypt` would."""
    bound, many = bind(program.inputs, values, named)
    outcomes = perform(lambda call: call.simulate(program._core, bound, fold), max_steps=max_steps)
    return results(outcomes, many and not fold)


def cost(
    program: Program,
    values: Values | Ciphertext = None,
    /,
    *inputs: Ciphertext,
    fold: bool = False,
    threads: int | None = None,
    backend: str = "auto",
    optimise: bool = True,
    max_steps: int = MAX_STEPS,
    **named: Any,
) -> dict[str, Any]:
    """Predicts a run from its public inputs, with no keys, as `lutra cost --json` does.

    Ciphertexts, such as a stored result, are priced as they are, and any other secret inputs as fresh.
    """
    if isinstance(values, Ciphertext):
        inputs = (values, *inputs)
        values = None
    bound, _ = bind(program.inputs, values, named)
    report = perform(
        lambda call: call.cost(program._core, bound, [each._core for each in inputs], fold),
        threads=threads,
        backend=backend,
        optimise=optimise,
        max_steps=max_steps,
    )
    return dict(json.loads(report))


def run(
    program: Program | SealedProgram,
    key: ServerKey,
    /,
    *inputs: Ciphertext | Sequence[Ciphertext],
    public: Values = None,
    cycles: int | None = None,
    fold: bool = False,
    checkpoint: PathLike = "",
    progress: Callable[[float], object] | None = None,
    threads: int | None = None,
    backend: str = "auto",
    optimise: bool = True,
    max_steps: int = MAX_STEPS,
    **named: Any,
) -> Ciphertext:
    """Joins `inputs` and evaluates each record. `public` and other keywords give the public inputs.

    A sealed program needs `cycles`. `progress` is called on this thread with the fraction done; an exception
    from it stops the run, as Ctrl-C does.
    """
    if not isinstance(key, ServerKey):
        raise TypeError(f"run takes a ServerKey, not a {type(key).__name__}")
    if isinstance(program, SealedProgram) == (cycles is None):
        raise TypeError("cycles is for a sealed program, which needs it")
    plain = program if isinstance(program, Program) else program.interface
    sealed = program._core if isinstance(program, SealedProgram) else None
    joined = [each for given in inputs for each in ([given] if isinstance(given, Ciphertext) else given)]
    bound, many = bind(plain.inputs, public, named)
    cores = [each._core for each in joined]
    result, statistics = perform(
        lambda call: call.run(
            plain._core, sealed, cycles or 0, key._core, cores, bound, fold, os.fspath(checkpoint)
        ),
        threads=threads,
        backend=backend,
        optimise=optimise,
        max_steps=max_steps,
        progress=progress,
    )
    return Ciphertext(
        result, not fold and (many or any(each._many for each in joined)), json.loads(statistics)
    )


def seal(program: Program, key: SecretKey | PublicKey, *, size_class: str = "tiny") -> SealedProgram:
    """Encrypts the program itself, in the smallest class that it fits from `size_class` on."""
    return SealedProgram(perform(lambda call: call.seal(program._core, key._core, size_class)))


def cycles(program: Program, values: Values = None, /, **named: Any) -> int:
    """How many cycles the program needs for these inputs, once sealed."""
    bound, _ = bind(program.inputs, values, named)
    return perform(lambda call: call.count_cycles(program._core, bound))
