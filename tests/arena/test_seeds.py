"""What a game's chance follows from."""

from dataclasses import replace

import pytest
from dice import Cards, Dice

from battlebayes import FleetPrior, Rules, load_history, load_run, run_tournament
from battlebayes.arena import round_robin

RULES = Rules(rows=6, cols=7, ships={"ferry": 3, "tug boat": 2, "yacht": 2})


def games_of(run, pair):
    return [record | {"match": 0} for _, record in run.records() if set(record["players"]) == pair]


def test_without_a_seed_a_fresh_one_is_drawn_printed_and_saved(command):
    printed = command("tournament --players random,random --games 2 --jobs 1")
    first, second = load_run("runs/1"), run_tournament("random,random", 2, jobs=1, report=False)
    assert first.settings["seed"] > 2**64
    assert str(first.settings["seed"]) in printed
    assert str(first.settings["seed"]) not in (first.path / "report.html").read_text()
    assert not first.fleets.equals(second.fleets)
    same = run_tournament("random,random", 2, seed=first.settings["seed"], jobs=1, report=False)
    assert same.moves.equals(first.moves)


def test_adding_or_reordering_players_leaves_a_pair_its_games(tmp_path):
    fields = [["grower", "6"], ["6", "grower"], ["9", "6", "4", "grower"]]
    runs = [round_robin(Dice(), own, 15, tmp_path / str(own), seed=1, jobs=1) for own in fields]
    alone, *others = (games_of(run, {"grower", "6"}) for run in runs)
    assert len(alone) == 15
    assert others == [alone, alone]


@pytest.mark.parametrize("rules", [RULES, replace(RULES, points={})])
def test_a_prior_never_meets_the_fleets_that_it_learned_from(tmp_path, rules):
    def play(out, **settings):
        run = run_tournament("bayes,random", 3, rules=rules, seed=0, out=tmp_path / out, jobs=1, **settings)
        return run, {tuple(own.cell + own.direction) for _, own in run.fleets.groupby(["game", "player"])}

    practice, practised = play("practice", report=False)
    _, graded = play("graded", report=False, prior=FleetPrior().fit(load_history(practice)))
    assert len(graded) == len(practised) == (3 if rules.points else 6)
    assert not practised & graded


def test_each_match_of_a_pair_has_fresh_players_and_deals(tmp_path):
    games = round_robin(Dice(), ["grower", "1000"], 6, tmp_path, matches=3, jobs=1).games
    sides, rolls = (games[[f"first_{key}", f"second_{key}"]] for key in ("sides", "roll"))
    assert sides.min(axis=1).tolist() == [*range(1, 7)] * 3
    assert rolls.max(axis=1).nunique() > 12


def test_a_bot_never_meets_a_deal_twice(tmp_path, write):
    """It would know the other's card. A bot that fails gets the game's score for a forfeit."""

    class Hosted(Cards):
        interpreter, sparring_partner = "", "0"

        def greeting(self):
            return []

        def seat(self, process):
            return process

        def play(self, players, seed):
            record = super().play([0, 0], seed)
            bot = next(player for player in players if not isinstance(player, float))
            return record | {"met": int(bot.ask(f"deal {seed.entropy}", ["met"])[1])}

        def forfeit_scores(self, failed):
            return [-100 if seat in failed else 100 for seat in range(2)]

        prepare_for_bots = remarks = greeting

    source = "import sys\nseen = []\nfor line in sys.stdin:\n"
    source += "    print('ready' if 'isready' in line else f'met {seen.count(line)}' * ('deal' in line))\n"
    bot = write(source + "    seen.append(line)", "bot.py")
    run = round_robin(Hosted(), [str(bot), "0"], 8, tmp_path / "run", jobs=1)
    assert [record["met"] for _, record in run.records()] == [0] * 8
    assert (run.games.first_card[::2].to_numpy() == run.games.first_card[1::2].to_numpy()).all()
    assert run.games["first"][::2].nunique() == 2

    broken = round_robin(Hosted(), [str(write("", "broken.py")), "0"], 2, tmp_path / "broken", jobs=1)
    assert broken.standings.score.tolist() == [100, -100]
