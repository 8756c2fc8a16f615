from dataclasses import replace

import brute_force
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from battlebayes import (
    Fleet,
    FleetBelief,
    FleetPrior,
    InputError,
    Rules,
    load_history,
    run_solo,
    run_tournament,
)
from battlebayes.game import Move
from battlebayes.players import make_hider
from battlebayes.players.battleship471 import CONTESTANTS, make_contestant, play
from battlebayes.players.battleship471.buffer import Stakes

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
RULES = Rules(rows=7, cols=7, ships={"barge": 4, "ferry": 3, "tug": 2}, points={})


def games(players, count, rules=RULES):
    hider = make_hider("uniform", rules)
    return [
        play(hider.hide(np.random.default_rng(seed)), players, np.random.SeedSequence([seed, 1]))
        for seed in range(count)
    ]


@pytest.mark.parametrize("name", CONTESTANTS)
@settings(max_examples=12)
@given(rules=brute_force.small_rules(4), rival=st.sampled_from([None, *CONTESTANTS]))
def test_every_player_acts_validly_and_repeats_itself(name, rules, rival):
    rules = replace(rules, points={})
    players = [make_contestant(own, rules, learns=False) for own in (name, rival) if own]
    (first,), (again,) = games(players, 1, rules), games(players, 1, rules)
    assert all(move.result != "invalid" for _, _, move in first.log)
    assert first.log == again.log


def test_a_player_is_shown_neither_the_generator_nor_the_opponents_results():
    rules, seen = replace(RULES, points={"generator": "edges"}), []
    spy = make_contestant("random", rules)
    spy.watch = lambda actions: seen.extend(actions)
    games([spy, make_contestant("peeker", rules)], 1, rules)
    assert spy.rules.points.generator == ""
    assert {move.action for move in seen} == {"peek", "shoot", "block"}
    assert {(move.result, move.ship, move.percent) for move in seen} == {("", "", None)}


def test_peeking_by_value_beats_shooting_only():
    bayes, greedy = (
        run_solo(name, 40, rules=RULES, learn=False, seed=0, jobs=1) for name in ("bayes", "greedy")
    )
    assert bayes.columns[:3].tolist() == ["game", "shots", "score"]
    assert (greedy.score == 9 * 40 - 10 * greedy.shots).all()
    assert bayes.score.mean() > greedy.score.mean() + 30


@pytest.mark.parametrize(
    "points", [{"hit_reward": 5, "sinking_reward": 0}, {"hit_reward": 11, "sinking_reward": 0}]
)
def test_bayes_stops_when_nothing_pays(points):
    assert not run_solo("bayes", 3, rules=replace(RULES, points=points), seed=0, jobs=1).score.any()


def test_bayes_blocks_in_every_turn_that_it_can():
    (game,) = games([make_contestant("bayes", RULES), make_contestant("greedy", RULES)], 1)
    blocked = {turn for turn, seat, move in game.log if seat == 0 and move.action == "block"}
    assert blocked >= set(range(1, game.round))


def test_bayes_keeps_the_game_alive_while_its_last_target_is_blocked():
    player = make_contestant("bayes", Rules(rows=1, cols=3, ships={"tug": 2}, points={}))
    player.start(np.random.default_rng(0), alone=False)
    player.begin_turn()
    player.observe(Move(0, "hit", "tug", percent=50))
    player.watch([Move(1, action="block")])
    player.begin_turn()
    assert next(player.actions()).action == "peek"


def test_the_buffer_puts_the_target_at_risk_first():
    belief = FleetBelief(RULES)
    for cell, ship, percent in (
        ("A1", "barge", 25),
        ("A2", "barge", 50),
        ("G1", "ferry", 33),
        ("G2", "ferry", 67),
    ):
        belief = belief.observe(cell, "hit", ship, percent=percent)
    unshot = ~belief.evidence.hits.astype(bool)
    for at_risk in map(RULES.cell, ("A4", "G3")):
        hazard = np.where(np.arange(49) == at_risk, 0.8, 0.01)
        assert Stakes(belief, hazard).queue(unshot, unshot, 0.01)[0].cell == at_risk


def ratio_of_a_run(model):
    table = model.to_frame().query("content == 'ship' and context == 'away from my actions'")
    ratios = table[table.pattern == "shot in a run, followed up nearby"].ratio
    return np.exp(model.types.expect(np.log(ratios)))


@pytest.mark.parametrize(
    ("rival", "least", "most"), [("greedy", 5, 99), ("bluffer", 0.6, 1.6), ("random", 0.6, 1.6)]
)
def test_the_model_learns_who_tells_something(rival, least, most):
    reader = make_contestant("bayes+no-generator", RULES)
    games([reader, make_contestant(rival, RULES)], 30)
    assert least < ratio_of_a_run(reader.opponent) < most


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    return run_tournament(
        "greedy,peeker,random", 20, rules=RULES, hider="edges", out=tmp_path_factory.mktemp("run"), jobs=1
    )


def test_a_saved_game_adds_up(practice):
    moves = practice.moves
    lengths = moves.ship.map(RULES.ships).fillna(0)
    shots = moves.action == "shoot"
    points = -moves.cost.fillna(0) + shots * (
        -10 + 30 * (moves.result != "miss") + 10 * lengths * (moves.result == "sunk")
    )
    totals = points.groupby([moves.match, moves.game, moves.player]).sum()
    for game in practice.games.itertuples():
        assert totals[game.match, game.game, game.first] == game.first_score
        assert (game.winner == game.first) == (game.first_score > game.second_score)
    _, record = next(practice.records())
    assert np.array(record["beliefs"][0]) @ Fleet.from_dict(RULES, record["fleet"]).occupancy() > 7


@pytest.mark.parametrize("as_seen", [False, True])
def test_fit_learns_the_generator_and_each_opponent(practice, tmp_path, as_seen):
    from pgmpy.inference import VariableElimination

    FleetPrior().fit(load_history(practice, as_seen=as_seen)).save(tmp_path / "prior.json")
    prior = FleetPrior.load(tmp_path / "prior.json")
    assert "rim" in prior.summary()
    network = prior.opponent_model().to_pgmpy()
    assert network.check_model()

    def chance_of_a_ship(name, pattern):
        evidence = {"type": name, "pattern": pattern}
        return (
            VariableElimination(network)
            .query(["content"], evidence, show_progress=False)
            .get_value(content="ship")
        )

    assert chance_of_a_ship("peeker", "peek and shot, just now") > 0.6
    assert chance_of_a_ship("random", "lone shot, just now") < 0.3

    # The odds that play uses are those that variable elimination finds in the network.
    given = {"type": "peeker", "context": "away from my actions"}
    odds = [
        VariableElimination(network).query(["content"], given | {"pattern": own}, show_progress=False).values
        for own in ("peek, left alone", "passed over")
    ]
    table = prior.opponent_model().to_frame().set_index(["type", "context", "pattern"]).sort_index()
    ratios = odds[0] / odds[1]
    assert table.ratio[*given.values(), "peek, left alone"].tolist() == pytest.approx(ratios / ratios[0])


def test_a_studied_opponent_is_read_from_its_first_actions(practice):
    reader = make_contestant("bayes+no-generator", RULES, FleetPrior().fit(load_history(practice)))
    reader.start(np.random.default_rng(0), alone=False)
    for cell in ("A6", "G3", "B1", "F7", "F1"):
        reader.watch([Move(RULES.cell(cell), action="peek", cost=3)])
        reader.begin_turn()
    for cell in ("D2", "D3"):
        reader.watch([Move(RULES.cell(cell), action="peek", cost=3), Move(RULES.cell(cell))])
        reader.begin_turn()
    reader.read_opponent()
    assert reader.informed.grid().loc["D", 4] > reader.belief.grid().loc["D", 4] + 0.2


def test_self_play_is_the_same_for_any_number_of_workers(tmp_path):
    rules = replace(RULES, rows=5, cols=5)
    one, two = (
        run_tournament("bayes,bayes", 12, rules=rules, seed=1, out=tmp_path / str(jobs), jobs=jobs)
        for jobs in (1, 2)
    )
    assert (one.path / "games.jsonl").read_bytes() == (two.path / "games.jsonl").read_bytes()
    assert one.standings.score.min() > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"players": "greedy+edges,bayes"}, "hides no fleet"),
        ({"players": "hunt,bayes"}, "unknown player of 471"),
        ({"players": "bayes+no-luck,bayes"}, "unknown switch"),
        ({"hider": "fog"}, "unknown hider"),
        ({"hider": "edges", "rules": "classic"}, "only 471"),
    ],
)
def test_mistakes_leave_no_folder(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run_tournament(**{"rules": RULES, "out": tmp_path / "run", **settings})
    assert not (tmp_path / "run").exists()
