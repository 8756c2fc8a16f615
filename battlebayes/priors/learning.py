"""From layouts to one habit, and the findings that make it up.

Start from uniform. Ask of every trait whether it came up more or less often than the habit so far
expects, and adopt the one with the best posterior odds; repeat while any is likelier real than not. Then
let a field over the cells, and counts of each ship's own placements, take up what traits could not. Several
traits can mimic one field, so the opposite order is tried too, and the better explanation wins.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, rel_entr

from battlebayes.belief import Belief, Counts
from battlebayes.game import Rules
from battlebayes.game.board import board_of
from battlebayes.game.rules import TOUCHING
from battlebayes.inference import Habit
from battlebayes.inference.geometry import RELATIONS, pair_counts
from battlebayes.priors.expectation import expected_counts
from battlebayes.priors.fields import fit_field
from battlebayes.priors.traits import PAIR_TRAITS, families_of, scopes_of, ships_apart
from battlebayes.support.errors import InputError

FAMILY_ODDS = 0.02
"""The prior odds that a hider has some trait of one family."""
NARROW_ODDS = 0.3
"""The same for all narrower scopes together, relative to all ships."""
PAIR_ODDS = 0.01
FIELD_ODDS = 0.2
SPOTS_ODDS = 0.02
TRAIT_STRENGTHS = np.array([1.5, 30.0])
"""A habit is either firm or a leaning."""
SPOT_STRENGTHS = np.geomspace(0.3, 3000, 9)
MOST_TRAITS = 12
PAIR_STEPS = 3
NEVER = np.log(0.03)
"""Contact that is rarer than this, relative to chance, counts as a rule. That keeps the posterior exact."""


class Finding(NamedTuple):
    who: str
    what: str
    probability: float
    seen: float | None = None
    """How often it was so, if it is a matter of yes or no."""
    expected: float | None = None
    """How often it would be, with all other findings but this one."""


class Learned(NamedTuple):
    habit: Habit
    findings: tuple[Finding, ...] = ()
    log_odds: float = 0.0
    """Of this habit against none, on the layouts that it was learned from."""


@dataclass
class _Trait:
    who: str
    what: str
    scope: np.ndarray
    """A mask of placements or of relations."""
    members: np.ndarray
    log_prior_odds: float
    log_weight: float = 0.0
    finding: Finding | None = None

    @property
    def of_pairs(self) -> bool:
        return self.scope.ndim == 1


def learn(rules: Rules, layouts: np.ndarray, name: str) -> Learned:
    """A layout that comes back counts once here: repeats are the business of Favourites."""
    if not len(layouts):
        return Learned(Habit(rules, name))
    distinct = np.unique(layouts, axis=0)
    fit = _Fit(rules, distinct)
    fit.adopt_traits()
    fit.adopt_field()
    fit.adopt_spots()
    if len(fit.traits) + len(fit.findings) > 1:
        rival = _Fit(rules, distinct)
        rival.adopt_spots(least_log_odds=len(distinct) / 2)
        rival.adopt_field()
        rival.adopt_traits()
        rival.adopt_spots()
        fit = max(fit, rival, key=lambda candidate: candidate.log_odds)
    return Learned(
        fit.habit(name),
        (*(trait.finding for trait in fit.traits if trait.finding), *fit.findings),
        float(fit.log_odds),
    )


def _weigh(seen: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts of (no, yes) on the last axis: the log Bayes factor of a habit, and its rate of yes."""
    shape = (*seen.shape[:-1], len(TRAIT_STRENGTHS), 2)
    counts = Counts(Belief.from_weights(np.broadcast_to(expected[..., None, :], shape)), TRAIT_STRENGTHS)
    counts = counts.add(seen[..., None, :])
    firmness = Belief(np.zeros(shape[:-1])).condition(counts.log_bayes_factor())
    return firmness.log_evidence, firmness.expect(counts.predict().probability[..., 1])


def _no_and_yes(yes: np.ndarray, total: np.ndarray) -> np.ndarray:
    return np.maximum(np.stack([total - yes, yes], axis=-1), 0)


class _Fit:
    def __init__(self, rules: Rules, layouts: np.ndarray) -> None:
        self.rules, self.board, self.layouts = rules, board_of(rules), layouts
        slots = self.board.fits.shape[1]
        self.seen = np.array([np.bincount(column, minlength=slots) for column in layouts.T], dtype=float)
        self.seen_pairs = pair_counts(self.board.shape, self.board.boxes, layouts).sum(axis=0)[:-1]
        self.log_weights, self.log_pairs = np.zeros(self.seen.shape), np.zeros(RELATIONS)
        self.traits: list[_Trait] = []
        self.findings: list[Finding] = []
        self.log_odds = 0.0
        # The pairs of a fleet are not independent: together they tell about as much as its ships less one.
        self.pair_worth = 2 / len(self.seen)
        self._refresh()

    def adopt_traits(self) -> None:
        for _ in range(MOST_TRAITS):
            candidate, log_odds = self._best_candidate()
            if log_odds <= 0 or any(
                (candidate.who, candidate.what) == (own.who, own.what) for own in self.traits
            ):
                break
            self.log_odds += log_odds
            self.traits.append(candidate)
            self._reweigh([candidate] * (0 if candidate.of_pairs else 2))
            self._reweigh(self.traits)
        # A trait that later ones explain as well is dropped.
        for trait in [trait for trait in self.traits if trait.finding and trait.finding.probability < 0.5]:
            self.traits = [kept for kept in self.traits if kept is not trait]
            self._shift(trait, -trait.log_weight)
        self._reweigh(self.traits)

    def adopt_field(self) -> None:
        field = fit_field(self.rules, self.seen, self.expected)
        log_odds = field.log_bayes_factor + np.log(FIELD_ODDS)
        if log_odds > 0:
            self.log_odds += log_odds
            order = np.array(self.rules.cell_names)[field.cells.argsort(kind="stable")]
            what = f"favour {', '.join(order[:-4:-1])} and shun {', '.join(order[:3])}, among other cells"
            self.findings.append(Finding("ships", what, float(expit(log_odds))))
            self.log_weights += field.log_weights
            self._refresh()

    def adopt_spots(self, least_log_odds: float = 0) -> None:
        for who, ships in ships_apart(self.rules).items():
            seen, expected = self.seen[ships].sum(axis=0), self.expected[ships].sum(axis=0)
            usable = expected > 0
            base = Belief.from_weights(np.tile(expected[usable], (len(SPOT_STRENGTHS), 1)))
            counts = Counts(base, SPOT_STRENGTHS).add(seen[usable])
            firmness = Belief.uniform(list(SPOT_STRENGTHS)).condition(counts.log_bayes_factor())
            log_odds = firmness.log_evidence + np.log(SPOTS_ODDS)
            if log_odds > least_log_odds:
                self.log_odds += log_odds
                predicted = firmness.expect(counts.predict().probability.T)
                self.log_weights[np.ix_(ships, usable)] += np.log(predicted) - base.log_probability[0]
                what = f"repeat, above all {self.board.names[seen.argmax()]}"
                self.findings.append(Finding(who, what, float(expit(log_odds))))
                self._refresh()

    def habit(self, name: str) -> Habit:
        log_pairs, touching = self.log_pairs.copy(), None
        for rule in range(self.board.clearance + 1, len(TOUCHING)):
            banned = slice(2 * self.board.clearance, 2 * rule)
            if (self.log_pairs[banned] < self.log_pairs.max() + NEVER).all() and self._has_room(
                TOUCHING[rule]
            ):
                touching, log_pairs[: 2 * rule] = TOUCHING[rule], log_pairs[2 * rule]
        has_weights = abs(self.log_weights).max() > 1e-9
        has_pairs = np.ptp(log_pairs[2 * self.board.clearance :]) > 1e-9
        alike = self.log_weights.copy()
        for ships in ships_apart(self.rules).values():
            alike[ships] = alike[ships].mean(axis=0)  # They differ only in how each was normalised.
        log_weights = alike.round(8) if has_weights else None
        return Habit(self.rules, name, log_weights, log_pairs.round(8) if has_pairs else None, touching)

    def _has_room(self, touching: str) -> bool:
        try:
            replace(self.rules, touching=touching)
        except InputError:
            return False
        return True

    def _refresh(self) -> None:
        weights, _ = Belief(np.where(self.board.fits, self.log_weights, -np.inf)).relative_weights()
        pairs = np.exp(self.log_pairs - self.log_pairs.max())
        arguments = self.board.clearance, self.board.boxes, weights, pairs, self.layouts
        self.expected, self.expected_pairs = expected_counts(*arguments)

    def _shift(self, trait: _Trait, step: float) -> None:
        """Change a trait's weight. Expectations follow: exactly for pairs, else ship by ship."""
        trait.log_weight += step
        if trait.of_pairs:
            self.log_pairs += step * trait.members
            self._refresh()
            return
        # The scope as a whole keeps its weight, so that only the choice within it changes.
        inside = self.expected * trait.scope
        before, after = inside.sum(axis=1), (inside * np.exp(step * trait.members)).sum(axis=1)
        change = trait.scope * (step * trait.members - np.log((after + 1e-300) / (before + 1e-300))[:, None])
        self.log_weights += change
        self.expected = self.expected * np.exp(change)

    def _tables(self, trait: _Trait) -> tuple[np.ndarray, np.ndarray]:
        """The counts of no and yes, seen and expected."""
        tables = (self.seen_pairs, self.expected_pairs) if trait.of_pairs else (self.seen, self.expected)
        worth = self.pair_worth if trait.of_pairs else 1
        seen, expected = (
            worth * _no_and_yes(own[trait.members].sum(), own[trait.scope].sum()) for own in tables
        )
        return seen, expected + 1e-9

    def _reweigh(self, traits: list[_Trait]) -> None:
        """Judge each trait against the habit without it, and set its weight to give the rate believed."""
        for trait in traits:
            if trait.of_pairs:
                self._shift(trait, -trait.log_weight)
            seen, expected = self._tables(trait)
            without = expected * [1, np.exp(-trait.log_weight)]
            log_factor, rate = _weigh(seen, without)
            chance, probability = without[1] / without.sum(), expit(log_factor + trait.log_prior_odds)
            trait.finding = Finding(
                trait.who, trait.what, float(probability), float(seen[1] / seen.sum()), float(chance)
            )
            wanted = float(np.clip(logit(rate) - logit(chance), -20, 20))
            self._shift(trait, wanted - trait.log_weight)
            # A ship is in several pairs at once, so a weight moves the rate by more than itself.
            for _ in range(PAIR_STEPS * trait.of_pairs):
                no, yes = self._tables(trait)[1]
                reached = np.log(yes / no) - logit(chance)
                if abs(reached - wanted) < 0.05 or reached * wanted <= 0:
                    break
                self._shift(trait, trait.log_weight * (np.clip(wanted / reached, 0.2, 2) - 1))
        if traits:
            self._refresh()

    def _best_candidate(self) -> tuple[_Trait, float]:
        scopes, ships = scopes_of(self.rules), len(self.seen)
        in_scope = scopes.members.reshape(len(scopes.names), -1).astype(float)
        scope_odds = np.where(np.arange(len(in_scope)), NARROW_ODDS / (len(in_scope) - 1), 1)
        groups = 2 * np.arange(ships)[:, None] + self.board.down
        candidates, tables = [], []
        for family in families_of(self.rules):
            width, counts = family.members.shape[1], []
            for values in (self.seen, self.expected):
                by_group = np.bincount(
                    (groups * width + family.classes).ravel(), values.ravel(), 2 * ships * width
                )
                by_scope = in_scope @ by_group.reshape(-1, width)
                counts.append(_no_and_yes(by_scope @ family.members.T, by_scope.sum(axis=1, keepdims=True)))
            log_odds = np.log(FAMILY_ODDS / len(family.names) * scope_odds)
            # The likelihood ratio is a cheap bound on the Bayes factor, good enough to rank one family.
            seen, expected = counts[0], counts[1] + 1e-9
            expected *= (seen.sum(axis=-1, keepdims=True) + 1e-9) / expected.sum(axis=-1, keepdims=True)
            ranking = rel_entr(seen, expected).sum(axis=-1) + log_odds[:, None]
            scope, trait = np.unravel_index(ranking.round(6).argmax(), ranking.shape)
            mask = np.repeat(scopes.members[scope], self.rules.cells, axis=1) & self.board.fits
            members = mask & family.members[trait][family.classes]
            candidates.append(
                _Trait(scopes.names[scope], family.names[trait], mask, members, float(log_odds[scope]))
            )
            tables.append((seen[scope, trait], expected[scope, trait]))
        for what, members in PAIR_TRAITS.items():
            candidates.append(
                _Trait("pairs of ships", what, np.ones(RELATIONS, bool), members, np.log(PAIR_ODDS))
            )
            tables.append(self._tables(candidates[-1]))
        seen, expected = np.swapaxes(tables, 0, 1)
        log_odds = _weigh(seen, expected + 1e-9)[0] + [candidate.log_prior_odds for candidate in candidates]
        return candidates[log_odds.round(6).argmax()], log_odds.max()
