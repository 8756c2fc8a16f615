"""Optional libraries."""

from importlib import import_module
from types import ModuleType

from battlebayes.support.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the package's extras, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the extra {extra!r}; "
            f'in a checkout of battlebayes, run: pip install ".[{extra}]"'
        ) from None
