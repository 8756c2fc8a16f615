"""`solo`, `compare`, `new`, and taking the luck out."""

import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from battlebayes import Fleet, InputError, Rules, run_compare, run_solo, run_tournament
from battlebayes.belief.intervals import anytime_interval, explained
from battlebayes.contests import luck
from battlebayes.contests.series import Series
from battlebayes.players import make_hider, make_player
from battlebayes.players.base import sink

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = Rules(rows=4, cols=5, ships={"ferry": 3, "tug": 2})
FLAKY = """
class Bot:
    games = 0
    def start(self, game):
        self.game, self.games = game, self.games + 1
    def shoot(self):
        if self.games == 3 and len(self.game.unshot) == 18:
            raise KeyError(self.game.unshot[0])
        return self.game.unshot[0]
"""


@pytest.mark.parametrize(
    ("shooter", "hider", "settings"),
    [
        ("density", "uniform", {}),
        ("hunt", "uniform", {"feedback": "hit-miss", "touching": "corners", "turn": "salvo"}),
        ("density", "spread", {"feedback": "sunk-shown"}),
        ("parity", "edges", {"feedback": "named"}),
    ],
)
def test_every_control_averages_exactly_zero_over_all_fleets(shooter, hider, settings):
    rules = Rules(rows=3, cols=4, ships={"ferry": 3, "tug": 2, "buoy": 1}, **settings)
    layouts, player = luck.known_layouts(make_hider(hider, rules)), make_player(shooter, rules).shooter
    games = []
    for layout in product(*map(np.flatnonzero, layouts.allowed)):
        try:
            fleet = Fleet(rules, Fleet(layouts.board.rules, layout).layout)
        except InputError:
            continue
        cells = [move.cell for move in sink(player, fleet, np.random.default_rng(0))]
        games.append(luck.Game(fleet, cells[:7] if hider == "edges" else cells))  # As after a fault.
    controls = luck.controls(layouts, games)
    assert controls.mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert (controls.std(axis=0) > 0.01).sum() >= 10


def test_a_value_has_no_say_in_its_own_correction():
    rng = np.random.default_rng(0)
    controls = rng.normal(size=(30, 3))
    values = 50 + controls @ [3, 0, -2] + rng.normal(size=30) / 10
    assert np.std(values - explained(values, controls)) < 0.2 * np.std(values)
    assert explained(values + 99 * (np.arange(30) == 7), controls)[7] == pytest.approx(
        explained(values, controls)[7]
    )


def test_the_anytime_interval_holds_at_every_look():
    series = np.random.default_rng(0).exponential(size=(300, 2, 600)).T
    missed = [
        any(
            abs(mean) > margin
            for mean, margin in (anytime_interval(own[:size]) for size in range(20, 600, 20))
        )
        for own in (series[:, 0] - series[:, 1]).T
    ]
    assert 0 < np.mean(missed) <= 0.05


def test_luck_is_taken_out_only_where_the_hider_is_known():
    table = run_solo("parity", 300, seed=1, jobs=1)
    assert (table.shots + table.luck).var() < table.shots.var() / 8
    assert (table.shots + table.luck).mean() == pytest.approx(61.3, abs=0.45)
    for settings in ({"hider": "cold"}, {"hider": "evasive"}, {"hider": "clustered"}):
        assert "luck" not in run_solo("hunt", 40, rules=SMALL, jobs=1, **settings)


def test_solo_has_fresh_fleets_that_no_tournament_has(tmp_path):
    assert run_solo("random", 1).seed[0] != run_solo("random", 1).seed[0]
    run = run_tournament("hunt,random", 20, seed=0, out=tmp_path / "run", jobs=1, report=False)
    met = [fleet for _, record in run.records() for fleet in record["fleets"]]
    series = Series.of(Rules.load("classic"), 40, None, seed=0)
    assert not any(series.fleet(number).to_dict() in met for number in range(40))


def test_a_class_is_graded_on_the_same_fleets_whoever_else_entered(command):
    printed = command(f"solo --player {EXAMPLES / 'players.csv'} --games 3 --jobs 1 --csv marks.csv")
    marks = pd.read_csv("marks.csv", dtype={"seed": str})
    assert list(marks.player.unique()) == ["Hunter", "Sweeper", "Baseline"]
    assert f"--seed {marks.seed[0]}" in printed
    command(f"solo --player {EXAMPLES / 'sweeper.py'} --games 3 --seed {marks.seed[0]} --csv marks.csv")
    assert list(pd.read_csv("marks.csv").shots) == list(marks.query("player == 'Sweeper'").shots)


def test_a_forfeit_counts_as_every_cell_and_a_bot_can_be_kept_from_learning(write):
    bot = f"{write(FLAKY, 'bot.py')}:Bot"
    table = run_solo(bot, 4, rules=SMALL, seed=1)
    assert list(table.fault) == ["", "", "crash", ""]
    assert table.shots[2] == 20
    assert table.attrs["errors"][bot][0]["summary"] == "KeyError: 'A3' (bot.py, line 8)"
    assert not run_solo(bot, 4, rules=SMALL, learn=False).fault.any()


def test_an_outside_bot_plays_471_alone():
    table = run_solo(f"{EXAMPLES / 'prospector.py'}:Prospector", 2, rules="471", seed=1)
    assert not table.fault.any()
    assert (table.shots > 0).all() and table.score.any()


def test_compare_stops_when_it_can_tell(command):
    assert "hunt needs fewer shots than random" in command("compare random hunt --jobs 1 --csv verdict.csv")
    (row,) = pd.read_csv("verdict.csv").itertuples()
    assert row.games <= 60
    assert 0 < row.low < 95.4 - 66.1 < row.high
    (same,) = run_compare("hunt", "hunt", rules=SMALL, seed=1, jobs=1).itertuples()
    assert (same.verdict, same.difference, same.second) == ("close", 0, "hunt#2")
    assert 100 < same.games < 1000  # Not at once: they might yet differ in a rare game.
    early = command("compare hunt parity --games 2")
    assert "No verdict" in early and "in 2 games, which is too few for an interval" in early


def test_under_salvo_turns_count():
    solos = [run_solo(name, 40, rules="salvo", seed=1, jobs=1) for name in ("random", "hunt")]
    assert list(solos[0].turns) == list(np.ceil(solos[0].shots / 5))
    (row,) = run_compare("random", "hunt", 40, rules="salvo", margin=0, seed=1, jobs=1).itertuples()
    means = [(own.turns + own.get("luck", 0))[: row.games].mean() for own in solos]
    assert (row.measure, row.verdict) == ("turns", "second")
    assert row.difference == pytest.approx(means[0] - means[1], abs=0.5)


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_the_starter_kit_works(command, monkeypatch, language):
    if language == "javascript" and not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    printed = command(f"new 'my bot' --language {language}")
    assert printed == command(f"new 'my bot' --language {language}")
    enter, check, solo, tournament = (line.replace("battlebayes", "") for line in printed.splitlines()[1:])
    monkeypatch.chdir(shlex.split(enter)[1])
    for line in (f"{check} --rules salvo", f"{solo} --jobs 1", f"{tournament} --jobs 1")[
        : 2 + (language == "python")
    ]:
        assert "of its games" not in command(f"{line} --games 2")
    bot = next(Path().glob("bot.*"))
    bot.write_text("my work")
    assert "--force" in command(f"new . --language {language}")
    assert bot.read_text() == "my work"
