"""Exact posteriors from a user's own pgmpy network."""

import math
import warnings
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from battlebayes.support.errors import Contradiction, InputError

MOST_STATES = 1_000_000


class JointPosterior(NamedTuple):
    states: list[Any]
    probability: np.ndarray
    log_evidence: float


def joint_posterior(
    network: Any, variables: Sequence[Hashable], evidence: Mapping[Any, Any]
) -> JointPosterior:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # pgmpy warns about its own imports.
        from pgmpy.inference import VariableElimination

    try:
        solver = VariableElimination(network)
    except ValueError as error:
        raise InputError(f"the network is incomplete: {error}") from None
    _check(network.states, variables, evidence)

    # A single query would leave out the evidence that does not bear on it, and so miss a contradiction there.
    seen: dict[Any, Any] = {}
    log_evidence = 0.0
    for node, state in evidence.items():
        chance = solver.query([node], seen, show_progress=False).values[network.states[node].index(state)]
        if not chance > 0:
            raise Contradiction(
                f"the network gives {node} = {state!r} no chance" + f", given {seen}" * bool(seen)
            )
        seen[node], log_evidence = state, log_evidence + math.log(chance)

    joint = solver.query(list(variables), seen, show_progress=False)
    probability = joint.values.transpose([joint.variables.index(node) for node in variables]).ravel()
    states = list(product(*(joint.state_names[node] for node in variables)))
    return JointPosterior(
        states if len(variables) > 1 else [own for (own,) in states], probability, log_evidence
    )


def _check(
    states: Mapping[Any, list[Any]], variables: Sequence[Hashable], evidence: Mapping[Any, Any]
) -> None:
    for node in (*variables, *evidence):
        if node not in states:
            raise InputError(f"the network has no variable {node!r}; it has {', '.join(map(str, states))}")
        if node in evidence and evidence[node] not in states[node]:
            raise InputError(f"{node} has no state {evidence[node]!r}; it has {states[node]}")
    if not variables or len({*variables, *evidence}) < len(variables) + len(evidence):
        raise InputError("ask for one or more different variables that are not in the evidence")
    if (size := math.prod(len(states[node]) for node in variables)) > MOST_STATES:
        raise InputError(f"those variables have {size:,} joint states; the limit is {MOST_STATES:,}")
