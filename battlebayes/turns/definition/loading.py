"""From what a user gives as the rules to a Simulator."""

from typing import Any

from battlebayes.arena import user_code
from battlebayes.support.errors import InputError
from battlebayes.turns.definition.checking import find_errors
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.spiel import PREFIX, load_spiel
from battlebayes.turns.definition.written import WrittenRules


def load_rules(rules: Any) -> Simulator:
    """From `FILE.py:Class`, `openspiel:NAME`, or a class or object that has the members of `TurnRules`.

    Either text may have arguments, as in `openspiel:liars_dice(numdice=2)`. A user's rules are first tried
    in a few random games, since a mistake such as changing a state would falsify every belief.
    """
    if isinstance(rules, Simulator):
        return rules
    if isinstance(rules, str) and rules.casefold().startswith(PREFIX):
        return load_spiel(rules[len(PREFIX) :])
    if user_code.names_class(rules):
        rules = user_code.load(str(rules))
    elif isinstance(rules, str):
        raise InputError(f"name a turn-based game as FILE.py:Class or {PREFIX}NAME, not {rules!r}")
    written = WrittenRules(rules() if isinstance(rules, type) else rules)
    find_errors(written)
    return written
