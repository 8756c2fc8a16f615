"""The exact posterior on one core with nothing remembered, beside a plain baseline and pgmpy."""

import warnings
from dataclasses import replace

import numpy as np
from common import SHARED, milliseconds, reference_positions, show
from numba import njit
from numba.extending import intrinsic

from battlebayes import FleetBelief, FleetPrior, Rules, load_history
from battlebayes.game.board import board_of
from battlebayes.inference import solving

ORDER = (0, 1, 4, 2, 3)
"""The two ships of 3 come last, so that one pass gives the marginals of both."""
PLACEMENTS, BYTES = 160, 20
"""Of a ship of 3. With constant sizes and bytes as lanes, the baseline's popcounts vectorise."""


@intrinsic
def add_popcount(context, count, bits, mask):
    """In 8 bits throughout, where numba would widen to 64."""

    def generate(context, builder, signature, arguments):
        return builder.add(arguments[0], builder.ctpop(builder.and_(arguments[1], arguments[2])))

    return count(count, bits, mask), generate


@njit
def popcount_baseline(clear, last_bits, last_free, twin_bits, sizes):
    """Three loops, and the last two ships by popcount."""
    uses, free = np.zeros((4, 180), np.int64), np.empty(BYTES, np.uint8)
    partners, last_uses = np.empty(PLACEMENTS, np.uint8), np.zeros(PLACEMENTS, np.int32)
    free_of_two = np.empty(PLACEMENTS, np.uint8)
    for a in range(sizes[0]):
        for b in range(sizes[1]):
            if not clear[0, 1, a, b]:
                continue
            for d in range(PLACEMENTS):
                free_of_two[d] = last_free[0, a, d] & last_free[1, b, d]
            for c in range(sizes[2]):
                if not (clear[0, 2, a, c] and clear[1, 2, b, c]):
                    continue
                for byte in range(BYTES):
                    free[byte] = last_bits[0, a, byte] & last_bits[1, b, byte] & last_bits[2, c, byte]
                for d in range(PLACEMENTS):
                    count = np.uint8(0)
                    for byte in range(BYTES):
                        count = add_popcount(count, twin_bits[byte * PLACEMENTS + d], free[byte])
                    partners[d] = count
                layouts = np.int32(0)
                for d in range(PLACEMENTS):
                    own = np.int32(partners[d] & free_of_two[d] & last_free[2, c, d])
                    last_uses[d] += own
                    layouts = np.int32(layouts + own)
                uses[0, a] += layouts
                uses[1, b] += layouts
                uses[2, c] += layouts
    uses[3, :PLACEMENTS] = last_uses
    return uses


def bit_sets(rules: Rules) -> tuple[np.ndarray, ...]:
    board, clear = board_of(rules), np.zeros((5, 5, 180, 180), bool)
    for role, ship in enumerate(ORDER):
        for index, placement in enumerate(np.flatnonzero(board.fits[ship])):
            free = ~board.clashes(board.boxes[ship, placement])
            for other_role, other in enumerate(ORDER):
                clear[role, other_role, index, : board.fits[other].sum()] = free[other, board.fits[other]]
    last = clear[:4, 4, :, :PLACEMENTS]
    bits = np.packbits(last, axis=-1)
    return (
        clear,
        bits,
        255 * last.astype(np.uint8),
        bits[3, :PLACEMENTS].T.ravel(),
        board.fits.sum(axis=1)[list(ORDER)],
    )


def fresh_posterior(rules: Rules, weights: np.ndarray | None = None) -> np.ndarray:
    solving.forget()
    return FleetBelief(rules, weights).probabilities()


def against_popcount(touching: str) -> list[object]:
    rules = replace(Rules(), touching=touching)
    tables, weights = bit_sets(rules), np.random.default_rng(0).uniform(0.5, 2, (5, 200))
    assert popcount_baseline(*tables)[0].sum() == FleetBelief(rules).layouts
    ours, theirs = (
        milliseconds(lambda: fresh_posterior(rules), 20),
        milliseconds(lambda: popcount_baseline(*tables), 10),
    )
    weighted = milliseconds(lambda: fresh_posterior(rules, weights), 20)
    return [touching, ours, weighted, theirs, f"{theirs.mean / ours.mean:.1f}x"]


def against_pgmpy() -> list[object]:
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.inference import VariableElimination

    rules = Rules(rows=8, cols=8, ships={"battleship": 4, "cruiser": 3, "submarine": 3, "destroyer": 2})
    network = FleetBelief(rules).to_pgmpy()
    engine, evidence = VariableElimination(network), network.graph["evidence"]
    ours = milliseconds(lambda: fresh_posterior(rules), 200)
    theirs = milliseconds(
        lambda: [engine.query([ship], evidence, show_progress=False) for ship in rules.names], 10
    )
    return [ours, theirs, f"{theirs.mean / ours.mean:.0f}x"]


def accuracy() -> list[list[object]]:
    errors, counted = [], 0
    for position in reference_positions():
        belief = FleetBelief(Rules(**position["rules"]))
        for move in position["moves"]:
            belief = belief.observe(**move)
        errors.append(abs(belief.grid().to_numpy() - position["probability"]).max())
        counted += belief.layouts == position["layouts"]
    if not errors:
        return []
    (people,) = load_history(SHARED / "human_cells.csv")
    off = abs(
        FleetPrior.load("human").to_frame()[["probability", "uniform"]].T - people.counts / people.fleets
    ).T.max()
    return [
        [f"reference positions, {counted} of {len(errors)} counts equal", f"{max(errors):.0e}"],
        [
            "the human prior against people's frequencies",
            f"{off.probability:.5f} (uniform: {off.uniform:.3f})",
        ],
    ]


if __name__ == "__main__":
    header = [
        "10x10, five free ships: touching",
        "ms",
        "ms with weights",
        "popcount baseline, ms",
        "speed-up",
    ]
    show(header, map(against_popcount, ("allowed", "corners", "never")))
    show(["8x8, ships 4-3-3-2: ms", "pgmpy's variable elimination, ms", "speed-up"], [against_pgmpy()])
    show(["accuracy", "largest error in a cell"], accuracy())
