"""The players of 471 by name."""

from dataclasses import replace

from battlebayes.game import Rules
from battlebayes.players.battleship471.base import Contestant
from battlebayes.players.battleship471.bayes import PARTS, Bayes
from battlebayes.players.battleship471.sparring import Bluffer, Copycat, Greedy, Peeker, Random
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError, one_of

CONTESTANTS: dict[str, type[Contestant]] = {
    "bayes": Bayes,
    "greedy": Greedy,
    "peeker": Peeker,
    "copycat": Copycat,
    "bluffer": Bluffer,
    "random": Random,
}
SWITCHES = {f"no-{part}": part for part in PARTS}


def make_contestant(
    spec: str, rules: Rules, prior: FleetPrior | None = None, learns: bool = True
) -> Contestant:
    """`bayes+no-blocks` is `bayes` with a part switched off. No player's rules name the generator."""
    assert rules.points
    rules = replace(rules, points=replace(rules.points, generator=""))
    name, *switches = spec.split("+")
    kind = CONTESTANTS[one_of("player of 471", name, CONTESTANTS)]
    if kind is Bayes:
        return Bayes(
            rules, prior, learns, [SWITCHES[one_of("switch", switch, SWITCHES)] for switch in switches]
        )
    if switches:
        raise InputError(f"under 471 a player hides no fleet, so write {name}, not {spec}")
    if prior is not None and not issubclass(kind, Greedy):
        raise InputError(f"{name} cannot use a prior; bayes, greedy and peeker can")
    return kind(rules, prior and prior.mixture(rules)) if issubclass(kind, Greedy) else kind(rules)
