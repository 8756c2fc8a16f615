"""What a player of 471 is, and how a game between such players runs."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from battlebayes.arena.bots.spec import Fault
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.move import ACTIONS, INVALID
from battlebayes.game.shared_board import Entry, PublicState, SharedReferee
from battlebayes.inference import FleetBelief, Mixture
from battlebayes.inference.solving import compile_kernels
from battlebayes.players.greedy import effort_in_play

ME, OPPONENT = 0, 1


class Contestant(ABC):
    """It keeps the public state of the game in `table`, and sees no result but its own."""

    learns = False
    first = True
    """Whether it moves first in this game."""

    def __init__(self, rules: Rules) -> None:
        assert rules.points
        self.rules, self.points = rules, rules.points

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        self.rng, self.alone, self.table, self.round = rng, alone, PublicState(self.rules), 0

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        """See the opponent's last turn, without its results. Return the actions that were valid."""
        self.table.begin_turn(OPPONENT)
        return [action for action in actions if self.table.take(action)]

    def begin_turn(self) -> None:
        self.table.begin_turn(ME)
        self.round += 1

    @abstractmethod
    def actions(self) -> Iterator[Move]:
        """This turn's actions. `observe` is called with each result before the next is asked for."""

    def observe(self, move: Move) -> None:
        self.table.take(move)

    def end_turn(self) -> None:
        """No more actions will be asked for."""

    def finish(self, sunk: bool, revealed: Fleet | None) -> None:
        """The game is over, with the fleet sunk or not. It is shown only if the rules say so."""

    def final_belief(self) -> np.ndarray | None:
        """Each cell's chance of holding a ship, to be saved with the game."""
        return None

    def prepare(self) -> None:
        """Compile any kernels, so that worker processes find them ready."""

    def open_cells(self) -> np.ndarray:
        """A mask of the cells that can be shot now."""
        return self.table.unshot & (np.arange(self.rules.cells) != self.table.blocked)

    def blockable_cells(self) -> np.ndarray:
        return self.open_cells() & (np.arange(self.rules.cells) != self.table.last_block)


class Believer(Contestant):
    """A contestant with the exact posterior, given its own results and where the opponent has shot."""

    prior: Mixture | None = None

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        seed = int(rng.integers(2**31))
        self.belief = FleetBelief(self.rules, self.prior, seed=seed, effort=effort_in_play(self.rules))

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        valid = super().watch(actions)
        for move in valid:
            if move.fired:
                self.belief = self.belief.after(move)
        return valid

    def begin_turn(self) -> None:
        super().begin_turn()
        if (evidence := self.belief.evidence.going_on()).wrecked is not None:
            self.belief = self.belief.given(evidence)

    def observe(self, move: Move) -> None:
        super().observe(move)
        if move.result and move.result != INVALID:
            self.belief = self.belief.after(move)

    def finish(self, sunk: bool, revealed: Fleet | None) -> None:
        evidence = self.belief.evidence
        self.belief = self.belief.given(evidence.all_sunk() if sunk else evidence.going_on())

    def final_belief(self) -> np.ndarray:
        return self.belief.probabilities()

    def prepare(self) -> None:
        compile_kernels(self.rules)


def play(
    fleet: Fleet,
    players: Sequence[Contestant],
    seed: np.random.SeedSequence,
    script: Sequence[Entry] | None = None,
) -> SharedReferee:
    """One game for one or two players, up to any bot's fault. A `script` replays a saved game."""
    referee, scripted = start(fleet, players, seed), defaultdict(list)
    for turn, seat, move in script or ():
        scripted[turn, seat].append(move)
    with suppress(Fault):
        while (acting := referee.next_turn()) is not None:
            seen = take_turn(
                referee, players[acting], None if script is None else scripted[referee.round, acting]
            )
            for other in players:
                if other is not players[acting]:
                    other.watch(seen)
        for player in players:
            player.finish(referee.sunk, fleet if fleet.rules.reveal else None)
    return referee


def start(fleet: Fleet, players: Sequence[Contestant], seed: np.random.SeedSequence) -> SharedReferee:
    """Start the players, each with chance of its own, and return the referee of their game."""
    noise, *streams = (np.random.default_rng(child) for child in seed.spawn(1 + len(players)))
    for player, rng in zip(players, streams, strict=True):
        player.first = rng is streams[0]
        player.start(rng, alone=len(players) == 1)
    return SharedReferee(fleet, len(players), noise)


def take_turn(referee: SharedReferee, player: Contestant, script: Iterable[Move] | None = None) -> list[Move]:
    """Let the player act, or follow the `script`. Returns the actions as the other player sees them."""
    player.begin_turn()
    seen = []
    for action in islice(player.actions() if script is None else script, len(ACTIONS)):
        player.observe(referee.act(action))
        seen.append(action.unseen())
        if referee.sunk:
            break
    player.end_turn()
    return seen
