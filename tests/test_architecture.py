"""The shape of the source, beyond the layers that import-linter checks."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
    for package in ("battlebayes", "learning", "sensors")
    for path in (ROOT / package).rglob("*.py")
    if path.name != "__init__.py"
}


def imported_by(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{name.name}" for name in node.names))


def test_no_files_import_each_other():
    imports = {name: MODULES.keys() & imported_by(tree) for name, tree in MODULES.items()}
    assert len(list(TopologicalSorter(imports).static_order())) == len(MODULES)  # A circle raises.


def test_no_kernel_takes_a_long_list_of_arguments():
    compiled = {"kernel", "helper", "inlined", "monomorphic"}
    long = [
        f"{name}.{node.name}"
        for name, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and compiled & set(map(ast.unparse, node.decorator_list))
        and len(node.args.args) >= 8
    ]
    assert long == []
