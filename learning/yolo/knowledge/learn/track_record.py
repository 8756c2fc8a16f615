"""Correcting a rule's probability by how often such rules have proved true.

The hypotheses that are weighed leave some things out, such as hidden sprites and steps that are misread in
the same way each time. So the log odds from the evidence are shrunk, and shifted by the class of the rule
(Platt scaling). benchmarks/knowledge_fit.py fits the numbers on games whose descriptions are known.
"""

import math

SLOPE = 0.77
SHIFTS = {
    "block": 0.68, "circumstance": -1.02, "ending": 1.2, "motion": -0.04, "spawn": -0.05, "strike": 0.9,
    "time": -0.9, "timer": -0.07, "touch": 0.51, "use": 0.79,
}  # fmt: skip
LEAST, MOST = 0.02, 0.998
"""Beyond these, more evidence says nothing more about the things left out."""


def log_odds(probability: float) -> float:
    clipped = min(max(probability, LEAST), MOST)
    return math.log(clipped / (1 - clipped))


def corrected(probability: float, rule_class: str) -> float:
    return 1 / (1 + math.exp(-SLOPE * log_odds(probability) - SHIFTS[rule_class]))
