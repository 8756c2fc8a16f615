"""Learned habits as a frame, a network, words and a picture."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.belief import Counts
from battlebayes.support.errors import InputError
from battlebayes.turns.definition.view import Situation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

COLUMNS = ["seat", "seen", "action", "probability", "count", "deviation"]
SHOWN_SITUATIONS, SHOWN_ACTIONS, PLOTTED_ACTIONS = 12, 3, 9
SHOWN_WEIGHT = 0.05
MAX_NETWORK_CELLS = 20_000_000


def frame(situations: Sequence[Situation], counts: Counts) -> pd.DataFrame:
    import pandas as pd

    tables = counts.predict().probability.tolist(), counts.observed.tolist(), counts.deviation().tolist()
    rows = [
        (situation.seat, situation.seen, *values)
        for situation, *own in zip(situations, *tables, strict=True)
        for values in zip(situation.actions, *own, strict=False)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def network(habits: pd.DataFrame) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own imports.
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

    codes, names = {}, {}
    for column in ("action", "seat", "seen"):
        codes[column], labels = habits[column].factorize()
        names[column] = labels.tolist()
    if np.prod(shape := [len(own) for own in names.values()]) > MAX_NETWORK_CELLS:
        raise InputError(f"a network of these habits would pass the limit of {MAX_NETWORK_CELLS:,} cells")
    actions, visits = np.zeros(shape), np.zeros(shape[:0:-1])
    np.add.at(actions, tuple(codes.values()), habits.probability)
    np.add.at(visits, (codes["seen"], codes["seat"]), habits["count"])
    actions += actions.sum(axis=0) == 0  # What one seat saw and another never did has no probability anyway.
    model = DiscreteBayesianNetwork([("seat", "seen"), ("seat", "action"), ("seen", "action")])
    for variable, parents, table in (
        ("seat", [], visits.sum(axis=0)),
        ("seen", ["seat"], visits),
        ("action", ["seat", "seen"], actions),
    ):
        values = (table / table.sum(axis=0)).reshape(len(table), -1)
        sizes = [len(names[own]) for own in parents]
        states = {own: names[own] for own in (variable, *parents)}
        model.add_cpds(TabularCPD(variable, len(table), values, parents or None, sizes or None, states))
    return model


def summary(habits: pd.DataFrame, weights: dict[str, float]) -> str:
    heavy = sorted((own for own in weights.items() if own[1] >= SHOWN_WEIGHT), key=lambda own: -own[1])
    lines = ["Its counts shrink toward this mixture:"]
    lines += [
        f"{weight:>6.0%}  {name.replace('same', 'its own play with the same')}" for name, weight in heavy
    ]
    lines.append("In its commonest situations:")
    for (seat, seen), own in _commonest(habits):
        likeliest = own.nlargest(SHOWN_ACTIONS, "probability")
        actions = ", ".join(f"{row.action} {row.probability:.0%}" for row in likeliest.itertuples())
        lines.append(f"{own['count'].sum():>6.0f}  {_label(seat, seen, 110)}: {actions}")
    return "\n".join(lines)


def plot(habits: pd.DataFrame, ax: Axes | None) -> Axes:
    import pandas as pd
    from matplotlib import pyplot

    ax = ax or pyplot.subplots(figsize=(9, 4.5), layout="constrained")[1]
    groups = _commonest(habits)
    table = pd.DataFrame([own.groupby("action", sort=False).probability.sum() for _, own in groups]).fillna(0)
    rare = table.sum().sort_values(ascending=False).index[PLOTTED_ACTIONS:]
    if len(rare):
        table = table.drop(columns=rare).assign(others=table[rare].sum(axis=1))
    table.plot.barh(stacked=True, width=0.8, ax=ax)
    ax.set_yticks(
        range(len(groups)), [fill(_label(*key, 95), 55) for key, _ in groups], parse_math=False, size=8
    )
    ax.invert_yaxis()
    for text in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
        text.set_parse_math(False)
    ax.set(xlim=(0, 1), xlabel="probability", title="Habits in the commonest situations")
    return ax


def _commonest(habits: pd.DataFrame) -> list[tuple[tuple[int, str], pd.DataFrame]]:
    groups = habits.groupby(["seat", "seen"])
    return [(key, groups.get_group(key)) for key in groups["count"].sum().nlargest(SHOWN_SITUATIONS).index]


def _label(seat: int, seen: str, width: int) -> str:
    return f"seat {seat} sees {shorten(seen, width, placeholder=' ...') or 'nothing'}"
