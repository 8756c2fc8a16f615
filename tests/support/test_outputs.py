import errno
import gzip
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from battlebayes import InputError
from battlebayes.support.files import CutShort, read_lines, replacing, write_text

ROOT = Path(__file__).parents[2]
VAULT = ROOT / "data/yolo/vault.jsonl.gz"
MOVES = "cell,result\nA1,miss\n"


@pytest.mark.parametrize(
    "line", ["belief --csv mine.csv", "belief mine.csv --csv mine.csv", "fit --out mine.csv {layouts}"]
)
def test_a_file_of_another_kind_is_replaced_only_by_force(command, write, line):
    mine = write(MOVES, "mine.csv")
    assert "--force" in command(line)
    assert mine.read_text() == MOVES
    assert "Wrote mine.csv" in command(f"{line} --force")


@pytest.mark.parametrize(
    "line",
    [
        "fit {layouts} --out prior.json --csv prior.csv",
        "belief {moves} --csv belief.xlsx --plot belief.png",
        *(f"belief {{moves}} --plot belief.{ending}" for ending in ("svg", "pdf", "JPG")),
    ],
)
def test_running_a_command_twice_works(command, line):
    assert command(line) == command(line)
    assert Path(line.split()[-1]).exists()


def test_a_run_that_is_about_to_start_keeps_its_files_too(command):
    assert "part of a run" in command("tournament --out new --csv new/report.html")


def test_a_photograph_or_the_picture_of_another_command_is_kept(command):
    Image.new("RGB", (2, 2)).save("holiday.png")
    command("fit {layouts} --out p.json --plot prior.png")
    for picture in ("holiday.png", "prior.png"):
        assert "not a picture that this command drew" in command(f"belief --plot {picture}")


@pytest.mark.parametrize(
    "line",
    [
        "belief {moves}",
        "review {moves}",
        "solo --player hunt --games 2 --jobs 1",
        "solo --player hunt,random --games 2 --jobs 1 --rules salvo",
        "compare hunt random --games 2 --jobs 1",
        f"check {ROOT}/examples/hunter.py:Hunter --games 1",
        "tournament --players class.csv --games 2 --jobs 1",
        f"knowledge {VAULT} --levels 0",
        f"knowledge {VAULT} --levels 0 --predict {VAULT} --predict-levels 1",
    ],
    ids=lambda line: line.split()[0],
)
def test_a_table_is_replaced_until_the_user_adds_a_column(command, write, line):
    write('name,bot,"group [a, b]",wins\nA,hunt,1,3\nB,random,2,0\n', "class.csv")
    for _ in range(2):
        assert "Wrote out.csv" in command(f"{line} --csv out.csv")
    pd.read_csv("out.csv").assign(grade="A").to_csv("out.csv", index=False)
    assert "its column 'grade' would be lost" in command(f"{line} --csv out.csv")


def test_standings_with_the_columns_of_a_players_table_are_written_again_from_the_run(command, write):
    write("name,bot,group\nA,hunt,1\nB,random,2\n", "class.csv")
    for line in ("tournament --players class.csv --games 2 --jobs 1", "report runs/1", "tournament --resume"):
        assert "Wrote out.csv" in command(f"{line} --csv out.csv")


def test_a_write_keeps_permissions_and_a_full_disk_keeps_the_file(write):
    path = write("old")
    path.chmod(0o600)
    write_text(path, "new")
    with pytest.raises(OSError, match=path.name), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(path.parent.iterdir()) == [path]


def test_a_cut_archive_gives_its_lines_and_then_says_so(write):
    lines = read_lines(write(gzip.compress(b"one\ntwo\n")[:-4], "cut.log.GZ"), log=True)
    assert [next(lines), next(lines)] == ["one\n", "two\n"]
    with pytest.raises(CutShort, match="after line 2"):
        next(lines)
    with pytest.raises(InputError, match="line 1: not UTF-8"):
        next(read_lines(write(MOVES.encode("utf-16"))))


def test_a_damaged_cache_of_kernels_stops_nothing(write):
    script = write(
        "from battlebayes.support.compiled import kernel\nprint(kernel(lambda x: x + 1)(1))", "k.py"
    )

    def run():
        plain = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        return subprocess.check_output([sys.executable, script], text=True, env=plain)

    assert run() == "2\n"
    (index,), (code,) = script.parent.rglob("*.nbi"), script.parent.rglob("*.nbc")
    index.write_bytes(b"")
    code.unlink()
    code.mkdir()
    assert run() == "2\n"


def test_a_run_does_not_go_on_over_standings_to_which_the_user_added(command):
    command("tournament --players hunt,random --games 2 --jobs 1")
    standings = Path("runs/1/standings.csv")
    pd.read_csv(standings).assign(Grade="A").to_csv(standings, index=False)
    for option in ("--resume", "--extend --games 4 --jobs 1"):
        assert "its column 'Grade' would be lost" in command(f"tournament {option}")
    standings.rename("grades.csv")
    assert "The run is in" in command("tournament --extend --games 4 --jobs 1")
