"""Every `sh`, `python` and `toml` example in the manual runs, in order, page by page."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from battlebayes.cli import main, make_app
from battlebayes.contests.loading import load_game

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("rules.toml").write_text(code)
            load_game("rules.toml")
        elif language == "sh":
            for line in code.splitlines():
                with pytest.raises(SystemExit) as stop:
                    main(shlex.split(line)[1:])
                assert not stop.value.code, line
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles], anchor


@pytest.mark.parametrize("notebook", sorted((ROOT / "docs").rglob("*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_in_an_empty_folder(notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells, names = json.loads(notebook.read_text())["cells"], {"__name__": "notebook"}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert len(names["run"].games) == names["run"].games_planned


def test_every_argument_and_option_has_help_for_the_page_of_commands():
    commands = typer.main.get_command(make_app()).commands
    assert [(name, own.name) for name in commands for own in commands[name].params if not own.help] == []
