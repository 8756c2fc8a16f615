"""A person's games against `bayes`, one step at a time, with no terminal or page of their own.

The games are a run folder, so `fit`, `report` and `review` read them as they do a tournament's. The game in
hand is saved beside them after every step, as the list of what the person did. All chance follows from the
run's seed, so taking those steps again restores the game.
"""

from battlebayes.contests.challenge.base import OPPONENT, OVER, PERSON, PLACING, PLAYING, Challenge
from battlebayes.contests.challenge.fleets import FleetChallenge
from battlebayes.contests.challenge.opening import open_challenge, start_challenge
from battlebayes.contests.challenge.points import PointsChallenge

__all__ = [
    "OPPONENT",
    "OVER",
    "PERSON",
    "PLACING",
    "PLAYING",
    "Challenge",
    "FleetChallenge",
    "PointsChallenge",
    "open_challenge",
    "start_challenge",
]
