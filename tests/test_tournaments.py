from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from battlebayes import (
    Fleet,
    FleetPrior,
    InputError,
    Referee,
    Rules,
    load_history,
    load_run,
    run_solo,
    run_tournament,
)
from battlebayes.contests.games import Battleship
from battlebayes.players import Player, make_hider, make_player
from battlebayes.players.simple import RandomShooter

RULES = Rules(rows=6, cols=7, ships={"ferry": 3, "tug boat": 2, "yacht": 2})


def test_a_seed_gives_the_same_files_for_any_number_of_workers(tmp_path):
    def files(name, **settings):
        run = run_tournament(
            "bayes,greedy+clustered,hunt", 24, rules=RULES, out=tmp_path / name, report=False, **settings
        )
        return [(run.path / file).read_bytes() for file in ("games.jsonl", "standings.csv")]

    assert files("one", seed=1, jobs=1) == files("two", seed=1, jobs=2) != files("other", seed=2, jobs=1)


def test_saved_games_replay_and_end_as_recorded(tmp_path):
    run = run_tournament(["density", "Hunt + Edges"], 10, rules=RULES, out=tmp_path, jobs=1, report=False)
    for (_, record), (_, moves) in zip(run.records(), run.moves.groupby("game"), strict=True):
        assert list(moves.player[:4]) == record["players"] * 2
        targets = {
            name: Referee(Fleet.from_dict(RULES, fleet))
            for name, fleet in zip(record["players"], record["fleets"][::-1], strict=True)
        }
        for move in moves.itertuples():
            assert not any(target.finished for target in targets.values())
            assert targets[move.player].shoot(RULES.cell(move.cell))[1:3] == (move.result, move.ship)
        assert targets[record["players"][record["winner"]]].finished


@pytest.mark.parametrize("reveal", [False, True])
def test_fleets_are_shown_after_a_game_only_if_the_rules_say_so(reveal):
    class Witness(RandomShooter):
        def finish(self, revealed):
            self.revealed = revealed

    rules = replace(RULES, reveal=reveal)
    witness = Player(Witness(rules), make_hider("uniform", rules))
    record = Battleship(rules).play([witness, make_player("hunt", rules)], np.random.SeedSequence(0))
    assert witness.shooter.revealed == (Fleet.from_dict(rules, record["fleets"][1]) if reveal else None)


def test_a_learner_starts_from_a_saved_prior(tmp_path):
    layouts = run_tournament(
        ["random+edges", "random"], 1, rules=RULES, out=tmp_path / "first", jobs=1, report=False
    )
    (fleet,) = load_history(layouts.path, player="random+edges")
    prior = FleetPrior().fit([fleet] * 20)
    prior.save(tmp_path / "prior.json")
    assert run_solo("bayes", rules=RULES, layouts=[fleet], prior=tmp_path / "prior.json").shots.tolist() == [
        7
    ]
    run = run_tournament(
        "bayes,hunt", 2, rules=RULES, prior=prior, out=tmp_path / "second", jobs=1, report=False
    )
    first_shot = run.moves.query("player == 'bayes'").cell.iloc[0]
    assert RULES.cell(first_shot) in fleet.ship_at()
    assert run.settings["prior"] == prior.fingerprint()
    with pytest.raises(InputError, match="only bayes"):
        run_tournament("hunt,random", rules=RULES, prior=prior, out=tmp_path / "third")


def test_the_default_field_adapts_to_the_rules(tmp_path):
    run = run_tournament(games=1, rules=replace(RULES, touching="never"), out=tmp_path, jobs=1, report=False)
    assert "hunt" in run.players


def test_solo_is_the_same_for_any_number_of_workers():
    one, two = (run_solo("greedy", 50, rules=RULES, seed=3, jobs=jobs) for jobs in (1, 2))
    assert one.equals(two)
    assert list(one.game) == list(range(1, 51))


@pytest.mark.parametrize(("game", "fleets"), [("classic", 4), ("471", 2)])
def test_a_run_of_format_1_opens(game, fleets):
    run = load_run(Path(__file__).with_name("runs_format1") / game)
    counts = ["player", "games", "wins", "draws", "win_rate"]
    assert run.standings[counts].equals(pd.read_csv(run.path / "standings.csv")[counts])
    assert len(run.moves) == sum(len(moves) for _, record in run.records() for moves in record["moves"])
    assert len(load_history(run)) == len(load_history(run, as_seen=True)) == fleets


def test_a_run_of_format_2_opens():
    run = load_run(Path(__file__).with_name("runs_format2"))
    counts = ["player", "games", "wins", "draws", "faults"]
    assert run.standings[counts].equals(pd.read_csv(run.path / "standings.csv")[counts])
    assert set(run.faults.kind) == {"crash", "illegal"}
    assert (len(run.games), len(load_history(run))) == (12, 12)
