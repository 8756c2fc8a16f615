"""Laser odometry: each scan is matched against the map of the last few keyframes.

Odometry only suggests where to look. So do its reverse, for encoders that cannot tell backing up from going
ahead, and the last step, for logs with no odometry. Each suggestion is trusted as far as it has lately been
right. Where none leads to a good match, every pose nearby is tried.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief, Counts
from sensors.poses.clouds import Surface, cloud_of
from sensors.poses.geometry import ORIGIN, compose, inverse, length, merged, placed, relative, wrapped
from sensors.poses.matching import LOOSE, Match, match
from sensors.poses.search import Window, search
from sensors.poses.visibility import Views
from sensors.scan import Scan

MIN_POINTS = 15
KEY_DISTANCE, KEY_TURN = 0.35, math.radians(15)
"""A scan becomes a keyframe this far from the last one, or if less than KEY_FIT of it is on the map."""
KEY_FIT = 0.5
RECENT, VIEWS = 24, 4
"""How many keyframes the recent map has, and how many of them tell what is empty."""
NATS_A_POINT = 0.5
"""The log-likelihood that a fitting point adds. Neighbouring beams err together, so it is small."""
SUGGESTIONS = Counts(Belief(np.log([0.9, 0.02, 0.08]), ("odometry", "reversed", "last step")), strength=3)
"""Which one will be right. Only the first two are counted, since the third would confirm itself."""
LEAST_ERROR = np.array([[0.01, 0.01, 0.01], [0.01, 0.01, 0.01], [0.03, 0.03, 0.03]])
FICKLE = 0.3
"""How fast those counts fade. A robot that backs up goes on for a few scans."""
BRAKING = 3.0
"""The share of its speed that a robot without odometry is expected to lose, for each radian that it turns."""
MEMORY = 30
"""For about this many scans, a suggestion's errors are remembered."""
POOR, USUAL_FIT = 0.75, 0.7
"""A match is in doubt below this share of the usual fit, which is taken to be at least the second."""
LEAST_FIT, MOST_CONFLICT = 0.15, 0.4
"""One in doubt stands if this share of its points fits, and at most this share of those is in mid-air."""
VAGUE = 0.15
"""With no suggestion better than this, in metres or radians, every match is in doubt."""
SEARCH, NEARBY = 1.6, (0.4, 0.5)
"""How many metres the search for a better match reaches; and its reach and turn if odometry is steady."""
SURPRISE = 0.2
"""In metres or radians. A poor fit that misses every suggestion by more may be a lookalike."""
LEAST_DEVIATION, BLIND_DEVIATION, LOST_DEVIATION = np.array(
    [[0.01, 0.01, 0.002], [0.04, 0.04, 0.02], [10, 10, 2]]
)
"""Of a keyframe's step: at best, in a direction that its scan says nothing about, and where it was lost."""
PAUSE = 5
"""The recording paused if a scan comes this many times later than usual, and over a second."""


class Track(NamedTuple):
    poses: np.ndarray
    """Of each scan, in the frame of the first."""
    keys: np.ndarray
    """The numbers of the scans that are keyframes."""
    clouds: list[np.ndarray]
    """Of the keyframes."""
    lost: np.ndarray
    """For each keyframe, whether the way from the last one is only a guess."""
    deviations: np.ndarray
    """Of the x, y and yaw of that way."""


class _Motion:
    """Suggests the next step, and learns how far off each suggestion tends to be."""

    def __init__(self) -> None:
        self._last, self._right = ORIGIN, SUGGESTIONS
        self._errors = np.full((3, 3), 0.05)

    def suggest(self, odometry: np.ndarray) -> None:
        self.steps = np.array([odometry, odometry * (-1, -1, 1), self._last])
        self.deviations = LEAST_ERROR + 1.5 * self._errors

    def log_prior(self, steps: np.ndarray) -> np.ndarray:
        """Of some steps, under a mixture with heavy tails."""
        errors = steps[:, None] - self.steps
        errors[..., 2] = wrapped(errors[..., 2])
        each = (
            self._right.predict().log_probability
            - np.log(self.deviations).sum(axis=1)
            - 2.5 * np.log1p(((errors / self.deviations) ** 2).sum(axis=2) / 2)
        )
        return np.logaddexp.reduce(each, axis=1)

    def is_steady(self) -> bool:
        """Whether there is odometry, it has lately been right, and it has not just jumped."""
        odometry, _, last = self.steps
        jump = np.abs(np.abs(odometry) - np.abs(last)).max()
        return bool(odometry.any() and self.deviations[0].max() < VAGUE and jump < 2 * SURPRISE)

    def is_leap(self) -> bool:
        return bool(length(self.steps[0]) > max(1, PAUSE * length(self._last)))

    def likeliest(self) -> np.ndarray:
        steps = self.steps[:2] if self.is_steady() else self.steps
        return steps[self.log_prior(steps).argmax()]

    def surprise(self, step: np.ndarray) -> float:
        """In metres or radians, by how much a step misses the nearest suggestion, beyond its usual error."""
        misses = np.abs(relative(self.steps, step)) - 3 * self.deviations
        return max(float(misses.max(axis=1).min()), 0.0)

    def coast(self) -> None:
        """Along a bare wall nothing checks the last step, which must not go on for ever through a turn."""
        self._last = self._last * (*[max(1 - BRAKING * abs(self._last[2]), 0.8)] * 2, 1)

    def learn(self, step: np.ndarray, sure: bool) -> None:
        # Standing still would teach that every suggestion is exact.
        if sure and length(step) + abs(step[2]) > 0.01:
            errors = np.abs(step - self.steps)
            errors[:, :2], errors[:, 2] = length(errors)[:, None], np.abs(wrapped(errors[:, 2]))
            better = errors[:2, 0].argmin()
            if errors[1 - better, 0] > 3 * errors[better, 0] + 0.05:
                self._right = self._right.forget(FICKLE).add(np.arange(3) == better)
            errors[:2] = errors[better]
            self._errors += (np.minimum(errors, 0.5) - self._errors) / MEMORY
        self._last = step


class _Tracker:
    def __init__(self) -> None:
        self.poses: list[np.ndarray] = []
        self.keys: list[int] = []
        self.clouds: list[np.ndarray] = []
        self.lost: list[bool] = []
        self.deviations: list[np.ndarray] = []
        self._motion, self._usual_fit = _Motion(), USUAL_FIT
        self._wheels = False
        self._recent = np.zeros((0, 3))
        self._local = ORIGIN
        """The last pose, in the frame of the last keyframe, as the recent map is."""

    def add(self, cloud: np.ndarray, odometry: np.ndarray, late: bool) -> None:
        """A scan is `late` if the recording seems to have paused before it."""
        if not self.keys:
            return self._add_keyframe(cloud, ORIGIN, ORIGIN, lost=False)
        motion = self._motion
        motion.suggest(odometry)
        self._wheels |= bool(odometry.any())
        if len(cloud) < MIN_POINTS:
            return self._advance(compose(self._local, odometry))
        if len(self._surface.cloud) < MIN_POINTS // 3:  # The sensor has only now begun to see.
            pose = compose(self.poses[self.keys[-1]], compose(self._local, odometry))
            return self._add_keyframe(cloud, pose, LEAST_DEVIATION, lost=False)
        # After a pause only the odometry knows the way, however well the scan fits where the last one was.
        leap, steady = late and motion.is_leap(), motion.is_steady() and not late
        if leap:
            guess = compose(self._local, odometry)
            found = self._likeliest(cloud, [match(self._surface, cloud, guess, LOOSE / 4)], doubted=True)
        else:
            found = self._best(cloud, steady)
        pose = found.pose if found else compose(self._local, odometry if leap else motion.likeliest())
        step, fit = relative(self._local, pose), found.fitting / len(cloud) if found else 0.0
        doubtful = not found or (fit < POOR * self._usual_fit and motion.surprise(step) > SURPRISE)
        lost = leap or (doubtful and not steady)
        if not lost:
            motion.learn(step, sure=fit >= KEY_FIT)
            if not self._wheels:
                motion.coast()
            self._usual_fit += (max(fit, USUAL_FIT) - self._usual_fit) / 10
        if length(pose) > KEY_DISTANCE or abs(wrapped(pose[2])) > KEY_TURN or 0 < fit < KEY_FIT or lost:
            # Without odometry, a move that the scan cannot see may be wholly imagined.
            blind = np.maximum(BLIND_DEVIATION, length(pose) * np.array([1, 1, 0]) * (not self._wheels))
            deviation = LOST_DEVIATION if lost else _deviation(found, fit, blind) if found else blind
            return self._add_keyframe(cloud, compose(self.poses[self.keys[-1]], pose), deviation, lost)
        return self._advance(pose)

    def _advance(self, local: np.ndarray) -> None:
        self._local = local
        self.poses.append(compose(self.poses[self.keys[-1]], local))

    def _best(self, cloud: np.ndarray, steady: bool) -> Match | None:
        guesses, deviations = compose(self._local, self._motion.steps), self._motion.deviations
        ways = [0] + [way for way in (1, 2) if np.abs(guesses[way] - guesses[0]).sum() > 0.03]
        found = [match(self._surface, cloud, guesses[way], deviations[way]) for way in ways]
        good = POOR * self._usual_fit * len(cloud)
        if max(each.fitting for each in found) >= good and deviations.max(axis=1).min() <= VAGUE:
            return self._likeliest(cloud, found, doubted=False)
        guess = compose(self._local, self._motion.likeliest())
        window = Window(guess, *NEARBY) if steady else Window(self._local, SEARCH, math.pi)
        peaks = search(self._surface.cloud, cloud, window, peaks=2 if steady else 5)
        found += [match(self._surface, cloud, pose, LOOSE / 4) for pose, _ in peaks]
        if steady:  # Unless another pose fits well, the scene has changed: a door, a crowd, the ground.
            wheels = match(self._surface, cloud, guess, deviations[0])
            usual = np.abs(relative(guess, wheels.pose)) < 3 * deviations[0]
            enough = min(good, max(2 * wheels.fitting, KEY_FIT * len(cloud)))
            found = [wheels] * bool(usual.all()) + [each for each in found if each.fitting >= enough]
        return self._likeliest(cloud, found, doubted=True) if found else None

    def _likeliest(self, cloud: np.ndarray, found: list[Match], doubted: bool) -> Match | None:
        if len(found) == 1 and not doubted:
            return found[0]
        fitting, conflicts = np.array([each.fitting for each in found]), np.zeros(len(found))
        if doubted:
            last = self._recent[-VIEWS:]
            before, now = Views.of(self.clouds[-len(last) :], last), Views.of([cloud], ORIGIN[None])
            for number, (pose, _, _) in enumerate(found):
                conflicts[number] = before.see_through(placed(cloud, pose))
                conflicts[number] += now.see_through(placed(self.clouds[-1], inverse(pose)))
        steps = relative(self._local, np.array([each.pose for each in found]))
        # Of all the poses searched, some lookalike will fit by chance. So a surprise must fit far better.
        surprises = np.array([min(self._motion.surprise(step), 1) for step in steps])
        support = (fitting - conflicts) / (1 + surprises)
        best = Belief(self._motion.log_prior(steps)).condition(NATS_A_POINT * support).log_weights.argmax()
        stands = (
            fitting[best] >= LEAST_FIT * len(cloud) and conflicts[best] / 2 <= MOST_CONFLICT * fitting[best]
        )
        return found[best] if stands else None

    def _add_keyframe(self, cloud: np.ndarray, pose: np.ndarray, deviation: np.ndarray, lost: bool) -> None:
        self.keys.append(len(self.poses))
        self.poses.append(pose)
        self.clouds.append(cloud)
        self.lost.append(lost)
        self.deviations.append(deviation)
        count = 1 if lost else min(len(self._recent) + 1, RECENT)
        self._recent = relative(pose, np.array([self.poses[key] for key in self.keys[-count:]]))
        self._surface, self._local = Surface.of(merged(self.clouds[-count:], self._recent)), ORIGIN


def _deviation(found: Match, fit: float, blind: np.ndarray) -> np.ndarray:
    variance = np.linalg.inv(found.information + np.diag(blind**-2)).diagonal()
    # The map errs as well, and the more so the less of the scan fits it.
    return np.hypot(LEAST_DEVIATION / min(fit / USUAL_FIT, 1), 2 * np.sqrt(variance))


def track(scans: Iterable[Scan]) -> Track:
    """Follow one sensor through its scans."""
    tracker, last, usual = _Tracker(), None, 1.0
    for scan in scans:
        last = last or scan
        odometry = relative(last.pose, scan.pose)
        # An exact copy comes from a sensor that has frozen or a corridor without features, and says nothing.
        copy = scan is not last and np.array_equal(scan.ranges, last.ranges, equal_nan=True)
        seconds = abs(scan.time - last.time) if math.isfinite(scan.time - last.time) else 0.0
        tracker.add(np.zeros((0, 4)) if copy else cloud_of(scan), odometry, seconds > max(PAUSE * usual, 1))
        usual += (seconds - usual) / MEMORY
        last = scan
    poses, keys, lost, deviations = map(
        np.array, (tracker.poses, tracker.keys, tracker.lost, tracker.deviations)
    )
    return Track(poses, keys, tracker.clouds, lost, deviations)
