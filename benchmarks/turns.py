"""Turn-based games: the equilibrium, how much `bayes` wins from a habit, and its play in large games.

python benchmarks/turns.py [SCALE] [equilibrium] [habits] [ismcts] [large]
"""

import os
import random
import re
import sys
import tempfile
import time

import numpy as np
import pyspiel
from common import scaled, show
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import exploitability as spiel_exploitability

from battlebayes.belief.intervals import mean_interval
from battlebayes.turns import load_rules
from battlebayes.turns.definition.referee import Player, play_game
from battlebayes.turns.definition.rules import draw
from battlebayes.turns.definition.trail import Position
from battlebayes.turns.inference.tracking import FOR_PLAY, Tracker
from battlebayes.turns.playing.players import RandomPlayer, RespondingPlayer, SearchingPlayer
from battlebayes.turns.playing.search import SEARCH_WORK, TREE_STEP_WORK
from battlebayes.turns.solving.equilibrium import (
    best_response,
    equilibrium_of,
    expected_payoffs,
    seat_of_sequences,
)
from battlebayes.turns.solving.tree import tree_of

SEED = 1_000_000
"""The constants of `bayes` were chosen on seeds below this."""
LARGE = {
    "liars_dice(numdice=2)": (60, 200, 0),
    "phantom_ttt": (80, 120, 0),
    "dark_hex(num_rows=4,num_cols=4)": (80, 120, 0),
    "oh_hell": (102, 60, 102),
}
"""The games against random play, flat rollouts, and flat rollouts that peek."""


class Fixed(Player):
    def __init__(self, tree, strategy):
        self.tree, self.strategy = tree, strategy

    def choose(self, view, trail):
        return draw(self.strategy[self.tree.sequences(trail)].tolist(), view.rng.random)


class FlatRollouts(Player):
    """Tries every action on a possible state, and plays on at random, for as many steps as `bayes` takes.

    The states are our particles. If it `peeks`, they come from OpenSpiel's resampler, which in `oh_hell` only
    shuffles the other seats' true cards among them, and so gives away which cards were dealt.
    """

    def __init__(self, rules, peeks=False):
        self.rules, self.peeks, self.tracker, self.position = rules, peeks, None, None

    def choose(self, view, trail):
        if len(actions := trail.sights[-1].actions) == 1:
            return 0
        uniform = random.Random(int(view.rng.integers(2**63))).random
        totals, work = view.rng.random(len(actions)) * 1e-6, 0
        for state in self._states(view, trail, uniform):
            for index, action in enumerate(actions):
                payoffs, steps = self.rules.playout(self.rules.after(state, action), uniform)
                totals[index] += payoffs[view.seat]
                work += steps + TREE_STEP_WORK
            if work > SEARCH_WORK:
                return int(totals.argmax())
        raise AssertionError

    def _states(self, view, trail, uniform):
        while self.peeks:
            yield self.position.state.resample_from_infostate(view.seat, uniform)
        if self.tracker is None or self.tracker.trail is not trail:
            self.tracker = Tracker(self.rules, trail, None, view.rng, FOR_PLAY)
        while True:
            yield from (history.state for history in self.tracker.posterior().sample(view.rng, 64))


class Ismcts(Player):
    """OpenSpiel's own bot. It is handed the true state, which it only resamples."""

    def __init__(self, simulations, seed):
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        self.bot, self.position = pyspiel.ISMCTSBot(seed, evaluator, 4.0, simulations), None

    def choose(self, view, trail):
        return trail.sights[-1].actions.index(self.bot.step(self.position.state))


class Timed(Player):
    def __init__(self, player):
        self.player, self.seconds, self.moves = player, 0.0, 0

    def choose(self, view, trail):
        self.moves += 1
        return self._timed(self.player.choose, view, trail)

    def finish(self, trail):
        self._timed(self.player.finish, trail)

    def _timed(self, method, *arguments):
        start = time.process_time()
        result = method(*arguments)
        self.seconds += time.process_time() - start
        return result


def duplicate(rules, player, others, games):
    """The player's mean payoff in each deal, less the table's, over every seat."""
    leads = []
    for game in range(games - games % rules.seats):
        seat, position = game % rules.seats, Position(rules)
        for other in others:
            getattr(other, "player", other).position = position
        play_game(position, [*others[:seat], player, *others[seat:]], SEED + game // rules.seats)
        payoffs = rules.payoffs(position.state)
        leads.append(payoffs[seat] - np.mean(payoffs))
    return mean_interval(np.reshape(leads, (-1, rules.seats)).mean(axis=1))


def equilibria():
    rows = []
    for name in ("kuhn_poker", "leduc_poker"):
        start, rules = time.process_time(), load_rules(f"openspiel:{name}")
        tree = tree_of(rules)
        strategy, seconds = equilibrium_of(tree), time.process_time() - start
        table = spiel_policy.TabularPolicy(rules.game)
        for index, situation in enumerate(tree.situations):
            row = table.state_lookup[situation.seen]
            own = strategy[tree.form.first[index] : tree.form.first[index + 1]]
            table.action_probability_array[row, table.legal_actions_mask[row] > 0] = own
        solver, start = pyspiel.CFRPlusSolver(rules.game), time.process_time()
        while time.process_time() - start < seconds:
            solver.evaluate_and_update_policy()
        ours = spiel_exploitability.exploitability(rules.game, table)
        theirs = pyspiel.exploitability(rules.game, solver.average_policy())
        value = expected_payoffs(tree, strategy)[0]
        rows.append((name, f"{value:.5f}", f"{seconds:.1f}", f"{ours:.1g}", f"{theirs:.1g}"))
    show(["game", "first seat's value", "seconds", "exploitability", "OpenSpiel's CFR+ in that time"], rows)


def honest(situation):
    """Raises with its best hands, calls with middling ones, and folds the rest."""
    if "Private" not in situation.seen:
        card = int(situation.seen[0])
        return [0, 1] if card == 2 or (card == 1 and situation.seen[-1] == "b") else [1, 0]
    card, board = (re.search(rf"{which}: (\d)", situation.seen) for which in ("Private", "Public"))
    rank = int(card[1]) // 2
    strength = rank if board is None else 2 if int(board[1]) // 2 == rank else rank // 2
    wanted = next(own for own in (("Fold", "Raise")[strength > 0], "Call") if own in situation.actions)
    return np.array(situation.actions) == ("Call" if strength == 1 else wanted)


def opponents(tree, rng):
    def strategy(rule):
        return np.concatenate([[1.0, 1.0], *map(rule, tree.situations)])

    table, balanced = strategy(lambda own: rng.dirichlet(np.ones(len(own.actions)))), equilibrium_of(tree)
    return {
        "bets its cards honestly": strategy(honest),
        "a random table": table,
        "the equilibrium, 25% at random": 0.75 * balanced + 0.25 * tree.uniform(),
        "the equilibrium, 30% by a random table": 0.7 * balanced + 0.3 * table,
        "the equilibrium": balanced,
    }


def late_payoff(rules, strategy, hands, seed, exploits=range(0)):
    """The exact expectation of what `bayes` plays in the second half of a match, seats alternating.

    Before each hand in `exploits`, the opponent takes up the best response to what `bayes` is about to play.
    """
    tree, bayes = tree_of(rules), RespondingPlayer(rules)
    seats, opponent, payoffs = seat_of_sequences(tree), Fixed(tree, strategy), []
    for hand in range(hands):
        seat = hand % 2
        if hand in exploits:
            opponent.strategy = best_response(tree, np.where(seats, bayes.strategy(1), bayes.strategy(0)))[0]
        if hand >= hands // 2:
            both = np.where(seats == seat, bayes.strategy(seat), opponent.strategy)
            payoffs.append(expected_payoffs(tree, both)[seat])
        play_game(Position(rules), [bayes, opponent][:: 1 - 2 * seat], seed * hands + hand)
    return np.mean(payoffs)


def habits():
    rows = []
    for name, hands, matches in (("kuhn_poker", 200, scaled(40)), ("leduc_poker", 1000, scaled(6))):
        rules = load_rules(f"openspiel:{name}")
        tree, seats = tree_of(rules), seat_of_sequences(tree_of(rules))
        fields = [opponents(tree, np.random.default_rng(SEED + match)) for match in range(matches)]
        for kind in fields[0]:
            results = []
            for match, field in enumerate(fields):
                mixes = [np.where(seats == seat, equilibrium_of(tree), field[kind]) for seat in (0, 1)]
                safe = np.mean([expected_payoffs(tree, mixes[seat])[seat] for seat in (0, 1)])
                best = best_response(tree, field[kind])[1].mean()
                results.append((safe, late_payoff(rules, field[kind], hands, SEED + match), best))
            safe, won, best = np.array(results).T
            share = mean_interval(100 * (won - safe) / (best - safe).mean())
            way = "" if kind == "the equilibrium" else f"{share.mean:.0f}% ± {share.margin:.0f}"
            rows.append((name, kind, *(f"{own.mean():.3f}" for own in (safe, won, best)), way))
    show(
        ["game", "opponent", "equilibrium wins", "bayes wins", "best response wins", "share of the way"], rows
    )
    bait = opponents(tree, np.random.default_rng(SEED))["bets its cards honestly"]
    rows = [
        (what, mean_interval([late_payoff(rules, bait, 1000, SEED + own, when) for own in range(scaled(3))]))
        for what, when in (
            ("once, at hand 501", range(500, 501)),
            ("before every later hand", range(500, 1000)),
        )
    ]
    show(["in Leduc, an honest player turns to the best response", "bayes wins a hand from then on"], rows)


def against_ismcts():
    rules, hands = load_rules("openspiel:leduc_poker"), scaled(1000)
    trial, probe = Timed(RespondingPlayer(rules)), Timed(Ismcts(100, 0))
    duplicate(rules, trial, [probe], hands)
    simulations = round(100 * (trial.seconds / trial.moves) / (probe.seconds / probe.moves))
    rows = []
    for own in (simulations, 10 * simulations):
        bayes, peer = Timed(RespondingPlayer(rules)), Timed(Ismcts(own, 1))
        lead = duplicate(rules, bayes, [peer], hands)
        rows.append((own, *(f"{1000 * one.seconds / one.moves:.1f}" for one in (peer, bayes)), lead))
    show(["ISMCTS's simulations", "its ms a move", "bayes's, learning included", "bayes wins a hand"], rows)


def large_games():
    def row(name):
        rules = load_rules(f"openspiel:{name}")
        bayes, others = Timed(SearchingPlayer(rules)), range(rules.seats - 1)
        kinds = RandomPlayer, lambda: FlatRollouts(rules), lambda: FlatRollouts(rules, peeks=True)
        leads = [
            duplicate(rules, bayes, [kind() for _ in others], max(scaled(games), 6)) if games else ""
            for kind, games in zip(kinds, LARGE[name], strict=True)
        ]
        return name, *leads, f"{bayes.seconds / bayes.moves:.3f}", bayes.player.guesses

    header = "game", "lead over random", "over flat rollouts", "that peek", "seconds a move", "lost beliefs"
    show(header, map(row, LARGE))


if __name__ == "__main__":
    parts = {"equilibrium": equilibria, "habits": habits, "ismcts": against_ismcts, "large": large_games}
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        for part in sys.argv[2:] or parts:
            parts[part]()
