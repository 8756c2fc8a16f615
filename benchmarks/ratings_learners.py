"""For `ratings.py`: textbook learners in small games.

In each game a player picks one of three tactics, and then hears its payoff.
"""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

TACTICS = range(3)


class Steady:
    """Picks at random, as a bot does that learns nothing."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.tried, self.gained = rng, [0] * 3, [0.0] * 3

    def pick(self) -> int:
        return self.rng.choice(TACTICS)

    def hear(self, tactic: int, payoff: float) -> None:
        self.tried[tactic] += 1
        self.gained[tactic] += payoff


class Settler(Steady):
    """Keeps for good the first tactic that gains anything."""

    kept = None

    def pick(self) -> int:
        return super().pick() if self.kept is None else self.kept

    def hear(self, tactic: int, payoff: float) -> None:
        if self.kept is None and payoff > 0:
            self.kept = tactic


class EpsilonGreedy(Steady):
    def pick(self) -> int:
        if self.rng.random() < 0.1:
            return super().pick()
        return max(TACTICS, key=lambda own: (self.gained[own] / (self.tried[own] or 1), self.rng.random()))


class Reinforcer(Steady):
    """Roth and Erev's rule: a tactic's weight is all that it has won."""

    def pick(self) -> int:
        return self.rng.choices(TACTICS, [1 + own for own in self.gained])[0]

    def hear(self, tactic: int, payoff: float) -> None:
        super().hear(tactic, max(payoff, 0))


def kuhn(tactics: Sequence[int], deal: random.Random) -> list[float]:
    """A player bets and calls with any card, with the king alone, or never."""
    cards = deal.sample(range(3), 2)
    first, second = (card >= (0, 2, 3)[tactic] for card, tactic in zip(cards, tactics, strict=True))
    chips = first - second or (1 + first) * (1 if cards[0] > cards[1] else -1)
    return [chips, -chips]


def roshambo(tactics: Sequence[int], deal: random.Random) -> list[float]:
    """Rock, paper, scissors, where a win with rock counts double."""
    first, second = tactics
    points = [0, 1, -1][(first - second) % 3] * (2 if {first, second} == {0, 2} else 1)
    return [points, -points]


def slot_machines(tactics: Sequence[int], deal: random.Random) -> list[float]:
    return [float(deal.random() < (0.3, 0.45, 0.6)[tactics[0]])]


def auction(tactics: Sequence[int], deal: random.Random) -> list[float]:
    """The tactic is the share of its own skewed valuation that a player bids. The highest bid is paid."""
    values = [deal.expovariate(1) for _ in tactics]
    bids = [value * (0.3, 0.6, 0.9)[tactic] for value, tactic in zip(values, tactics, strict=True)]
    return [(value - bid) * (bid == max(bids)) for value, bid in zip(values, bids, strict=True)]


def pricing(tactics: Sequence[int], deal: random.Random) -> list[float]:
    """Each of five customers buys from one of two shops, more likely the cheaper. The tactic is a price."""
    prices = [1 + tactic for tactic in tactics]
    sold = sum(deal.random() < 0.5 + 0.22 * (prices[1] - prices[0]) for _ in range(5))
    return [prices[0] * sold, prices[1] * (5 - sold)]


def blotto(tactics: Sequence[int], deal: random.Random) -> list[float]:
    """The tactic spreads six troops over three fields, where the luck of battle is worth about one."""
    first, second = (((2, 2, 2), (3, 3, 0), (5, 1, 0))[tactic] for tactic in tactics)
    fields = sum(1 if own - other > deal.gauss() else -1 for own, other in zip(first, second, strict=True))
    return [fields, -fields]


class Case(NamedTuple):
    play: Callable[[Sequence[int], random.Random], list[float]]
    seats: int
    field: Sequence[type[Steady]]
    """The first player's interval is the one that is judged."""
    matches: int = 1


CASES = {
    "Kuhn poker, a settler against a steady bot": Case(kuhn, 2, [Settler, Steady]),
    "Kuhn poker, a settler among three steady bots": Case(kuhn, 2, [Settler, *[Steady] * 3]),
    "Kuhn poker, epsilon-greedy against a settler": Case(kuhn, 2, [EpsilonGreedy, Settler]),
    "rock, paper, scissors, reinforcement against epsilon-greedy": Case(
        roshambo, 2, [Reinforcer, EpsilonGreedy]
    ),
    "slot machines, a settler": Case(slot_machines, 1, [Settler]),
    "slot machines, epsilon-greedy": Case(slot_machines, 1, [EpsilonGreedy]),
    "an auction of three, reinforcement among other learners": Case(
        auction, 3, [Reinforcer, Settler, EpsilonGreedy]
    ),
    "Kuhn poker, reinforcement against a settler": Case(kuhn, 2, [Reinforcer, Settler]),
    "rock, paper, scissors, a settler against epsilon-greedy": Case(roshambo, 2, [Settler, EpsilonGreedy]),
    "pricing, epsilon-greedy against reinforcement": Case(pricing, 2, [EpsilonGreedy, Reinforcer]),
    "the same, in four such matches": Case(pricing, 2, [EpsilonGreedy, Reinforcer], matches=4),
    "Blotto, a settler against reinforcement": Case(blotto, 2, [Settler, Reinforcer]),
}
