"""The Bayes-net player of 471: it buys information by its value, reads the opponent, and guards its finds."""

from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy

import numpy as np

from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.move import BLOCK, INVALID, PEEK, SHOOT
from battlebayes.inference import FleetBelief
from battlebayes.players.aiming import aim
from battlebayes.players.base import best_cell
from battlebayes.players.battleship471.base import Believer
from battlebayes.players.battleship471.buffer import SURE, Stakes
from battlebayes.players.battleship471.probing import TUNING, best_probe
from battlebayes.players.bayes import compile_learner
from battlebayes.priors import FleetPrior, Sighting
from battlebayes.priors.conduct import BESIDE_MY_SHOT, Conduct

MODEL, BUFFER, BLOCKS, GENERATOR = PARTS = ("model", "buffer", "blocks", "generator")
RIVAL_DELAY = 0.1
"""What a turn is worth when an opponent is taking ships too, in shots."""
RIVAL_SHARE = 0.7
"""Of what is left to find, how much a search adds when the opponent would find some of it anyway."""
LOOSE_END, WAIT = 0.3, 0.2
"""A target waits while another cell is this likely but unsure, if firing gives away this many shots."""
HURRY = 0.8
"""The turns that a search by cheap peeks takes, for each point in the price of a find."""
MOST_HURRY = 8
"""The most points that a turn is worth for lack of rounds. Near a shot's cost, no peek would ever pay."""


class Bayes(Believer):
    """`without` switches off any of PARTS, to show what each is worth.

    `model` takes the opponent's actions as evidence. `buffer` fires first at the known targets that the
    opponent might take. `blocks` closes the cell where the opponent's chance of shooting times its gain is
    largest. `generator` learns how the boards are laid.
    """

    tuning = TUNING

    def __init__(
        self,
        rules: Rules,
        prior: FleetPrior | None = None,
        learns: bool = True,
        without: Collection[str] = (),
    ) -> None:
        super().__init__(rules)
        self.learns, self.parts = learns, set(PARTS) - set(without)
        self.learner = deepcopy(prior) or FleetPrior(rules).partial_fit([])
        self.opponent = self.learner.opponent_model()
        self._recall_generator()

    def start(self, rng: np.random.Generator, alone: bool) -> None:
        super().start(rng, alone)
        self.conduct, self._price = Conduct(self.rules), 0.0
        self._reading: np.ndarray | None = None
        self._informed, self._stalling = self.belief, False
        self._informed_from: FleetBelief | None = None

    def watch(self, actions: Sequence[Move]) -> list[Move]:
        valid = super().watch(actions)
        self.conduct.theirs(valid)
        self._stalling = {move.action for move in valid} == {BLOCK}
        return valid

    def observe(self, move: Move) -> None:
        super().observe(move)
        if move.result != INVALID:
            self.conduct.mine(move)

    @property
    def informed(self) -> FleetBelief:
        """The belief with what the opponent's actions suggest."""
        if self._informed_from is not self.belief:
            self._informed = self._informed_from = self.belief
            if self._reading is not None:
                self._informed = self.belief.given(self.belief.evidence.weighed(self._reading))
        return self._informed

    def read_opponent(self) -> None:
        reading, self.hazards = self.opponent.read(
            self.conduct, self._informed.evidence.board, self._informed.posterior.cells
        )
        self._reading, self._informed_from = reading if MODEL in self.parts else None, None

    def actions(self) -> Iterator[Move]:
        if not self.alone:
            self.read_opponent()
        while (move := self._next_probe()) is not None:
            yield move
        if (
            self._stalling
            and not self.table.used
            and self.informed.posterior.cells[self.table.blocked] > SURE
        ):
            # Passing could end the game, and the block cannot be renewed.
            elsewhere = best_cell(
                self.informed.posterior.cells, np.arange(self.rules.cells) != self.table.blocked, self.rng
            )
            yield Move(elsewhere, action=PEEK, cost=min(self.points.peek_costs))
        if not self.alone and BLOCKS in self.parts and (cells := self.blockable_cells()).any():
            yield Move(best_cell(self._stakes().threats, cells, self.rng), action=BLOCK)

    def finish(self, sunk: bool, revealed: Fleet | None) -> None:
        super().finish(sunk, revealed)
        if not self.learns:
            return
        if not self.alone:
            # From its own results only, or a wrong reading could confirm itself.
            known = self.belief.probabilities() if revealed is None else revealed.occupancy()
            self.opponent = self.opponent.after_game(self.conduct.counts(known))
        if GENERATOR in self.parts:
            self.learner.partial_fit([revealed or Sighting(self.rules, self.belief.moves, sunk)])
            self._recall_generator()

    def prepare(self) -> None:
        super().prepare()
        compile_learner()

    def _recall_generator(self) -> None:
        self.prior = self.learner.mixture(self.rules) if GENERATOR in self.parts else None

    def _stakes(self) -> Stakes:
        return Stakes(
            self.informed, np.zeros(self.rules.cells) if self.alone else self.hazards[self.conduct.lures()]
        )

    def _next_probe(self) -> Move | None:
        used, cells = self.table.used, self.open_cells()
        if {PEEK, SHOOT} <= used or not (cells & (self.informed.posterior.cells > 0)).any():
            return None
        stakes = self._stakes()
        target = None if SHOOT in used else self._target(stakes, cells)
        if target is not None and stakes.chances[target] > SURE:
            return Move(target)
        probe = self._probe(stakes, cells & (stakes.chances <= SURE))
        if probe is not None and probe.action not in used and (target is None or probe.action == PEEK):
            return probe  # Peek first: a doubtful target may then be sure, or gone.
        return None if target is None else Move(target)

    def _target(self, stakes: Stakes, cells: np.ndarray) -> int | None:
        """The head of the buffer, unless it can wait while peeks pin down the rest of its ship."""
        cells = cells & self._pays(stakes)
        if self.alone or BUFFER not in self.parts:
            sure = cells & (stakes.chances > SURE)
            return best_cell(stakes.chances, sure, self.rng) if sure.any() else None
        queue = stakes.queue(cells, self.table.unshot, self.hazards[BESIDE_MY_SHOT])
        if not queue:
            return None
        loose_ends = (cells & (stakes.chances > LOOSE_END) & (stakes.chances <= SURE)).any()
        return None if loose_ends and queue[0].delay > WAIT * self.points.shot_cost else queue[0].cell

    def _probe(self, stakes: Stakes, cells: np.ndarray) -> Move | None:
        """The best way to learn more, if what is left to find is worth it."""
        belief, cells = self.informed, cells & self._pays(stakes)
        if not cells.any():
            return None
        hunted = best_cell(aim(belief, cells).scores.clip(0), cells, self.rng)
        move, self._price = best_probe(belief, cells, hunted, self._delay(), self.tuning)
        worth = self._worth(belief).sum() * (1 if self.alone else RIVAL_SHARE)
        return move if self.tuning.search_share * self._price < worth else None

    def _pays(self, stakes: Stakes) -> np.ndarray:
        """The cells that may hold a ship which earns more than the shots to sink it."""
        return stakes.board.per_cell(self._worth(self.informed).clip(0)) > 0

    def _worth(self, belief: FleetBelief) -> np.ndarray:
        """For each placement, its probability times the profit still to be made on it."""
        intact, lengths = belief.evidence.intact.astype(float), belief.evidence.board.lengths[:, None]
        profit = (
            intact * (self.points.hit_reward - self.points.shot_cost)
            + (intact > 0) * lengths * self.points.sinking_reward
        )
        return belief.posterior.placements * profit

    def _delay(self) -> float:
        """What a turn is worth: something against a rival, and more as the rounds run short."""
        rounds_left = self.points.rounds_per_cell * self.rules.cells - self.round + 1
        needed = HURRY * self._price + (self.informed.posterior.cells * self.table.unshot).sum()
        shortage = min(max(needed / rounds_left - 1, 0), MOST_HURRY)
        return float(np.ceil(shortage)) + (0 if self.alone else RIVAL_DELAY * self.points.shot_cost)
