"""Posteriors against brute force, and particles where there is too much to list."""

import random
import zlib
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from battlebayes import Belief, Contradiction, InputError, run_tournament
from battlebayes.belief import Particles
from battlebayes.turns import LostBelief, Situation, belief_frame, load_rules, posterior
from battlebayes.turns.definition.referee import play_game
from battlebayes.turns.definition.rules import CHANCE, OVER
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.inference.tracking import Effort, Tracker
from battlebayes.turns.playing.players import RandomPlayer
from battlebayes.turns.solving.tree import tree_of

EXAMPLES = Path(__file__).parents[2] / "examples"
KUHN, DICE = f"{EXAMPLES}/kuhn.py:Kuhn", f"{EXAMPLES}/liars_dice.py:LiarsDice"


def quirky(situation):
    rng = random.Random(zlib.crc32(situation.seen.encode()))
    weights = [0.2 + rng.random() for _ in situation.actions]
    return [weight / sum(weights) for weight in weights]


def brute_force(rules, history, seat):
    """Every history of that length in which the seat ends up seeing the same."""
    seen, found = rules.seen(Position.after(rules, history).state, seat), {}

    def visit(state, names, weight):
        mover = rules.turn(state)
        if len(names) == len(history):
            if rules.seen(state, seat) == seen:
                found[names] = weight
        elif mover == CHANCE:
            for outcome, chance in zip(*rules.chances(state), strict=True):
                visit(rules.after(state, outcome), (*names, rules.label(state, outcome)), weight * chance)
        elif mover != OVER and history[len(names)] in (legal := rules.names(state, rules.actions(state))):
            name = history[len(names)]  # These games are bet in the open.
            chance = quirky(Situation(mover, rules.seen(state, mover), legal))[legal.index(name)]
            visit(
                rules.after(state, rules.named(state, name)),
                (*names, name),
                weight * chance ** (mover != seat),
            )

    visit(rules.start(), (), 1.0)
    return {names: weight / sum(found.values()) for names, weight in found.items()}


def random_game(rules, seed):
    return play_game(Position(rules), [RandomPlayer() for _ in range(rules.seats)], seed)


@pytest.mark.parametrize("name", [KUHN, DICE, "openspiel:leduc_poker", "openspiel:kuhn_poker(players=3)"])
def test_beliefs_equal_brute_force(name):
    rules = load_rules(name)
    for seed in range(4):
        game = random_game(rules, seed)
        for step, seat in enumerate(game.movers):
            if seat != CHANCE:
                belief = posterior(rules, game.history[:step], seat, quirky)
                assert isinstance(belief, Belief)
                found = {
                    own.history: share for own, share in zip(belief.states, belief.probability, strict=True)
                }
                assert found == pytest.approx(brute_force(rules, game.history[:step], seat))


class Secrets:
    """In turn, each seat rolls a die unseen, again if it shows 3, and bids. Only seat 0 bids in the open."""

    seats = 3
    start = staticmethod(tuple)

    def turn(self, state):
        bids = sum(own.startswith("bid") for own in state)
        return None if bids == 3 else bids if state and state[-1][-1] in "12!" else "chance"

    def actions(self, state):
        if self.turn(state) != "chance":
            return ["bid low", "bid high"]
        return (
            ["roll 1", "roll 2", "roll 3!"]
            if state[-1:] == ("roll 3",)
            else {"roll 1": 1, "roll 2": 2, "roll 3": 3}
        )

    def after(self, state, action):
        return (*state, action)

    def seen(self, state, seat):
        owners = np.cumsum([0, *(own.startswith("bid") for own in state)])
        return ", ".join(
            own
            for own, owner in zip(state, owners, strict=False)
            if owner == seat or (not owner and "bid" in own)
        )

    def payoffs(self, state):
        return [0, 0, 0]


def every_position(rules, history=(), chances=(1.0, 1.0, 1.0)):
    """With the probability of reaching it, as each seat reckons: its own choices count as certain."""
    yield (position := Position.after(rules, history)), chances
    state, mover = position.state, position.mover
    if mover == CHANCE:
        options = zip(*rules.chances(state), strict=True)
    else:
        actions = () if mover == OVER else position.actions
        options = zip(actions, quirky(Situation(mover, rules.seen(state, mover), actions)), strict=True)
    for action, chance in options:
        reach = [own * chance ** (seat != mover) for seat, own in enumerate(chances)]
        yield from every_position(rules, (*history, action), reach)


def test_a_waiting_seat_weighs_the_rolls_that_left_it_no_trace():
    rules = load_rules(Secrets)
    positions = list(every_position(rules))
    for game, seat in product([random_game(rules, seed) for seed in range(3)], range(3)):
        for step in range(len(game.history) + 1):
            now = Position.after(rules, game.history[:step])
            alike = {
                tuple(own.history): chances[seat]
                for own, chances in positions
                if (own.mover, own.trails[seat]) == (now.mover, now.trails[seat])
            }
            frame = belief_frame(posterior(rules, now.history, seat, quirky))
            assert dict(
                zip(frame.history, frame.probability * sum(alike.values()), strict=True)
            ) == pytest.approx(alike)
    sampled = belief_frame(posterior(rules, ["roll 1", "bid low", "roll 2"], 0, quirky, particles=3))
    assert {len(own) for own in sampled.history} <= {3, 4} and len(sampled) > 1


def test_a_replay_shows_a_waiting_seat_the_roll_that_it_missed(tmp_path):
    run = run_tournament(
        "random,random", 3, rules=Secrets, out=tmp_path / "run", seed=0, jobs=1, report=False
    )
    assert run.beliefs(0, 0, 0, turn=2).probability.tolist() == pytest.approx([1 / 3] + [1 / 6] * 4)
    assert "believes roll 2 (33%); roll 1 (17%)" in run.replay(0, 0).split("Turn ")[2]


def test_particles_come_within_two_points_of_the_exact_belief():
    rules, history = load_rules(f"{DICE}(dice=4)"), [*"11231456", "1x2", "2x3", "3x3", "3x5"]
    beliefs = [posterior(rules, history, 0, quirky, particles=count) for count in (None, 1000)]
    assert [type(own) for own in beliefs] == [Belief, Particles]
    fives = []
    for frame in map(belief_frame, beliefs):
        shares = frame.groupby(frame.history.map(lambda own: own[4:8].count("5"))).probability.sum()
        fives.append(shares.reindex(range(5), fill_value=0))
    assert np.abs(fives[0] - fives[1]).max() < 0.02


def test_the_chain_that_spreads_particles_keeps_the_posterior():
    """A seat's failed tries are hidden, so these histories differ in length."""
    rules = load_rules("openspiel:phantom_ttt")
    trail = Position.after(rules, ["x(1,1)", "o(1,1)", "o(0,0)", "x(2,2)", "o(0,1)"]).trails[0]
    tracker = Tracker(rules, trail, quirky, np.random.default_rng(0), Effort(10**5, 10**5, 0, 0))
    exact, lengths, visits = tracker.posterior(), defaultdict(float), defaultdict(float)
    for history, probability in zip(exact.samples, exact.probability, strict=True):
        lengths[len(history.steps())] += probability
    states = list(tracker.reviser.chain(exact.samples[0], 50_000))
    for history in states:
        visits[len(history.steps())] += 1 / len(states)
    assert tracker.exact and len(lengths) == 3
    assert visits == pytest.approx(lengths, abs=0.04)


def test_a_few_particles_follow_a_card_game_to_its_end():
    rules = load_rules("openspiel:oh_hell(num_tricks_fixed=6)")
    game = random_game(rules, 1)
    belief = posterior(rules, game.history[:-3], 0, particles=20)
    trail = Position.after(rules, game.history[:-3]).trails[0]
    assert len(belief) > 1 and tree_of(rules) is None
    assert all(Position.after(rules, own.history).trails[0] == trail for own in belief.samples[:5])


class Lock:
    """Forty hidden bits, of which the seat is then shown a checksum."""

    seats = 1
    start = staticmethod(str)

    def turn(self, state):
        return "chance" if len(state) < 40 else None

    def actions(self, state):
        return "01"

    def after(self, state, action):
        return state + action

    def seen(self, state, seat):
        return str(zlib.crc32(state.encode())) * (len(state) == 40)

    def payoffs(self, state):
        return [0]


def test_a_hopeless_search_ends_and_says_so():
    rules = load_rules(Lock)
    tracker = Tracker(
        rules, random_game(rules, 0).trails[0], None, np.random.default_rng(0), Effort(50, 20, 0, 3000)
    )
    with pytest.raises(LostBelief, match="found no history"):
        tracker.posterior()


def test_the_equilibrium_is_the_default_model_and_others_are_checked():
    frame = belief_frame(posterior(KUHN, ["K", "J", "check", "bet"], 0))
    assert frame.hidden.tolist() == ["J", "Q"] and frame.probability[0] > 0.999  # A queen never bets there.
    assert frame.seen_1[0] == "J check bet"
    with pytest.raises(Contradiction):
        posterior(KUHN, ["K", "J", "bet"], 1, lambda situation: {"check": 1})
    with pytest.raises(InputError, match="must give a probability"):
        posterior(KUHN, ["K", "J", "bet"], 1, lambda situation: [1])
    with pytest.raises(InputError, match="'K' is not legal at step 2"):
        posterior(KUHN, ["K", "K"], 1)


def test_thinning_keeps_heavy_particles_and_is_unbiased():
    rng, weights = np.random.default_rng(0), np.array([0.5, 0.2, 0.1, 0.1, 0.06, 0.04, 0])
    with np.errstate(divide="ignore"):
        particles, total = Particles(np.arange(7), np.log(weights)), np.zeros(7)
    for _ in range(1000):
        kept = particles.thin(rng, 3)
        assert len(set(kept.samples)) == 3 and kept.probability[0] == pytest.approx(0.5)
        total[kept.samples] += kept.probability / 1000
    assert total == pytest.approx(weights, abs=0.015)
    assert particles.thin(rng, 10).probability == pytest.approx(weights[:6])
