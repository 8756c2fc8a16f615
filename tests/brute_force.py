"""Battleship by listing everything. It shares no geometry and no referee with the product."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from battlebayes import InputError, Rules
from battlebayes.game import Move

TOUCHING = ["allowed", "corners", "never"]
FEEDBACK = ["sunk", "named", "sunk-unnamed", "hit-miss", "sunk-shown"]


def placements(rules, length):
    """Placement number -> set of (row, col)."""
    found = {}
    for down, row, col in product(range(1 + (length > 1)), range(rules.rows), range(rules.cols)):
        cells = frozenset((row + step * down, col + step * (1 - down)) for step in range(length))
        if all(r < rules.rows and c < rules.cols for r, c in cells):
            found[(down * rules.rows + row) * rules.cols + col] = cells
    return found


@cache
def clash(touching, first, second):
    gaps = {(abs(a[0] - b[0]), abs(a[1] - b[1])) for a in first for b in second}
    banned = {
        "allowed": {(0, 0)},
        "corners": {(0, 0), (0, 1), (1, 0)},
        "never": {(0, 0), (0, 1), (1, 0), (1, 1)},
    }
    return bool(gaps & banned[touching])


@cache
def all_layouts(rules):
    """Each as (placement numbers, sets of cells)."""
    layouts = [((), ())]
    for length in rules.lengths:
        options = placements(rules, length).items()
        layouts = [
            ((*numbers, number), (*hulls, hull))
            for numbers, hulls in layouts
            for number, hull in options
            if not any(clash(rules.touching, hull, other) for other in hulls)
        ]
    return layouts


def answers(rules, hulls, cells):
    shot = set()
    for cell in cells:
        shot.add(spot := divmod(cell, rules.cols))
        ship = next((ship for ship, hull in enumerate(hulls) if spot in hull), None)
        if ship is None:
            yield Move(cell, "miss")
            continue
        sunk = hulls[ship] <= shot and rules.feedback != "hit-miss"
        named = rules.feedback == "named" or (rules.feedback == "sunk" and sunk)
        shown = hulls[ship] if sunk and rules.feedback == "sunk-shown" else ()
        hull = tuple(sorted(row * rules.cols + col for row, col in shown))
        yield Move(cell, "sunk" if sunk else "hit", rules.names[ship] if named else "", hull=hull)


def consistent(rules, moves):
    cells = [move.cell for move in moves]
    return [
        (numbers, hulls)
        for numbers, hulls in all_layouts(rules)
        if all(given == move for given, move in zip(answers(rules, hulls, cells), moves, strict=True))
    ]


def posterior(rules, moves, weight_of=lambda numbers, hulls: 1.0):
    """Each layout's probability, each cell's, and each placement's."""
    layouts = consistent(rules, moves)
    chances = np.array([weight_of(*layout) for layout in layouts])
    chances = chances / chances.sum()
    cells, marginals = np.zeros((rules.rows, rules.cols)), np.zeros((len(rules.ships), 2 * rules.cells))
    for chance, (numbers, hulls) in zip(chances, layouts, strict=True):
        marginals[range(len(numbers)), numbers] += chance
        for spot in frozenset().union(*hulls):
            cells[spot] += chance
    return dict(zip((numbers for numbers, _ in layouts), chances, strict=True)), cells.ravel(), marginals


def fewest_shots(rules, weights):
    """Expectimax over every order of shots."""
    layouts = all_layouts(rules)
    occupied = [{row * rules.cols + col for hull in hulls for row, col in hull} for _, hulls in layouts]

    @cache
    def cost(left, shot):
        options = set().union(*(occupied[index] for index in left)) - shot
        totals = []
        for cell in options:
            groups = defaultdict(list)
            for index in left:
                groups[list(answers(rules, layouts[index][1], [*shot, cell]))[-1]].append(index)
            totals.append(sum(cost(tuple(group), shot | {cell}) for group in groups.values()))
        return min(totals) + sum(weights[index] for index in left) if totals else 0

    return cost(tuple(range(len(layouts))), frozenset()) / sum(weights)


@st.composite
def small_rules(draw, most_ships=6):
    rows, cols = draw(st.integers(1, 4)), draw(st.integers(2, 5))
    lengths = draw(st.lists(st.integers(1, 4), min_size=1, max_size=most_ships))
    try:
        rules = Rules(
            rows=rows,
            cols=cols,
            touching=draw(st.sampled_from(TOUCHING)),
            feedback=draw(st.sampled_from(FEEDBACK)),
            ships={f"ship{index}": length for index, length in enumerate(lengths)},
        )
    except InputError:
        assume(False)
    assume(np.prod([len(placements(rules, length)) for length in lengths]) < 60_000)
    return rules


@st.composite
def positions(draw, most_ships=6):
    """Rules, and moves that some fleet really answers."""
    rules = draw(small_rules(most_ships))
    _, hulls = draw(st.sampled_from(all_layouts(rules)))
    cells = draw(st.permutations(range(rules.cells)))[: draw(st.integers(0, rules.cells))]
    return rules, list(answers(rules, hulls, cells))


def random_position(rules, shots, rng):
    layouts = all_layouts(rules)
    return list(
        answers(rules, layouts[rng.integers(len(layouts))][1], rng.permutation(rules.cells)[:shots].tolist())
    )


def observed(belief, moves):
    for move in moves:
        belief = belief.checked(move)
    return belief
