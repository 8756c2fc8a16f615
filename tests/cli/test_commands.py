import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
MOVES, LAYOUTS = ROOT / "data" / "moves.csv", ROOT / "data" / "layouts.csv"


def test_from_a_tournament_to_a_heat_map(command):
    assert "95% interval" in command(
        "tournament --players hunt+edges,density --games 20 --jobs 1 --csv table.csv"
    )
    assert pd.read_csv("table.csv").columns[:3].tolist() == ["player", "games", "wins"]
    fitted = command("fit runs/1 --player hunt+edges --out prior.json --plot prior.png")
    assert "rim" in fitted
    assert "Held-out gain over uniform" in fitted
    assert "Likeliest cells: " in command("belief --prior prior.json --csv cells.csv --plot belief.png")
    cells = pd.read_csv("cells.csv", index_col="cell")
    assert cells.columns.tolist() == ["row", "col", "probability"]
    assert cells.probability["A5"] > 10 * cells.probability["E5"]
    assert Path("belief.png").read_bytes().startswith(b"\x89PNG")


def test_solo_on_a_layouts_file(command):
    assert "shots a game" in command(
        "solo --player greedy --layouts {layouts} --prior human --jobs 1 --csv shots.csv"
    )
    assert pd.read_csv("shots.csv").game.tolist() == list(range(1, pd.read_csv(LAYOUTS).game.nunique() + 1))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tournament --players hunt,sniper", "unknown shooter 'sniper'"),
        ("tournament --players hunt", "from 2 to"),
        ("tournament --rules chess", "the presets are"),
        ("tournament --out run --csv run/games.jsonl", "would be overwritten"),
        ("solo --player hunt --prior human", "cannot use a prior"),
        ("solo --player hunt --games 3 --layouts {layouts}", "not both"),
        ("solo --player hunt+edges", "a shooter alone"),
        ("belief missing.csv", "missing.csv: No such file"),
        ("belief {moves} --csv {moves}", "would be overwritten"),
        ("belief --plot map.doc", "unknown kind of picture"),
        ("belief --rules russian --prior human", "other rules"),
        ("belief --prior {moves}", "not a valid prior file"),
        ("fit {layouts} --player nobody --out prior.json", "no file has a player column"),
        ("fit . --out prior.json", "holds no games"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(command, line, message):
    printed = command(line)
    assert printed.startswith("Error: ")
    assert message in printed
    assert not list(Path().iterdir())


def test_tournament_py_is_the_tournament_command(tmp_path):
    arguments = [
        sys.executable,
        ROOT / "tournament.py",
        "--players",
        "random,hunt",
        "--games",
        "2",
        "--jobs",
        "1",
    ]
    assert (
        "runs/1" in subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    )


def test_help_loads_no_heavy_library():
    code = (
        "import sys, battlebayes.cli; print(*{'numba', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


def test_no_output_replaces_a_file_of_a_run(command):
    command("tournament --players hunt,random --games 2 --jobs 1")
    saved = {path: path.read_bytes() for path in Path("runs/1").glob("[!.]*")}
    for path in saved:
        assert "part of a run" in command(f"solo --player hunt --games 1 --csv {path}")
    assert saved == {path: path.read_bytes() for path in saved}


def test_ctrl_c_inside_a_kernel_says_where_the_games_are(command, monkeypatch):
    def interrupted(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("battlebayes.contests.games.Battleship.play", interrupted)
    assert "Interrupted. The finished games are in runs/1." in command(
        "tournament --players hunt,random --jobs 1", status=130
    )


def test_solo_keeps_the_names_of_the_games(command):
    Path("named.csv").write_text(LAYOUTS.read_text().replace("\n1,", "\nfinal,"))
    command("solo --player hunt --layouts named.csv --jobs 1 --csv shots.csv")
    assert pd.read_csv("shots.csv").game.tolist()[:2] == ["final", "2"]
