"""A person at the terminal, as a player of a turn-based game."""

from battlebayes.cli import output
from battlebayes.turns.definition.referee import Player
from battlebayes.turns.definition.trail import Trail
from battlebayes.turns.definition.view import View


class Left(Exception):
    """The person has quit."""


class Person(Player):
    def begin(self, seat: int, seed: int) -> None:
        output.say(f"\nYou are in seat {seat}.")

    def choose(self, view: View, trail: Trail) -> int:
        # Where names are numbers, a typed number can only be a name.
        numbered = not any(name.strip().isdecimal() for name in view.actions)
        answers = {str(index + 1): index for index in range(len(view.actions)) if numbered}
        answers |= {" ".join(name.split()).casefold(): index for index, name in enumerate(view.actions)}
        answers |= {name: index for index, name in enumerate(view.actions)}
        menu = "   ".join(f"{index + 1}) " * numbered + name for index, name in enumerate(view.actions))
        _show(view.seen)
        output.say(menu)
        while (typed := output.prompt()) is not None:
            if (index := answers.get(typed, answers.get(" ".join(typed.split()).casefold()))) is not None:
                return index
            output.say(f"That is none of: {menu}")
        raise Left

    def finish(self, trail: Trail) -> None:
        _show(trail.sights[-1].seen)


def _show(seen: str) -> None:
    output.say("You see:" + ("\n" if "\n" in seen.strip() else " ") + (seen.rstrip() or "nothing"))
