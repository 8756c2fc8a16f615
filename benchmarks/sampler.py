"""The sampler at its default effort, against exact answers."""

from functools import reduce

import numpy as np
from common import on_all_cores, reference_positions, scaled, show

from battlebayes import FleetBelief, Referee, Rules
from battlebayes.game import Move
from battlebayes.inference import Effort
from battlebayes.players import make_hider


def compare(rules: Rules, moves: list[Move], seed: int) -> tuple[float, np.ndarray]:
    """The largest error, and each cell's error in units of its reported standard error."""
    exact = reduce(FleetBelief.after, moves, FleetBelief(rules, effort=Effort(exact=np.inf)))
    sampled = reduce(FleetBelief.after, moves, FleetBelief(rules, seed=seed, effort=Effort(exact=0)))
    error, reported = sampled.probabilities() - exact.probabilities(), sampled.posterior.cell_error
    return abs(error).max(), error[reported > 1e-6] / reported[reported > 1e-6]


def references() -> list[tuple[Rules, list[Move]]]:
    positions = [(Rules(**position["rules"]), position["moves"]) for position in reference_positions()]
    return [(rules, [Move.parse(rules, **move) for move in moves]) for rules, moves in positions]


def tangles() -> list[tuple[Rules, list[Move]]]:
    """Clustered fleets, with 60% of the cells shot and nothing said but hit or miss."""
    positions = []
    for side, lengths in ((10, (5, 4, 3, 3, 2)), (12, (5, 4, 4, 3, 3, 3, 2, 2, 2))):
        ships = {f"ship{index}": length for index, length in enumerate(lengths)}
        rules = Rules(rows=side, cols=side, feedback="hit-miss", ships=ships)
        for rng in np.random.default_rng(side).spawn(4):
            referee = Referee(make_hider("clustered", rules).hide(rng))
            cells = rng.permutation(rules.cells)[: rules.cells * 6 // 10].tolist()
            positions.append((rules, [referee.shoot(cell) for cell in cells]))
    return positions


def summarise(name: str, positions: list[tuple[Rules, list[Move]]]) -> list[object]:
    results = on_all_cores(
        compare, [(*position, seed) for position in positions for seed in range(scaled(2))]
    )
    scores = np.concatenate([score for _, score in results])
    return [
        name,
        len(results),
        f"{max(error for error, _ in results):.4f}",
        f"{(abs(scores) < 2.09).mean():.1%}",
    ]


if __name__ == "__main__":
    sets = {"the reference positions": references(), "touching ships, many unexplained hits": tangles()}
    rows = (summarise(name, positions) for name, positions in sets.items() if positions)
    show(["positions", "runs", "largest error", "cells inside their 95% interval"], rows)
