"""The players by name."""

import numpy as np

from battlebayes.game import Rules
from battlebayes.players.base import Hider, Player, Shooter
from battlebayes.players.bayes import BayesShooter
from battlebayes.players.density import DensityShooter
from battlebayes.players.evasive import EvasiveHider
from battlebayes.players.greedy import GreedyShooter
from battlebayes.players.hiders import ClusteredHider, ColdHider, EdgesHider, SpreadHider, UniformHider
from battlebayes.players.simple import HuntShooter, ParityShooter, RandomShooter
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import located, one_of

SHOOTERS: dict[str, type[Shooter]] = {
    "random": RandomShooter,
    "hunt": HuntShooter,
    "parity": ParityShooter,
    "density": DensityShooter,
    "greedy": GreedyShooter,
    "bayes": BayesShooter,
}
HIDERS: dict[str, type[Hider]] = {
    "uniform": UniformHider,
    "edges": EdgesHider,
    "spread": SpreadHider,
    "clustered": ClusteredHider,
    "cold": ColdHider,
    "evasive": EvasiveHider,
}


def split_spec(spec: str) -> tuple[str, str]:
    """The shooter and hider that a name such as `Hunt + edges` stands for."""
    shooter, plus, hider = spec.partition("+")
    shooter = one_of("shooter", shooter, SHOOTERS)
    default = "evasive" if shooter == "bayes" else "uniform"
    return shooter, one_of("hider", hider, HIDERS) if plus else default


def make_player(spec: str, rules: Rules, prior: FleetPrior | None = None, learns: bool = True) -> Player:
    """`prior` goes to the shooters that can use one, and `learns` to the one that can learn."""
    name, hider = split_spec(spec)
    if name == "bayes":
        shooter: Shooter = BayesShooter(rules, prior, learns)
    elif name == "greedy":
        shooter = GreedyShooter(rules, prior and prior.mixture(rules))
    else:
        shooter = SHOOTERS[name](rules)
    return Player(shooter, make_hider(hider, rules))


def make_hider(name: str, rules: Rules) -> Hider:
    """Raises InputError if the rules leave no room for its habit."""
    name = one_of("hider", name, HIDERS)
    with located(f"the {name} hider cannot play these rules"):
        hider = HIDERS[name](rules)
        hider.hide(np.random.default_rng(0))
    return hider
