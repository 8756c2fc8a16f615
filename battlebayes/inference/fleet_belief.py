"""Where a hidden fleet may be, given a prior and the moves so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from battlebayes.belief import Belief
from battlebayes.game import Fleet, Move, Rules
from battlebayes.game.board import DIRECTIONS
from battlebayes.game.csv_files import read_moves
from battlebayes.game.move import PEEK
from battlebayes.inference import display, reasons, solving
from battlebayes.inference.checking import Checker
from battlebayes.inference.copied import Located
from battlebayes.inference.entropy import entropy_of
from battlebayes.inference.evidence import Evidence
from battlebayes.inference.habit import Habit
from battlebayes.inference.mixture import MixedPosterior, Mixture, Prior, as_mixture
from battlebayes.inference.posterior import Effort
from battlebayes.support.errors import Contradiction, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.tables import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

ENTROPY_DRAWS = 1000
TIE_DIGITS = 12
"""Probabilities that agree this far differ only by rounding."""
Cells = str | Iterable[str]


class FleetBelief:
    """The posterior over fleets. Immutable: `observe` returns a new belief.

    `rules` is a preset, a file, or a dictionary such as `run.settings["rules"]`. `seed` and `effort` matter
    only where something is estimated from samples.

    Without a `prior`, all layouts are equally likely. It is a FleetPrior, or an array of placement weights
    with a row for each ship, or one row for all. Column `row * cols + col` is the placement that starts at
    that cell and runs across, and the one that runs down stands `rows * cols` further on. A layout is as
    likely as the product of its ships' weights.

    >>> rules = Rules(rows=1, cols=6, ships={"tug": 2, "ferry": 3})
    >>> FleetBelief(rules).layouts, FleetBelief(rules).observe("A3", "miss").layouts
    (6, 1)
    """

    def __init__(
        self,
        rules: Rules | Mapping[str, Any] | PathLike = "classic",
        prior: Prior | Mixture | ArrayLike | None = None,
        *,
        seed: int = 0,
        effort: Effort | None = None,
    ) -> None:
        self.rules = Rules.from_dict(rules) if isinstance(rules, Mapping) else Rules.load(rules)
        self.prior = as_mixture(self.rules, prior)
        self.seed, self.effort = seed, effort or Effort()
        self.evidence = Evidence.empty(self.rules)

    def observe(
        self, cell: str, result: str | None, ship: str | None = None, *, percent: float | None = None
    ) -> FleetBelief:
        """Add a shot and its answer. Raises Contradiction if no fleet could have given that answer.

        An answer may say more or less than the rules would: a ship's name counts wherever it is given, and
        `sunk` needs none. Except under `hit-miss`, `hit` means that the ship did not sink.

        Under 471 a hit comes with `percent` destroyed, and the opponent's shot has the result None.
        """
        return self.checked(Move.parse(self.rules, cell, result, ship, percent=percent))

    def peek(self, cell: str, ship: str | None, cost: int) -> FleetBelief:
        """Under 471, add a peek that answered with a ship's name, or with nothing."""
        return self.checked(Move.parse(self.rules, cell, "hit" if ship else "miss", ship, PEEK, cost))

    def observe_file(self, path: Table) -> FleetBelief:
        """Add the moves of a CSV file, a workbook or a DataFrame. An error names the first line at fault.

        The table may also be a board copied from a screen, with every cell of a sunk ship marked `sunk`.
        """
        return self.checked_all(read_moves(path, self.rules))

    def checked(self, move: Move) -> FleetBelief:
        """Add a move that may be wrong. A sinking that shows its ship implies hits on the other cells."""
        return self.given(self._checker.add(self.evidence, move))

    def checked_all(self, moves: Iterable[Located]) -> FleetBelief:
        """Add moves that may be wrong, each after where it was read. They may be a copied board."""
        return self.given(self._checker.add_all(self.evidence, moves))

    @property
    def _checker(self) -> Checker:
        return Checker(self.prior, self.seed)

    def assume(self, occupied: Cells = (), *, empty: Cells = ()) -> FleetBelief:
        """What if these cells hold ships, and those do not? Raises Contradiction if that cannot be.

        Unlike a hit, an occupied cell has not been shot, and says nothing about a sinking.
        """
        belief = self
        for cell, holds in self._suppositions(occupied, empty):
            with suppress(Contradiction):
                belief = belief.given(belief.evidence.assuming(cell, holds))
                if self._checker.allows(belief.evidence):
                    continue
            content = "a ship" if holds else "water"
            raise Contradiction(
                f"no fleet that is still possible has {content} at {self.rules.cell_names[cell]}"
            )
        return belief

    def chance(self, occupied: Cells = (), *, empty: Cells = ()) -> float:
        """The probability that all of `occupied` hold ships, and none of `empty` does.

        >>> round(FleetBelief().observe("E5", "hit").chance(occupied=["E6", "E7"]), 2)
        0.26
        """
        belief, joint = self, 1.0
        for cell, holds in self._suppositions(occupied, empty):
            ship = belief.probabilities()[cell]
            if not (own := ship if holds else 1 - ship):
                return 0.0
            if own < 1:
                belief, joint = belief.given(belief.evidence.assuming(cell, holds)), joint * own
        return float(joint)

    def _suppositions(self, occupied: Cells, empty: Cells) -> list[tuple[int, bool]]:
        return [
            (self.rules.cell(name), holds)
            for names, holds in ((occupied, True), (empty, False))
            for name in ([names] if isinstance(names, str) else names)
        ]

    def after(self, move: Move) -> FleetBelief:
        """Add a move that a referee vouches for, without checking it."""
        return self.given(self.evidence.after(move))

    def given(self, evidence: Evidence) -> FleetBelief:
        """The belief under the same prior and other evidence."""
        if evidence is self.evidence:
            return self
        belief = object.__new__(FleetBelief)
        belief.rules, belief.prior, belief.evidence = self.rules, self.prior, evidence
        belief.seed, belief.effort = self.seed, self.effort
        return belief

    @property
    def moves(self) -> tuple[Move, ...]:
        """All that has been observed, in order."""
        return self.evidence.moves

    @property
    def shots(self) -> list[Move]:
        """The moves that were valid shots, by either player."""
        return [move for move in self.moves if move.fired]

    @property
    def unshot(self) -> np.ndarray:
        """For each cell in reading order, whether it may still be shot."""
        return self.evidence.unshot.copy()

    @cached_property
    def posterior(self) -> MixedPosterior:
        return self.prior.posterior(self.evidence, self.effort, self.seed)

    @property
    def exact(self) -> bool:
        """Whether the probabilities were counted, and not sampled."""
        return self.posterior.cell_error is None

    @property
    def standard_error(self) -> float:
        """The largest standard error of any cell's probability; 0 if exact."""
        error = self.posterior.cell_error
        return 0.0 if error is None else float(error.max())

    @property
    def placements(self) -> Belief:
        """Each ship's marginal distribution over its placements."""
        return Belief.from_weights(self.posterior.placements, self.evidence.board.names, self.rules.names)

    @property
    def habits(self) -> Belief:
        """Which of the prior's habits the hider follows in this game."""
        return self.posterior.habits

    @cached_property
    def layouts(self) -> int | float:
        """How many layouts agree with the moves, whatever the prior: an int if counted, else an estimate.

        On a board too crowded even for that it is NaN, and so are `entropy()` and `log_evidence`.
        """
        problems = [Habit(self.rules).problem(case)[0] for case in self.evidence.cases()]
        rng = np.random.default_rng(self.seed)
        return sum(solving.number_of_layouts(problem, self.effort, rng) for problem in problems)

    def probabilities(self, ship: str | None = None) -> np.ndarray:
        """For each cell in reading order, the chance that it holds a ship, or the named ship."""
        cells = self.posterior.cells
        if ship is not None:
            own = np.array(self.rules.names) == self.rules.ship(ship)
            cells = self.evidence.board.per_cell(self.posterior.placements * own[:, None])
        return np.where(cells > 1 - 1e-13, 1.0, cells)

    def best_shots(self, count: int = 5) -> pd.DataFrame:
        """The likeliest cells that have not been shot and may hold a ship: `cell, probability, why`."""
        import pandas as pd

        chances = self.probabilities() * self.unshot
        ranked = (-chances.round(TIE_DIGITS)).argsort(kind="stable")[: whole_number("count", count, 0)]
        rows = [
            (self.rules.cell_names[cell], chances[cell], self.why(cell)) for cell in ranked if chances[cell]
        ]
        return pd.DataFrame(rows, columns=["cell", "probability", "why"])

    def why(self, cell: int | str) -> str:
        """What makes a cell as likely as it is, in a few words."""
        number = self.rules.cell(cell) if isinstance(cell, str) else cell
        return reasons.why(self.evidence, self.posterior.placements, number)

    def wrecks(self) -> np.ndarray:
        """For each cell in reading order, whether it is surely part of a sunk ship."""
        return self.evidence.board.per_cell(self._sunk_placements) > reasons.CERTAIN

    def marked_shots(self) -> list[Move]:
        """The shots as a board shows them, with every cell of a sunk ship marked as sunk."""
        wrecks = self.wrecks()
        return [move._replace(result="sunk") if wrecks[move.cell] else move for move in self.shots]

    def afloat(self) -> list[str]:
        """The ships not known to be sunk. Of equal ships that no answer tells apart, the first ones."""
        sunk, lengths = self._sunk_placements.sum(axis=1), self.evidence.board.lengths
        gone = np.zeros(len(sunk), bool)
        for length in set(self.rules.lengths):
            equal = np.flatnonzero(lengths == length)[::-1]
            likeliest = equal[(-sunk[equal].round(TIE_DIGITS)).argsort(kind="stable")]
            gone[likeliest[: int(sunk[equal].sum() + 1 - reasons.CERTAIN)]] = True
        return [name for name, lost in zip(self.rules.names, gone, strict=True) if not lost]

    @property
    def _sunk_placements(self) -> np.ndarray:
        return self.posterior.placements * (self.evidence.intact == 0)

    def to_frame(self, ship: str | None = None) -> pd.DataFrame:
        """A row for each cell: `cell, row, col, probability`, and `standard_error` if sampled."""
        import pandas as pd

        row, col = np.divmod(np.arange(self.rules.cells), self.rules.cols)
        columns = {
            "cell": self.rules.cell_names,
            "row": row,
            "col": col,
            "probability": self.probabilities(ship),
        }
        if self.posterior.cell_error is not None and ship is None:
            columns["standard_error"] = self.posterior.cell_error
        return pd.DataFrame(columns)

    def grid(self, ship: str | None = None) -> pd.DataFrame:
        """The cell probabilities laid out as the board is."""
        import pandas as pd

        rows, cols = self.rules.rows, self.rules.cols
        return pd.DataFrame(
            self.probabilities(ship).reshape(rows, cols), self.rules.row_labels, self.rules.col_labels
        )

    def ships(self) -> pd.DataFrame:
        """A row for each possible placement: `ship, cell, direction, probability`, likeliest first."""
        import pandas as pd

        marginals = self.posterior.placements
        ship, placement = np.nonzero(marginals)
        order = np.lexsort((-marginals[ship, placement], ship))
        ship, placement = ship[order], placement[order]
        return pd.DataFrame(
            {
                "ship": np.array(self.rules.names)[ship],
                "cell": np.array(self.rules.cell_names)[placement % self.rules.cells],
                "direction": np.array(DIRECTIONS)[placement // self.rules.cells],
                "probability": marginals[ship, placement],
            }
        )

    def entropy(self, draws: int = ENTROPY_DRAWS) -> float:
        """The bits of uncertainty left about the whole layout.

        Exact for an exact belief under one set of placement weights. Otherwise a part of it is estimated
        from about `draws` layouts.
        """
        nats = entropy_of(self.prior, self.evidence, self.posterior, draws, self.seed)
        return float(np.maximum(nats, 0) / np.log(2))

    @property
    def log_evidence(self) -> float:
        """The log probability that the prior gave to these answers."""
        if len(self.prior.habits) > 1:
            return float(self.habits.log_evidence)
        return float(self.posterior.parts[0].log_total - self.prior.habits[0].log_total[0])

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Layouts drawn from the posterior, as an array of placements."""
        chosen = self.habits.sample(rng, size)
        layouts = np.empty((size, len(self.rules.ships)), np.int64)
        for index in np.unique(chosen):
            rows = chosen == index
            layouts[rows] = self.prior.habits[index].draw(self.evidence, rows.sum(), self.effort, rng)
        return layouts

    def sample(self, size: int = 1, seed: np.random.Generator | int = 0) -> list[Fleet]:
        """Fleets drawn from the posterior; independent and exact if the belief is exact."""
        return [Fleet(self.rules, layout) for layout in self.draw(size, np.random.default_rng(seed))]

    def plot(self, ship: str | None = None, ax: Axes | None = None) -> Axes:
        """A heat map with the shots marked."""
        title = self.describe() if ship is None else self.rules.ship(ship)
        return display.plot(self.grid(ship), self.marked_shots(), title, ax)

    def to_pgmpy(self, cells: Sequence[str] = ()) -> Any:
        """The same model as a pgmpy network. Query it with `evidence=network.graph["evidence"]`.

        It has a node for each ship, and for each pair of ships a node that says whether they keep clear.
        Each of `cells` gets a node such as `cell_E5`, with the states `empty` and `ship`. pgmpy's file
        formats hold the network without that evidence. Its tables may have up to 20 million entries.
        """
        from battlebayes.inference.network import build_network

        names = [cells] if isinstance(cells, str) else cells
        return build_network(self.prior, self.evidence, [self.rules.cell(name) for name in names])

    def describe(self) -> str:
        """One line: the shots taken, the layouts left, and how exact the answer is."""
        shots = f"{len(self.shots)} shot{'s' * (len(self.shots) != 1)}"
        method = "exact" if self.exact else f"sampled, standard error {self.standard_error:.2g}"
        if np.isnan(float(self.layouts)):
            return f"{shots}, {method}"
        layouts = f"{self.layouts:,}" if isinstance(self.layouts, int) else f"about {self.layouts:.2g}"
        return f"{shots}, {layouts} layout{'s' * (self.layouts != 1)}, {method}"

    def __repr__(self) -> str:
        return f"{self.describe()}\n{display.text(self.grid(), self.marked_shots())}"

    def _repr_html_(self) -> str:
        return display.html(self.grid(), self.marked_shots(), self.describe())
