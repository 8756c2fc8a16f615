"""What a wheel holds, and what starting up costs."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from battlebayes import InputError
from battlebayes.support.extras import require

ROOT = Path(__file__).parents[1]
PACKAGES = ("battlebayes", "learning", "sensors")
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def test_every_file_of_the_packages_is_shipped():
    shipped = set()
    for marker in (path for top in PACKAGES for path in (ROOT / top).rglob("__init__.py")):
        for pattern in ("*.py", *SETUPTOOLS["package-data"]["*"]):
            shipped |= set(marker.parent.glob(pattern))
    present = {path for top in PACKAGES for path in (ROOT / top).rglob("[!.]*.*")}
    assert {path for path in present if "__pycache__" not in path.parts} == shipped


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, battlebayes.cli, learning.tag, learning.yolo, sensors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "numba", "numpy", "pandas", "scipy", "sklearn"} & set(loaded)


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(InputError, match=r'pip install "\.\[ros\]"'):
        require("no_such_library", "ros")
