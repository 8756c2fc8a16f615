"""The files that make up a bot, found by reading its code and never by running it.

Only code counts, so a bot may keep data beside itself. Installed libraries are not part of it.
"""

import ast
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".pm", ".lua", ".jl", ".R", ".php", ".sh")
COMPILED = (".class", ".jar", ".so", ".dylib", ".wasm")
CODE = (*SCRIPTS, *COMPILED, ".java")
PARENTS_SEARCHED = 3
_LOADS_BY_NAME = re.compile(r"\b(importlib|__import__|runpy|exec|subprocess|ctypes|sys\.path|addsitedir)\b")
_LOGIC = (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.Import, ast.ImportFrom)
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))


def is_installed(path: Path | str) -> bool:
    return "-packages" in str(path) or str(path).startswith(_LIBRARIES)


def source_files(names: Iterable[str], folder: Path) -> set[Path]:
    """The code that these files or modules name, from `folder`, and all that it goes on to load."""
    roots = [folder, *(Path(entry) for entry in sys.path if entry and not is_installed(entry))]
    unread = [file for name in names for file in _named(name, [folder])]
    found: set[Path] = set()
    while unread:
        if (file := unread.pop().resolve()) not in found:
            found.add(file)
            with suppress(OSError, SyntaxError, ValueError, RecursionError):  # Playing will show the error.
                unread += _loaded_by_python(file, roots) if file.suffix == ".py" else _mentioned(file, folder)
    return found


def _loaded_by_python(file: Path, roots: list[Path]) -> Iterator[Path]:
    """Imports inside functions count too. `roots` gains the folders that the file may add to `sys.path`."""
    nodes = _syntax(file)
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    found = []
    if _LOADS_BY_NAME.search(file.read_text(errors="replace")):
        words = [word for word in strings if re.fullmatch(r"[\w./ -]{1,200}", word)]
        near = [parent / word for parent in file.parents[:PARENTS_SEARCHED] for word in ["", *words]]
        roots += [folder for folder in near if folder.is_dir() and folder not in roots]
        found += [own for word in words for own in _named(word, roots)]
    for own in [*found, *_imported(file, nodes, roots)]:
        # A bot may save what it has learned as a module of plain values, under a name that it must spell out.
        if (
            own.suffix != ".py"
            or own.name not in strings
            or any(isinstance(at, _LOGIC) for at in _syntax(own))
        ):
            yield own


def _syntax(file: Path) -> list[ast.AST]:
    with warnings.catch_warnings(action="ignore"):
        return list(ast.walk(ast.parse(file.read_bytes())))


def _imported(file: Path, nodes: list[ast.AST], roots: list[Path]) -> Iterator[Path]:
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            for alias in node.names:
                name = f"{package}.{alias.name}".strip(".")
                if level:
                    yield from _module(name, file.parents[level - 1 : level])
                elif is_installed(file):  # A bot that is a package: follow it, but not its dependencies.
                    own = [parent.parent for parent in file.parents if parent.name == name.partition(".")[0]]
                    yield from _module(name, own)
                else:
                    yield from _module(name, roots)


def _mentioned(file: Path, folder: Path) -> Iterator[Path]:
    """In other languages: the code that a quoted name or a file name leads to, and Java's classes."""
    if file.suffix not in (*SCRIPTS, ".class", ".java"):
        return
    text = file.read_text(errors="replace")
    java = file.suffix in (".class", ".java")
    pattern = r"[A-Za-z][\w$/]*" if java else r"""(?<=["'])[\w./-]+(?=["'])|[\w.][\w./-]*\.\w+"""
    for name in set(re.findall(pattern, text)):
        for root in {file.parent, folder}:
            yield from _existing(root / f"{name}{end}" for end in ("", file.suffix, f"/index{file.suffix}"))


def _named(name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """A file, a Python module or a Java class."""
    for root in roots:
        yield from _existing([root / name, root / f"{name.replace('.', '/')}.class"])
        yield from _module(f"{name}.__main__", [root])


def _module(name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """The files of `a.b.c`, which are those of `a` and `a.b` too."""
    parts = name.split(".")
    if parts[0] != "battlebayes" and all(part.isidentifier() or part == "*" for part in parts):
        for root in roots:
            for stem in (root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)):
                endings = (".py", "/__init__.py", sysconfig.get_config_var("EXT_SUFFIX"))
                yield from _existing(Path(f"{stem}{ending}") for ending in endings)


def _existing(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        with suppress(OSError):  # Any word may come, however long.
            if path.suffix in CODE and path.is_file():
                yield path
