"""Fits the constants of `learning/yolo/knowledge/learn/priors.py` and `track_record.py` on GVGAI's games.

The priors are frequencies, from experiments on each type of sprite that a random episode meets. The track
record is a logistic regression of each rule's truth on the probability that the evidence gives it.
"""

import numpy as np
import pandas as pd
from common import show
from knowledge_experiments import Experiments
from knowledge_judge import Judge
from knowledge_truth import DEVELOPED_ON, brier, learners, levels
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_val_predict

from battlebayes.belief.rates import log_evidence, rate
from learning.yolo.knowledge.learn.effects import BLOCKS, Effect, Stage
from learning.yolo.knowledge.learn.priors import Traits
from learning.yolo.knowledge.learn.track_record import log_odds
from learning.yolo.knowledge.report import Statement, statements

STILL = ("static", "portal", "resource", "movable")
"""The sorts that stand in for a type without a category."""


def harmful(changes):
    return any(part == "dies" or part.startswith("health -") for part in changes)


def outcome(lab, name, held, avatar=None):
    avatar = avatar or lab.avatar
    before, after, blocked = lab.press([[avatar], [name]], lab.ways(avatar)[0], held)
    was, now = lab.sprites(before, name), lab.sprites(after, name)
    pushed = any(now.get(id_, place) != place for id_, place in was.items())
    return blocked and after.alive, pushed, lab.changes(before, after, name)


def lurking(lab, name, priors):
    """The role of a type, and whether its effect changes with what is held. None if nothing can be."""
    empty = lab.start.health, {}
    usual = blocked, pushed, changes = outcome(lab, name, empty)
    # A rule is not faulted for the bounds of what it changes itself.
    changed = {part.split()[0] for part in changes}
    others = (held for held in lab.holdings() if held != empty and changed.isdisjoint(held[1] or ["health"]))
    if not (results := [outcome(lab, name, held) for held in others]):
        return None
    if blocked:
        return priors.role(Stage.BLOCK, lab.names.index(name), BLOCKS), not all(one[0] for one in results)
    effect = Effect(dies="dies" in changes, removes=bool(changes or pushed))
    return priors.role(Stage.TOUCH, lab.names.index(name), effect), any(one != usual for one in results)


def steered_avatars(lab):
    """The types that the game defines, other than the first."""
    for (name, sprite), category in zip(lab.game.sprites.items(), lab.game.legend.categories, strict=True):
        defined = category == "avatar" and lab.game.is_leaf(name) and sprite.where != lab.game.source
        if defined and name != lab.avatar and len(lab.ways(name)) > 1:
            yield name


def trials(level):
    """Each trial as (constant, sort of sprite, whether it came out so)."""
    lab, model = Experiments(level), next(learners(level))[-1].model
    if not (ways := lab.ways(lab.avatar)):
        return
    empty = lab.start.health, {}
    met = (kind for kind in np.flatnonzero(model.seen) if level.legend.categories[kind] != "avatar")
    sorts = {lab.names[kind]: model.priors.sorts[kind] for kind in met}
    for name, sort in sorts.items():
        blocked, pushed, changes = outcome(lab, name, empty)
        yield "harms", sort, harmful(changes)
        yield "vanishes", sort, f"{name} vanishes" in changes
        if blocked or pushed:
            yield "pushable", sort, pushed
        for other in sorts if pushed else ():
            yield "stops", sorts[other], lab.press([[lab.avatar], [name], [other]], ways[0], empty)[2]
        if harmful(changes) and lab.start.health > 1:
            yield "ONLY_WOUNDS", sort, "dies" not in changes
        for avatar in steered_avatars(lab) if harmful(changes) else ():
            yield "HARMS_ALL", sort, harmful(outcome(lab, name, empty, avatar)[2])
        if found := lurking(lab, name, model.priors):
            yield "LURKS", *found
    for shot in set(model.shots.values()):
        yield "ONE_AT_A_TIME", "shot", level.game.sprites[lab.names[shot]].given["singleton"]


def shares(frame, base=None):
    """By sort, each shrunk a little toward `base`, or else the share among all."""
    counts = frame.groupby("sort").so.agg(["sum", "size"])
    return rate(counts["sum"], counts["size"], base or frame.so.mean(), 1)


def likeness(frame):
    """How many types of one game the first guess is worth, by maximum likelihood."""
    usual, groups = shares(frame), frame.groupby(["game", "sort"]).so.agg(["sum", "size"])

    def surprise(strength):
        return -sum(log_evidence(*counts, usual[sort], strength) for (_, sort), counts in groups.iterrows())

    return minimize_scalar(surprise, bounds=(0.1, 20)).x


def fit_priors():
    rows = [(level.legend.game, *trial) for level, _ in levels(DEVELOPED_ON) for trial in trials(level)]
    frame = pd.DataFrame(rows, columns=["game", "constant", "sort", "so"])
    parts = dict(list(frame.groupby("constant")))
    table = pd.DataFrame({name: shares(parts[name]) for name in Traits._fields})
    table.loc["unknown"] = [parts[name].so[parts[name]["sort"].isin(STILL)].mean() for name in table]
    table = table.fillna({name: parts[name].so.mean() for name in table})
    show(["sort", *table], [(sort, *(f"{share:.2g}" for share in row)) for sort, row in table.iterrows()])
    print("LURKS =", shares(parts["LURKS"], base=0.5).round(3).to_dict())
    for name in ("ONE_AT_A_TIME", "ONLY_WOUNDS", "HARMS_ALL"):
        games = parts[name].groupby("game").so.mean()  # These are a designer's choices, made once a game.
        print(f"{name} = {rate(games.sum(), len(games), 0.5, 1):.2f}")
    print(f"GUESS_STRENGTH = {likeness(parts['harms']):.1f}\n")


def judged_rules():
    """Those of the first three levels, with the probabilities that the evidence alone gives."""
    for level, layout in (loaded for number in range(3) for loaded in levels(DEVELOPED_ON, number)):
        judge = Judge(level, layout)
        for *_, known in learners(level):
            frame = pd.DataFrame(statements(known.current()), columns=Statement._fields)
            yield from (
                {"game": level.legend.game, **row._asdict(), "true": true}
                for row, true in judge.verdicts(frame)
            )


def fit_track_record(rules):
    """Most rules come several times, from other levels and episodes, so the shifts are shrunk hard."""
    features = pd.get_dummies(rules.rule_class).assign(slope=rules.probability.map(log_odds))
    regression = LogisticRegression(C=0.1)
    unseen = cross_val_predict(
        regression, features, rules.true, groups=rules.game, cv=GroupKFold(10), method="predict_proba"
    )[:, 1]
    regression.fit(features, rules.true)
    *shifts, slope = regression.coef_[0]
    print(f"SLOPE = {slope:.2f}")
    shifts = (shifts + regression.intercept_).round(2).tolist()
    print(f"SHIFTS = {dict(zip(features, shifts, strict=False))}\n")
    show(
        ["on games left out of the fit", "Brier score", "log loss"],
        [
            (name, f"{brier(chances, rules.true):.4f}", f"{log_loss(rules.true, chances):.3f}")
            for name, chances in (("evidence alone", rules.probability), ("with the track record", unseen))
        ],
    )


if __name__ == "__main__":
    if not DEVELOPED_ON[0].is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    fit_priors()
    fit_track_record(pd.DataFrame(judged_rules()))
