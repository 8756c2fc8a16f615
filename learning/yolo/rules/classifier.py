"""The rule learner as a scikit-learn estimator."""

from __future__ import annotations

from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from battlebayes.belief import Belief
from battlebayes.support.errors import InputError, whole_number
from learning.yolo.rules.posterior import RulePosterior
from learning.yolo.rules.search import Settings


class _Examples:
    """Everything seen so far. The search waits for the first question, so that adding is cheap."""

    def __init__(self, classes: int, settings: Settings) -> None:
        self.classes, self.settings = max(classes, 2), settings
        self.counts: dict[tuple[float, ...], list[int]] = {}

    def add(self, values: np.ndarray, labels: np.ndarray) -> None:
        for row, label in zip(values.tolist(), labels.tolist(), strict=True):
            self.counts.setdefault(tuple(row), [0] * self.classes)[label] += 1
        vars(self).pop("posterior", None)

    @cached_property
    def posterior(self) -> RulePosterior:
        values, counts = zip(*sorted(self.counts.items()), strict=True)
        return RulePosterior(np.array(values), np.array(counts, dtype=float), self.settings)


class ConjunctiveRuleClassifier(ClassifierMixin, BaseEstimator):
    """A posterior over decision lists whose rules are conjunctions of thresholds.

    `noise` is the share of wrong labels expected before any are seen. `brevity` is the prior probability
    that a rule ends after a condition, and a list after a rule. The search gives up after `effort` lists
    in a row that lead to nothing better.

    Each line of a list stands for one class, and a wrong label weakens it without ruling it out. Predictions
    average over the best 500 lists, so the posterior is exact among those and not over all. A threshold is
    equally likely anywhere between the two values that pin it, and is printed at their middle. A feature has
    at most 255 thresholds: with more values, each of 255 stretches keeps the one that best parts the classes.

    >>> held = pd.DataFrame({"keys": [0, 0, 0, 0, 1, 2, 1], "coins": [3, 0, 5, 1, 3, 0, 4]})
    >>> door = ConjunctiveRuleClassifier().fit(held, ["shut"] * 4 + ["opens"] * 3)
    >>> print(door.describe())
    keys > 0 -> opens  (97%, 3 examples)
    otherwise -> shut  (97%, 4 examples)
    """

    def __init__(
        self,
        noise: float = 0.05,
        brevity: float = 0.5,
        max_conditions: int = 4,
        max_rules: int = 12,
        effort: int = 30,
    ) -> None:
        self.noise = noise
        self.brevity = brevity
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.effort = effort

    def fit(self, X: ArrayLike, y: ArrayLike) -> ConjunctiveRuleClassifier:
        self.__dict__.pop("classes_", None)
        self.partial_fit(X, y)
        self.noise_  # noqa: B018 (searching now keeps the cost of fitting out of `predict`)
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> ConjunctiveRuleClassifier:
        """Add examples, with the same result as one `fit` to them all. New classes may come at any time."""
        first = not hasattr(self, "classes_")
        values, labels = validate_data(self, X, y, reset=first, dtype=np.float64)
        check_classification_targets(labels)
        earlier = [] if first else [self.classes_]
        known = unique_labels(labels, *earlier, *([] if classes is None else [classes]))
        settings = self._settings()
        if first or len(known) > len(self.classes_) or settings != self._examples.settings:
            examples = _Examples(len(known), settings)
            for row, counts in () if first else self._examples.counts.items():
                by_class = dict(zip(self.classes_, counts, strict=False))
                examples.counts[row] = [by_class.get(label, 0) for label in known]
                examples.counts[row] += [0] * (examples.classes - len(known))
            self._examples: _Examples = examples
            self.classes_: np.ndarray = known
        self._examples.add(values, np.searchsorted(self.classes_, labels))
        return self

    def _settings(self) -> Settings:
        for name, value, most in (("noise", self.noise, 0.5), ("brevity", self.brevity, 1)):
            if not (isinstance(value, Real) and 0 < value < most):
                raise InputError(f"{name} must lie between 0 and {most}, not {value!r}")
        limits = (whole_number(name, getattr(self, name), 1) for name in Settings._fields[2:])
        return Settings(self.noise, self.brevity, *limits)

    @property
    def _posterior(self) -> RulePosterior:
        check_is_fitted(self, "classes_")
        return self._examples.posterior

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        probability = self._posterior.predict(self._checked(X))[:, : len(self.classes_)]
        return probability / probability.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]

    def information_gain(self, X: ArrayLike) -> np.ndarray:
        """For each row, the bits that its label is expected to tell about the rules."""
        return self._posterior.information_gain(self._checked(X))

    def _checked(self, X: ArrayLike) -> np.ndarray:
        return validate_data(self, X, reset=False, dtype=np.float64)

    @property
    def _names(self) -> Any:
        return getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])

    @property
    def belief_(self) -> Belief:
        """The posterior, with each list's conditions as its state."""
        posterior = self._posterior
        states = [
            "; ".join([*(posterior.words(rule, self._names) for rule in rules), "otherwise"])
            for rules in posterior.lists
        ]
        return Belief(posterior.belief.log_weights, states)

    @property
    def noise_(self) -> float:
        """The estimated share of labels that differ from their rule's, under the most probable list."""
        leaves = self._posterior.best()
        sizes = [leaf.counts.sum() for leaf in leaves]
        return 1 - float(np.average([leaf.probability.max() for leaf in leaves], weights=sizes))

    def to_frame(self) -> pd.DataFrame:
        """The most probable list, in order: `rule`, `label`, `probability` and `support`."""
        posterior = self._posterior
        rows = [
            (
                posterior.words(leaf.conditions, self._names) or "otherwise",
                self.classes_[leaf.label],
                leaf.probability.max(),
                int(leaf.counts.sum()),
            )
            for leaf in posterior.best()
        ]
        return pd.DataFrame(rows, columns=["rule", "label", "probability", "support"])

    def describe(self) -> str:
        return "\n".join(
            f"{rule} -> {label}  ({probability:.0%}, {support:,} example{'s' * (support != 1)})"
            for rule, label, probability, support in self.to_frame().itertuples(index=False)
        )

    def __str__(self) -> str:
        return self.describe() if hasattr(self, "classes_") else repr(self)
