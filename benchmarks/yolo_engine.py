"""The engine against recorded GVGAI play: exact replays, the rates of chance events, and speed.

GVGAI draws its random numbers differently. So that whole states can be compared all the same, the replay
reaches into the state and makes each draw come out as the recording shows: a wanderer's direction, and
whether a spawner fires. Where the recording does not show it, as for a wanderer that a wall put back, it
tries the possibilities.

The replays of 37 more games give only the count and the summed position of each type. Those without chance
are compared at every tick, and the others with the range of our own runs.
"""

import gzip
import json
import random
import time
from collections import Counter, defaultdict
from itertools import product

import numpy as np
from common import SHARED, show

from battlebayes.belief.intervals import mean_interval
from learning.yolo import Game, KnowledgeBase, Trace
from learning.yolo.observation import NIL, SEEN
from learning.yolo.vgdl.records import CERTAIN

DATA = SHARED.parent / "gvgai"
TRIES = 3000
MOVES = {"L": "LEFT", "R": "RIGHT", "U": "UP", "D": "DOWN", "N": "NIL", "S": "USE"}
RESULTS = {"running": -1, "loss": 0, "win": 1}
RUNS = 19
"""With the right law of chance, a recorded figure is outside the range of so many at most one time in ten."""
STRIDE = 10
REPEATS = 3
"""Under other draws an episode often ends early, so each is played several times to measure rates."""


def same(ours, theirs):
    return (
        ours.sprites[SEEN].tolist() == theirs.sprites[SEEN].tolist()
        and ours.facts == theirs.facts
        and (ours.held, ours.score) == (theirs.held, theirs.score)
    )


def places(sprites):
    return {id_: (x, y) for id_, _, x, y in sprites[SEEN].tolist()}


class LoadedDice:
    def __init__(self, level):
        self.level, self.rng = level, random.Random(0)
        self.kinds = level._worlds[0]["kinds"][: len(level.game.sprites)]
        classes = [sprite.sprite_class for sprite in level.game.sprites.values()]
        self.wanders = np.array([name == "RandomNPC" for name in classes])
        self.spawns = np.isin(classes, ["SpawnPoint", "Bomber"]) & (self.kinds["chance"] < CERTAIN)
        self.made = level._worlds[0]["members"][self.kinds["stypes"]["start"]]
        self.kinds["cons"][self.wanders] = 10**6

    def follow(self, state, action, result):
        """The next state, if some outcome of the draws gives exactly the recorded one."""
        sprites, there, rng = state._snapshot[0], places(result.sprites), self.rng
        ids, kinds, xs, ys, memories = (sprites[name].tolist() for name in (*SEEN, "memory"))
        wanderers, spawners = (np.flatnonzero(mask[kinds]).tolist() for mask in (self.wanders, self.spawns))
        shown = set()
        for _, kind, x, y in result.sprites[SEEN][result.sprites["age"] == 0].tolist():
            makers = [row for row in spawners if self.made[kinds[row]] == kind and row not in shown]
            shown.update(sorted(makers, key=lambda row: abs(xs[row] - x) + abs(ys[row] - y))[:1])
        ways, unseen = {}, []
        for row in wanderers:
            x, y = there.get(ids[row], (xs[row], ys[row]))
            dx, dy = x - xs[row], y - ys[row]
            ways[row] = (dx > 0) + 2 * (dy != 0) + (dy > 0) if dx or dy else memories[row]
            unseen += [] if dx or dy else [row]
        for attempt in range(TRIES):
            # What is spawned may vanish at once, so later attempts let one more spawner fire.
            firing = shown | set(rng.sample(spawners, bool(spawners) and attempt % 2))
            tried = self._advance(state, action, attempt, ways, spawners, firing)
            if same(tried.observation, result):
                return tried
            here = places(tried.observation.sprites)
            wrong = [row for row in unseen if here.get(ids[row]) != there.get(ids[row])]
            for row in wrong + [row for row in unseen if rng.random() < (0.05 if wrong else 0.4)]:
                ways[row] = rng.randrange(min(memories[row], 0), NIL)  # -1 until its first draw
        return None

    def _advance(self, state, action, seed, ways, spawners, firing):
        tried, sprites, tick = state.copy(seed), state._snapshot[0].copy(), state.observation.tick
        memory, chance = sprites["memory"], self.kinds["chance"]
        memory[list(ways)] = list(ways.values())
        chance[self.spawns] = 0
        chance[sprites["kind"][list(firing)]] = CERTAIN
        if seed > 1:  # A spawner that is born in this tick cannot be told what to do.
            chance[self.spawns] = CERTAIN // 2
        # The others of a firing type are put out of step for this tick.
        quiet = [row for row in spawners if row not in firing]
        starts = np.where(memory[quiet] < 0, tick, memory[quiet])
        memory[quiet] = starts + ((starts + tick) % self.kinds["cooldown"][sprites["kind"][quiet]] == 0)
        tried._snapshot = sprites, *state._snapshot[1:]
        tried.advance(action)
        after = tried._snapshot[0]
        for id_, start in zip(sprites["id"][quiet], starts, strict=True):
            after["memory"][after["id"] == id_] = start
        return tried


def load_levels(name):
    game = Game.load(DATA / "games" / f"{name}.txt")
    return [game.load_level(DATA / "games" / f"{name}_lvl{number}.txt") for number in range(5)]


def replay(name, steps):
    dice, counts, state = [LoadedDice(level) for level in load_levels(name)], Counter(), None
    for _, level, seen, action, result in steps:
        if seen.tick == 0:
            state = dice[level].level.start()
            state = state if same(state.observation, seen) else None
        if result:
            state = state and dice[level].follow(state, action, result)
        counts["steps", state is not None] += result is not None
        counts["episodes", state is not None] += result is None
    return [
        f"{counts[what, True]:,} of {counts[what, True] + counts[what, False]:,}"
        for what in ("episodes", "steps")
    ]


def rate(probability, events):
    return f"{100 * probability:.2f} ± {196 * probability / events**0.5:.2f}"


def rates(name, legend, steps):
    """What the knowledge base finds in the recording, and in our engine given the same actions."""
    theirs, ours, levels = KnowledgeBase(legend), KnowledgeBase(legend), load_levels(name)
    for episode, level, seen, action, result in steps:
        if seen.tick == 0:
            states = [levels[level].start(REPEATS * episode + repeat) for repeat in range(REPEATS)]
        if result:
            theirs.learn(seen, action, result)
            for state in states:
                if (before := state.observation).outcome == "running":
                    ours.learn(before, action, state.advance(action))
    both = theirs.to_frame().merge(
        ours.to_frame(), "left", on=["topic", "subject", "object", "condition", "result"]
    )
    motion = both[both.topic == "motion"]
    spawns = [
        f"{legend.names[their.spawner]}: {rate(their.rate, their.support)} / {rate(our.rate, our.support)}"
        for their, our in product(theirs.current().broods, ours.current().broods)
        if (their.spawner, their.kind, their.period) == (our.spawner, our.kind, our.period)
    ]
    return f"{motion.support_y.notna().sum()} of {len(motion)}", "; ".join(spawns)


def speed(name):
    """Thousands a second, of copying a state and advancing the copy, along random play."""
    level, rng, found = load_levels(name)[0], random.Random(0), []
    state = level.start()
    for _ in range(6):
        actions = rng.choices(level.legend.actions, k=2000)
        start = time.process_time()
        for seed, action in enumerate(actions):
            state = state.copy(seed)
            state = state if state.advance(action).outcome == "running" else level.start()
        found.append(len(actions) / (time.process_time() - start) / 1000)
    return mean_interval(found[1:])


def measure(path):
    trace = Trace.load(path)
    name, steps = trace.legend.game, list(trace)
    return [name, *replay(name, steps), *rates(name, trace.legend, steps), speed(name)]


def figures(state, names):
    """As the replays give them, hidden sprites included."""
    seen, sprites = state.observation, state._snapshot[0]
    size = len(state.level.legend.names)
    sums = [np.bincount(sprites["kind"], weights, size) for weights in (None, sprites["x"], sprites["y"])]
    types = np.transpose(sums)[[state.level.legend.position(name) for name in names]]
    held = [seen.inventory.get(name, 0) for name in names]
    return [seen.score, RESULTS[seen.outcome], seen.health, *held, *types.ravel()]


def our_run(level, actions, names, seed, stride):
    """A run that has ended keeps its last figures."""
    state, rows = level.start(seed), []
    for tick, letter in enumerate(f"{actions}N"):
        rows += [figures(state, names)] if tick % stride == 0 else []
        if state.observation.outcome == "running":
            state.advance(MOVES[letter])
    return np.array(rows)


def their_run(run, actions, names, stride):
    types, rows = {}, []
    for score, outcome, health, held, changed in run:
        types |= changed
        places = [figure for name in names for figure in types.get(name, (0, 0, 0))]
        rows.append([score, outcome, health, *(held.get(name, 0) for name in names), *places])
    return np.array(rows + rows[-1:] * (len(actions) + 1 - len(rows)))[::stride]


def compare_more(name, replays):
    game, counts = Game.load(DATA / "more" / f"{name}.txt"), Counter()
    for replay in replays:
        level = game.load_level(DATA / "more" / f"{name}_lvl{replay['level']}.txt")
        names = sorted(set(game.sprites) - level._idle_types())
        actions, runs = replay["actions"], replay["runs"]
        if len(runs) == 1:
            equal = our_run(level, actions, names, 0, 1) == their_run(runs[0], actions, names, 1)
            counts.update(replays=1, identical=int(equal.all()), ticks=len(runs[0]) - 1)
        else:
            ours = np.array([our_run(level, actions, names, seed, STRIDE) for seed in range(RUNS)])
            theirs = np.array([their_run(run, actions, names, STRIDE) for run in runs])
            varies = np.ptp([*ours, *theirs], axis=0) > 0
            inside = (ours.min(axis=0) <= theirs) & (theirs <= ours.max(axis=0))
            counts.update(varying=inside[:, varies].size, inside=int(inside[:, varies].sum()))
    return counts


def report_more():
    games = defaultdict(list)
    with gzip.open(DATA / "more" / "replays.jsonl.gz") as lines:
        for replay in map(json.loads, lines):
            games[replay["game"]].append(replay)
    found = {name: compare_more(name, replays) for name, replays in games.items()}
    found["all"] = sum(found.values(), Counter())
    rows = [
        [
            name,
            f"{counts['identical']} of {counts['replays']}" if counts["replays"] else "",
            counts["ticks"] or "",
            f"{100 * counts['inside'] / counts['varying']:.1f}" if counts["varying"] else "",
        ]
        for name, counts in found.items()
    ]
    show(
        ["game", "replays without chance identical", "their ticks", "figures of chance in our range, %"], rows
    )


if __name__ == "__main__":
    if not DATA.is_dir():
        raise SystemExit(print("Skipped: the games are not at ../shared/data"))
    header = [
        "game",
        "episodes identical",
        "steps identical",
        "laws of motion equal",
        "spawn rates, %: GVGAI / ours",
    ]
    show([*header, "copy and advance, 1000/s"], map(measure, sorted((DATA / "traces").glob("*.jsonl.gz"))))
    report_more()
