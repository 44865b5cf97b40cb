"""Turns a fitted model into a program.

program = lutra.models.convert(fitted, X_train)
inputs = keys.secret.encrypt(program, x=X_test)
keys.secret.decrypt(lutra.run(program, keys.server, inputs))   # [{"label": 1}, ...]
"""

try:
    from ._convert import ModelProgram, convert
    from ._model import ModelError
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"lutra.models needs {error.name}: pip install 'lutra[models]'", name=error.name
    ) from error

__all__ = ["ModelError", "ModelProgram", "convert"]
