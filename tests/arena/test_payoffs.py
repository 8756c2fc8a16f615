"""Games with payoffs and any number of seats, and games in a user's file."""

import json
import shutil
from itertools import combinations
from pathlib import Path

import kuhn
import numpy as np
import pytest
from dice import Cards, Dice

from battlebayes import InputError, load_run, run_tournament, write_report
from battlebayes.arena import round_robin
from battlebayes.arena.payoffs import mean_scores
from battlebayes.arena.tally import Outcome, Tally
from battlebayes.belief.intervals import mean_interval

LEARNER = """
from helper import STEP

class Player:
    level = 0

class Ladder:
    def __init__(self, top=3):
        self.top = top
    def settings(self):
        return {"game": "ladder"}
    def player(self, spec):
        return Player()
    def learns(self, player):
        return True
    def prepare(self, players):
        pass
    def play(self, players, seed):
        players[0].level += STEP
        return {"score": [1 / (self.top - own.level) for own in players]}
"""


def test_kuhn_poker_goes_by_chips_and_its_equal_games_count(tmp_path):
    run = round_robin(kuhn.Kuhn(), list(kuhn.STYLES), 4000, tmp_path, seed=1, jobs=1)
    table = run.standings.set_index("player")
    assert (run.ranked_by, list(table.index)) == ("score", ["nash", "rock", "maniac"])
    assert table.win_rate.idxmax() == "maniac"
    assert table.high["maniac"] - table.low["maniac"] == pytest.approx(0.021, abs=0.002)
    assert run.superiority.loc["nash", "maniac"] > 0.99
    games = run.games
    chips = np.r_[games.query("first == 'rock'").first_score, games.query("second == 'rock'").second_score]
    mean, margin = mean_interval(chips)
    assert table.score["rock"] == pytest.approx(mean, abs=1e-4)
    assert table.score_high["rock"] - mean == pytest.approx(margin, rel=0.1)
    assert run.cross_scores.mean(axis=1).to_numpy() == pytest.approx(table.score, abs=1e-4)
    assert load_run(tmp_path).standings.equals(run.standings)

    old = json.loads((tmp_path / "run.json").read_text()) | {"version": 2}
    (tmp_path / "run.json").write_text(json.dumps(old))
    assert list(load_run(tmp_path).standings.player) == list(table.index)


@pytest.mark.parametrize("seats", range(1, 7))
def test_rotating_the_seats_over_the_same_deals_cancels_their_luck(tmp_path, seats):
    names = [str(skill) for skill in range(seats + 1)]
    run = round_robin(Cards(seats), names, 10 * seats, tmp_path, jobs=1)
    table, games = run.standings, run.games
    assert list(table.player) == names[::-1]
    assert np.diff(table.score) == pytest.approx(np.diff(table.score)[0], abs=1e-3)
    assert (games.groupby(["match", "first"]).size() == 10).all()
    assert ("elo" in table) == (seats == 2)
    assert ((table.score_low < table.score) & (table.score < table.score_high)).all()
    assert len(run.moves) == len(games) * seats
    if seats > 1:
        assert (table.score_high - table.score).max() < mean_interval(
            games.first_score[: 10 * seats]
        ).margin / 2
    if seats in (1, 3):
        assert "nan" not in write_report(tmp_path).read_text().split()


def test_a_table_is_filled_and_further_matches_change_its_order(tmp_path):
    run = round_robin(Cards(3), ["1", "0"], None, tmp_path, matches=2, jobs=1)
    assert run.players == ["1", "0", "0#2"]
    assert run.games_a_match == 42
    assert len(run.games.groupby(["first", "second", "third"])) == 6


def test_a_score_by_which_the_lower_wins_is_no_payoff(tmp_path):
    class Golf(Dice):
        def play(self, players, seed):
            record = super().play(players, seed)
            return record | {"score": [-roll for roll in record["roll"]]}

    run = round_robin(Golf(), ["2", "20"], 20, tmp_path, jobs=1)
    assert (run.ranked_by, run.standings.player[0]) == ("elo", "20")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "must return a dict"),
        ({"winner": 2}, "a seat below 2"),
        ({"score": [1]}, "list of 2 numbers"),
        ({"winner": 0, "deck": {1}}, "JSON cannot hold"),
    ],
)
def test_a_result_that_could_not_be_read_back_is_not_saved(tmp_path, result, message):
    game = Dice()
    game.play = lambda players, seed: result
    with pytest.raises(InputError, match=message):
        round_robin(game, ["2", "3"], 2, tmp_path / "run", jobs=1)
    assert not (tmp_path / "run").exists()


def test_a_game_that_does_not_pickle_is_told_so_and_may_have_any_settings(tmp_path):
    game = Cards(3)
    game.deck, game.settings = (card for card in "JQK"), lambda: {"game": "cards", "version": 1}
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        round_robin(game, list("1234"), 3, tmp_path / "run", jobs=2)
    run = round_robin(game, list("1234"), 3, tmp_path / "run", jobs=1)
    assert (run.seats, run.settings["game_version"]) == (3, 1)


def test_a_game_in_a_file_plays_on_workers_and_resumes(command, write):
    write(LEARNER, "ladder.py"), write("STEP = 1", "helper.py")
    line = "tournament --rules 'ladder.py:Ladder(top=99)' --players a,b,c --games 22 --seed 1"
    assert "mean score" in command(f"{line} --jobs 2")
    games = Path("runs/1/games.jsonl")
    games.write_bytes((whole := games.read_bytes())[:900])
    with pytest.raises(InputError, match=r"--rules ladder.py:Ladder\(top=99\)"):
        run_tournament(resume=True)
    run_tournament(rules="ladder.py:Ladder(top=99)", resume=True, jobs=1, report=False)
    assert games.read_bytes() == whole
    write("STEP = 2", "helper.py")
    with pytest.raises(InputError, match=r"another version of ladder\.py"):
        run_tournament(rules="ladder.py:Ladder(top=99)", resume=True)

    with pytest.raises(InputError, match=r"ladder.py, line 20: ZeroDivisionError"):
        run_tournament("a,b", 40, rules="ladder.py:Ladder(top=8)", jobs=1)
    assert len(load_run("runs/2").games) == 10


@pytest.mark.parametrize(
    ("rules", "players", "message"),
    [
        ("gone.py:Kuhn", "a,b", "gone.py: no such file"),
        ("poker.py", "a,b", "as in poker.py:Kuhn"),
        ("poker.py:Leduc", "a,b", "no class Leduc; it defines: Kuhn"),
        ("poker.py:Kuhn(3)", "a,b", "too many positional"),
        ("poker.py:Kuhn(open('x'))", "a,b", "write the arguments as in"),
        ("poker.py:Kuhn", "nash,shark", r"poker.py, line \d+: KeyError: 'shark'"),
        ("poker.py:Kuhn", None, "name the players"),
        ("broken.py:Kuhn", "a,b", "broken.py, line 2: SyntaxError"),
    ],
)
def test_a_mistake_in_naming_a_game_is_explained(tmp_path, monkeypatch, write, rules, players, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(kuhn.__file__, "poker.py"), write("\nclass Kuhn(:", "broken.py")
    with pytest.raises(InputError, match=message):
        run_tournament(players, rules=rules)
    assert not Path("runs").exists()


class Solitaire(Dice):
    seats = 1

    def play(self, players, seed):
        return {"winner": 0 if np.random.default_rng(seed).random() < 0.1 else None}


def test_without_scores_the_score_is_the_share_won_with_its_interval(tmp_path):
    table = round_robin(Solitaire(), ["3", "4", "5"], 6, tmp_path, seed=1, jobs=1).standings
    assert table.wins.min() == 0 < table.wins.max()
    assert table.score.equals(table.win_rate)
    assert (table.score_low >= 0).all()
    assert (table.score_high > 0.3).all()
    assert load_run(tmp_path).standings.equals(table)


def test_among_three_without_scores_a_forfeit_is_a_loss():
    names, faults = ["crashes", "b", "c"], [{"kind": "crash", "reason": "exited", "output": ""}, None, None]
    tally = Tally(names, 4, payoffs=True)
    tally.add(Outcome(0, 0, names, 0))
    for game in 1, 2, 3:
        tally.add(Outcome(0, game, names, None, faults=faults, forfeit=True))
    assert mean_scores(tally, np.ones(3, bool)).mean.tolist() == [1 / 4, 3 / 8, 3 / 8]


def settlers(players, runs, luck):
    """The first player's mean payoff is 0, but it has `luck` for a whole match. Games have unit noise."""
    rng = np.random.default_rng(0)
    for _ in range(runs):
        tally = Tally(range(players), 60, payoffs=True)
        for match, pair in enumerate(combinations(range(players), 2)):
            for game, won in enumerate(rng.normal(luck * rng.choice([-1, 1]) * (0 in pair), size=60)):
                tally.add(Outcome(match, game, pair, None, [won, -won]))
        yield tally


def margins(tallies, steady=False):
    found = (mean_scores(own, np.ones(len(own.players), bool), steady) for own in tallies)
    return np.transpose([(own.mean[0], own.interval()[1][0] - own.mean[0]) for own in found])


def test_one_match_allows_for_luck_that_lasts_unless_the_learner_is_steady():
    tallies = list(settlers(2, 100, luck=0.25))
    for steady, least, most in ((False, 0.92, 1), (True, 0, 0.8)):
        mean, margin = margins(tallies, steady)
        assert least <= np.mean(abs(mean) < margin) <= most


def test_a_field_that_fits_one_ranking_needs_less_allowance():
    calm, lucky = (margins(settlers(12, 3, luck))[1].mean() for luck in (0, 0.4))
    assert 1.96 / np.sqrt(11 * 60) < calm < 0.7 * lucky
