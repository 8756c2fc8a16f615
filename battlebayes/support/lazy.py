"""Package names that load on first use, because numba, pandas and scikit-learn take seconds to import."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any


def lazy_names(package: str, names: Sequence[str], modules: Sequence[str]) -> Callable[[str], Any]:
    """A `__getattr__` for `package` that finds each of `names` in its `modules`. List the lightest first."""

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        loaded = (import_module(f"{package}.{module}") for module in modules)
        value = next(getattr(module, name) for module in loaded if hasattr(module, name))
        setattr(import_module(package), name, value)
        return value

    return find
