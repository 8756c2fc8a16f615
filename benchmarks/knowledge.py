"""The knowledge base on GVGAI play: trained on levels 0-2 and tested on 3-4, beside a decision tree."""

import gzip
import json
import time
from itertools import pairwise

import numpy as np
from common import SHARED, show
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold
from sklearn.tree import DecisionTreeClassifier

from battlebayes.belief.intervals import mean_interval, rate_interval
from learning.yolo import KnowledgeBase, Trace
from learning.yolo.observation import ACTIONS, NIL, STEP_X, STEP_Y

TRACES = SHARED.parent / "gvgai" / "traces"
WINDOW = 2
LEAF_SIZES = (1, 5, 20, 100)
BINS = (0, 0.001, 0.02, 0.15, 0.4, 0.9, 1.01)


def heading(step):
    """A rotation that makes the avatar's way the x axis."""
    action = ACTIONS.index(step.action)
    dx, dy = (STEP_X[action], STEP_Y[action]) if action < NIL else step.observation.facing
    return np.array([[dx, -dy], [dy, dx]]) if dx or dy else np.eye(2)


def local_features(step, types, resources):
    """The action and avatar; each type's count, cells in a 5x5 window, and nearest one's place and motion."""
    state, turn = step.observation, heading(step)
    sprites, block = state.sprites[1:], state.facts.cell_size
    offsets = np.column_stack([sprites[axis] - state.sprites[axis][0] for axis in "xy"]) @ turn / block
    window, nearest = np.zeros((types, 2 * WINDOW + 1, 2 * WINDOW + 1)), np.full((types, 5), 99.0)
    close = (abs(offsets) <= WINDOW).all(axis=1)
    for rounding in (np.floor, np.ceil):
        window[sprites["kind"][close], *(rounding(offsets[close]).astype(int) + WINDOW).T] = 1
    order = np.argsort(-abs(offsets - (ACTIONS.index(step.action) < NIL, 0)).sum(axis=1))
    motion = np.column_stack(
        [offsets, np.column_stack([sprites["dx"], sprites["dy"]]) @ turn / block, sprites["wait"]]
    )
    nearest[sprites["kind"][order]] = motion[order]
    own = [
        step.action == "USE",
        step.action == "NIL",
        state.avatar_type,
        state.health,
        *(state.facing @ turn),
        *turn[0],
    ]
    edges = [*state.position, *np.subtract(state.facts[2:4], state.position), state.tick]
    held = [state.inventory.get(name, 0) for name in resources]
    counts = np.bincount(sprites["kind"], minlength=types)
    return np.concatenate([own, edges, held, counts, window.ravel(), nearest.ravel()]).astype(np.float32)


def label(step):
    state, result = step.observation, step.result
    moved = (np.subtract(result.position, state.position) @ heading(step)).round(2) + 0.0
    return f"{moved} {result.score - state.score} {result.outcome}"


def death_chances(features, died, leaf_size, others):
    """From leaves smoothed toward the overall rate, so that the tree is never certain."""
    tree = DecisionTreeClassifier(criterion="log_loss", min_samples_leaf=leaf_size, random_state=0).fit(
        features, died
    )
    leaves, size = tree.apply(features), tree.tree_.node_count
    rates = (np.bincount(leaves, died, size) + (died.sum() + 0.5) / len(died)) / (
        np.bincount(leaves, minlength=size) + 1
    )
    return rates[tree.apply(others)]


def tree_forecast(train, test, types):
    """Whether it is right at each test step, and its probability of death. Leaf sizes are cross-validated."""
    resources = sorted({name for step in train for name in step.observation.inventory})
    features, others = (
        np.array([local_features(step, types, resources) for step in part]) for part in (train, test)
    )
    labels, died = np.array(list(map(label, train))), np.array([not step.result.alive for step in train])
    folds = list(GroupKFold(3).split(features, groups=[step.level for step in train]))

    def grown(rows, size):
        return DecisionTreeClassifier(min_samples_leaf=size, random_state=0).fit(features[rows], labels[rows])

    size = max(
        LEAF_SIZES[:3],
        key=lambda size: sum(grown(fit, size).score(features[held], labels[held]) for fit, held in folds),
    )
    right = grown(slice(None), size).predict(others) == np.array(list(map(label, test)))
    size = min(
        LEAF_SIZES,
        key=lambda size: sum(
            log_loss(
                died[held],
                death_chances(features[fit], died[fit], size, features[held]),
                labels=[False, True],
            )
            for fit, held in folds
        ),
    )
    return right, death_chances(features, died, size, others)


def percent(right):
    low, high = rate_interval(right.sum(), len(right))
    return f"{100 * right.mean():.2f} ({100 * low:.1f}-{100 * high:.1f})"


def surprise(died, chances):
    """Log loss, in thousandths of a nat."""
    return -1000 * np.log(np.where(died, chances, 1 - chances))


def query_times(known, steps):
    """Microseconds for each query that looks at a state, once its tables exist."""
    queries = {
        "predict": lambda step: known.game.predict(step.observation, step.action),
        "hash of the prediction": lambda step: known.game.hash(step.observation, step.action),
        "cancelled": lambda step: known.avatar.cancelled(step.observation, step.action, death=True),
        "killers": lambda step: known.motion.killers(step.observation, *step.result.position),
        "use_targets": lambda step: known.avatar.use_targets(step.observation),
        "in_control": lambda step: known.avatar.in_control(step.observation),
    }
    times = {}
    for name, query in [*queries.items()] * 2:
        start = time.process_time()
        for step in steps:
            query(step)
        times[name] = 1e6 * (time.process_time() - start) / len(steps)
    return times


def measure(path, tables, forecasts):
    trace = Trace.load(path)
    name, train, test = trace.legend.game, trace.select(levels=[0, 1, 2]), trace.select(levels=[3, 4])
    KnowledgeBase.from_traces(train.select(episodes=[0])).predict(train.select(episodes=[0]))  # Compiles.
    start = time.process_time()
    known = KnowledgeBase.from_traces(train)
    known.to_frame()
    speed = known.steps / (time.process_time() - start)

    forecast = known.predict(test)
    steps = [step for step in test if step.result]
    with gzip.open(path, "rt") as file:
        lines = list(map(json.loads, file))
    eventful = {(line["episode"], line["tick"] - 1) for line in lines if "events" in line}
    dodging = {line["episode"] for line in lines if line.get("policy") == "goal"}
    collision = np.array([(step.episode, step.observation.tick) in eventful for step in steps])
    right, chances = forecast.right.to_numpy(dtype=bool), forecast.death_probability.to_numpy()
    tree_right, tree_chances = tree_forecast(
        [step for step in train if step.result], steps, len(trace.legend.names)
    )
    tables["steps"].append(
        [
            name,
            f"{len(steps):,}",
            percent(right),
            percent(tree_right),
            f"{collision.sum():,}",
            percent(right[collision]),
            percent(tree_right[collision]),
        ]
    )
    died = np.array([not step.result.alive for step in steps])
    if died.any():
        ours, tree = surprise(died, chances), surprise(died, tree_chances)
        tables["death"].append(
            [
                name,
                died.sum(),
                f"{chances.sum():.1f}",
                mean_interval(ours),
                mean_interval(tree),
                mean_interval(tree - ours),
            ]
        )
        forecasts.append(np.column_stack([chances, died, [step.episode in dodging for step in steps]]))
    times = query_times(known, steps[::3])
    tables["speed"].append([name, f"{speed:,.0f}", *(f"{value:.0f}" for value in times.values())])
    tables["queries"] = list(times)
    for row in known.fit(test).thresholds().drop_duplicates(["object", "resource", "below"]).itertuples():
        tables["thresholds"].append(
            [name, "USE" if row.topic == "use" else row.object, row.resource, row.below, row.above]
        )


def calibration(forecasts, dodges):
    """The recorded player that tries to win looks ahead, and so takes a risk where it will come off."""
    chances, died, dodging = np.vstack(forecasts).T
    for low, high in pairwise(BINS):
        inside = (low <= chances) & (chances < high) & (dodging == dodges)
        yield [
            f"{low:g} to {min(high, 1):g}",
            f"{inside.sum():,}",
            f"{100 * chances[inside].mean():.2f}",
            percent(died[inside]),
        ]


if __name__ == "__main__":
    if not TRACES.is_dir():
        raise SystemExit(print("Skipped: the traces are not at ../shared/data"))
    tables, forecasts = {"steps": [], "death": [], "speed": [], "thresholds": []}, []
    for path in sorted(TRACES.glob("*.jsonl.gz")):
        measure(path, tables, forecasts)
    show(
        ["game", "steps", "all right, %", "tree", "collision steps", "all right, %", "tree"], tables["steps"]
    )
    show(["game", "deaths", "expected", "log loss x 1000", "tree", "lead"], tables["death"])
    for dodges, players in enumerate(("random and novelty players", "goal player")):
        show(
            [f"probability of death, {players}", "steps", "mean, %", "died, %"],
            calibration(forecasts, dodges),
        )
    show(["game", "collision", "resource", "one side up to", "the other from"], tables["thresholds"])
    show(
        ["game", "steps learned a second", *(f"{query}, µs" for query in tables["queries"])], tables["speed"]
    )
