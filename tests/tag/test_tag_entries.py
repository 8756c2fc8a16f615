import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from battlebayes import InputError, load_run, run_tournament
from learning.tag import OpponentModel, Rules, play, play_games
from learning.tag.recordings import fitting
from learning.tag.recordings.packing import innings, pack
from learning.tag.tournament import Tag

SMALL = 'game = "tag"\nit = 2\nfree = 3\nlimit = 40'
TEAMS = """
import numpy as np
from learning import tag

class Hounds(tag.Team):
    styles = tag.Style(wall=2), tag.Style(rescue=2)

    def headings(self, view):
        print("chatter")
        ways = view.calls[-1, -1, :2] - view.own[:, :2] + view.walls[2:] / 100
        ways[1] = np.nan if view.tick % 2 else 0
        return ways

class Statues:
    def headings(self, view):
        return np.zeros((len(view.own), 2))

class Short(tag.Team):
    def headings(self, view):
        return [(1, 0)]
"""


def test_an_outside_team_plays_as_it_would_in_process(write):
    names = {}
    exec(TEAMS, names)
    rules = Rules(it=2, free=3, limit=25, blur=0.1, it_speed=1.2)
    (outside,) = play_games(f"{write(TEAMS, 'teams.py')}:Hounds", "hero", rules, seed=5)
    assert outside.scenes == pytest.approx(play(names["Hounds"](), "hero", rules, seed=5).scenes, abs=1e-4)


def test_outside_teams_are_checked_and_forfeit_in_a_tournament(write, command):
    write(TEAMS, "teams.py"), write(SMALL, "small.toml")
    assert "runners never moved" in command("check teams.py:Statues --rules small.toml --games 1")
    assert "Short must give 2 headings" in command("tag --it teams.py:Short --rules small.toml")
    run = run_tournament("teams.py:Short,steer", 1, rules="small.toml", out="run", jobs=1)
    assert run.standings.player[0] == "steer" and run.faults.kind.tolist() == ["crash"]


@pytest.mark.parametrize(
    ("answer", "message"), [("0 up", "not 'up'"), ("0", "each of the 2"), ("0 nan", "an angle")]
)
def test_a_program_that_gives_bad_headings_is_told_why(write, answer, message):
    script = (
        f"while read w r; do case $w in isready|start) echo ready;; move) echo headings {answer};; esac; done"
    )
    with pytest.raises(InputError, match=message):
        play_games(f"sh {write(script, 'team.sh')}", rules=Rules(it=2))


def test_tag_draws_a_fresh_seed_that_replays_its_games(write, command):
    line = f"tag --it steer --rules {write(SMALL, 'small.toml')} --chasers 1 --runners 2 --free-speed 0.5"
    seed, other = (re.search(r"Seed (\d+)", command(line))[1] for _ in range(2))
    assert other != seed == str(json.loads(Path("runs/tag1/settings.json").read_text())["seed"])
    command(f"{line} --seed {seed}")
    first, again = (pd.read_csv(f"runs/tag{number}/tracks.csv") for number in (1, 3))
    steps = np.hypot(*first.groupby("agent")[["x", "y"]].diff().to_numpy().T)
    assert first.equals(again)
    assert pd.Series(steps).groupby(first.agent).max().round(4).to_dict() == {
        "it1": 0.3,
        "free1": 0.15,
        "free2": 0.15,
    }


@pytest.mark.parametrize("change", [{}, {"blur": 0.3, "free_speed": 0.5}, {"interval": 3}])
def test_saved_tracks_give_the_game_back(change):
    game = play(rules=(rules := Rules(**change)), seed=1)
    (again,) = innings("here", {"tracks": [pack(game)]}, rules)
    assert np.allclose(again.scenes, game.scenes, atol=2e-4) and np.allclose(
        again.calls, game.calls, atol=1e-4
    )


@pytest.mark.parametrize("text", ["", "AAAA", "eJwDAAAAAAE=", 3])
def test_damaged_tracks_are_refused(text):
    with pytest.raises(InputError, match="line 7"):
        innings("line 7", {"tracks": [[text]]}, Rules())


def test_fit_learns_a_team_from_a_run_and_bayes_starts_from_it(write, command, monkeypatch):
    monkeypatch.setattr(fitting, "SIZE", 60)
    write(SMALL, "small.toml")
    run_tournament("steer+wall=2,hero", 2, rules="small.toml", out="run", jobs=1, seed=1, report=False)
    assert "choose from" in command("fit run --player anna --out team.json")
    assert "--force" in command("fit run --out small.toml")
    for option in ("--rules tag", "--rules classic", "--as-seen"):
        assert f"leave out {option.split()[0]}" in command(f"fit run {option} --out team.json")
    assert "Running" in command(
        "fit run --rules small.toml --player steer+wall=2 --out team.json --csv team.csv"
    )
    running = pd.read_csv("team.csv").set_index(["side", "parameter"])["median"]["free"]
    assert running.wall == pytest.approx(2, rel=0.3)
    game = Tag({}).with_prior("team.json")
    known = game.player("bayes").models["free"].counts("free").observed
    assert known.sum() > 1 and known == pytest.approx(OpponentModel.load("team.json").counts("free").observed)
    assert game.settings()["prior"] and "prior" not in Tag({}).settings()
    assert "only bayes" in command("tag --it steer --prior team.json")


def test_a_run_of_the_last_release_opens_and_finishes(tmp_path, command):
    folder = shutil.copytree(Path(__file__).with_name("format1") / "run", tmp_path / "old")
    lines = (folder / "games.jsonl").read_text().splitlines(keepends=True)
    (folder / "games.jsonl").write_text("".join(lines[:3]))
    assert "has tracks" in command("fit old --player hero --out hero.json")
    run_tournament(out=folder, resume=True, jobs=1, report=False)
    assert [record["players"] for _, record in load_run(folder).records()] == [
        json.loads(line)["players"] for line in lines
    ]


def test_a_run_does_not_go_on_with_another_edition_of_a_team(tmp_path, command):
    folder = shutil.copytree(Path(__file__).with_name("format1") / "run", tmp_path / "old")
    for file in folder.iterdir():
        file.write_text(file.read_text().replace("hero", "tuned+noise=0"))
    before = (folder / "games.jsonl").read_text()
    for how in ("--resume", "--extend --games 4"):
        assert "another release's tuned" in command(f"tournament --out old {how}")
    assert len(load_run(folder).standings) == 3 and (folder / "games.jsonl").read_text() == before
    run_tournament("tuned,steer", 1, rules="tag", out="new", jobs=1, report=False)
    assert run_tournament(games=2, out="new", extend=True, jobs=1, report=False).tally.games == 2


def test_the_report_replays_a_game_with_its_forecasts(browser, write, tmp_path):
    run = run_tournament(
        "steer,hero", 1, rules=write(SMALL, "small.toml"), out=tmp_path / "run", jobs=1, seed=1
    )
    browser.open((run.path / "report.html").as_uri() + "#game=0.0")
    browser.wait_for("#caption", "0.0 s")
    browser.press("#next", "Enter", times=6)
    assert len(browser.texts("#stage circle title")) == len(browser.texts("#stage line")) == 10
    assert "the seconds that a team's runners lasted" in browser.texts("body")[0]
    assert browser.fits() and not browser.errors()
