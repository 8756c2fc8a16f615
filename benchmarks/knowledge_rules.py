"""The rule classifier: exact recovery, and accuracy beside a decision tree and RIPPER."""

import warnings

import numpy as np
import pandas as pd
from common import scaled, show
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

from battlebayes.belief.intervals import mean_interval
from learning.yolo import ConjunctiveRuleClassifier

GRID = pd.DataFrame([(first, second) for first in range(20) for second in range(20)], columns=["I1", "I2"])
WRONG = 0.05


def truth(held):
    return ((held.I1 > 5) & (held.I2 < 10)).to_numpy()


def examples(seed, count):
    rng = np.random.default_rng(seed)
    held = pd.DataFrame(rng.integers(20, size=(count, 2)), columns=GRID.columns)
    return held, truth(held) ^ (rng.random(count) < WRONG)


def recovery(runs):
    printed = predicted = 0
    for seed in range(runs):
        fitted = ConjunctiveRuleClassifier().fit(*examples(seed, 400))
        rules = fitted.to_frame()
        printed += list(rules.rule) == ["I1 > 5 and I2 < 10", "otherwise"] and list(rules.label) == [
            True,
            False,
        ]
        predicted += (fitted.predict(GRID) == truth(GRID)).all()
    show(
        ["400 examples, 5% wrong labels", "runs"],
        [
            ["prints exactly the rule", f"{printed} of {runs}"],
            ["right on all 400 inventories", f"{predicted} of {runs}"],
        ],
    )


def ripper(held, labels, seed, columns=lambda frame: frame):
    if labels.all() or not labels.any():
        return np.full(len(GRID), labels[0])
    fitted = RIPPER(random_state=seed)
    fitted.fit(columns(held), labels.astype(int), pos_class=1)
    return np.array(fitted.predict(columns(GRID)), dtype=bool)


def thresholds(frame):
    """RIPPER only bins numbers, so it is also tried with every threshold as a column of its own."""
    return pd.DataFrame({f"{name}>{cut}": frame[name] > cut for name in frame for cut in range(19)})


def pruned_tree(held, labels, seed):
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=seed), {"max_leaf_nodes": [2, 3, 4, 8]}, cv=KFold(4)
    )
    return search.fit(held, labels).predict(GRID)


LEARNERS = {
    "ours": lambda held, labels, _: ConjunctiveRuleClassifier().fit(held, labels).predict(GRID),
    "tree": lambda held, labels, seed: (
        DecisionTreeClassifier(random_state=seed).fit(held, labels).predict(GRID)
    ),
    "tree, size by cross-validation": pruned_tree,
    "RIPPER": ripper,
    "RIPPER, given the thresholds": lambda held, labels, seed: ripper(held, labels, seed, thresholds),
}


def accuracy(count, runs):
    scores = np.array(
        [
            [
                100 * (learn(*examples(1000 + seed, count), seed) == truth(GRID)).mean()
                for learn in LEARNERS.values()
            ]
            for seed in range(runs)
        ]
    )
    rival = 1 + scores[:, 1:].mean(axis=0).argmax()
    return [count, *map(mean_interval, scores.T), mean_interval(scores[:, 0] - scores[:, rival])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    recovery(scaled(100))
    show(
        ["examples", *LEARNERS, "lead over the best"],
        (accuracy(count, scaled(60)) for count in (20, 50, 200)),
    )
