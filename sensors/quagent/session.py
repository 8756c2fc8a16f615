"""One agent's side of a conversation: a command in, lines out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from battlebayes.support.errors import InputError
from sensors.checks import number
from sensors.quagent.protocol import Sighting
from sensors.world.agent import Exhausted
from sensors.world.body import Body

MAX_COMMAND = 200


def _text(*values: float) -> str:
    return " ".join(f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".") for value in values)


def _listed(sightings: Iterable[Sighting]) -> list[str]:
    return [f"{kind} {_text(dx, dy, 0)}" for kind, dx, dy in sightings]


class Session:
    """
    >>> from sensors.world.world import World
    >>> session = Session(Body(World.load("arena")))
    >>> session.answer("do turnby 90") + session.answer("DO WALKBY 52") + session.answer("do getwhere")
    ['OK (do turnby 90)', 'OK (DO WALKBY 52)', 'TELL STOPPED 52', 'OK (do getwhere) 248 300 0 0 90 0 0']
    """

    def __init__(self, body: Body) -> None:
        self.body = body
        self._events: list[str] = []
        self._commands: dict[str, tuple[str, Callable[..., str | None]]] = {
            "do walkby": ("DISTANCE", self._walk),
            "do turnby": ("DEGREES", body.turn),
            "do stand": ("", body.spend),
            "do getwhere": ("", self._where),
            "do getinventory": ("", self._inventory),
            "do getwellbeing": ("", self._wellbeing),
            "do pickup": ("ITEM", body.pick_up),
            "do drop": ("ITEM", body.drop),
            "ask rays": ("NUMBER", self._rays),
            "ask radius": ("DISTANCE", self._radius),
        }

    @property
    def over(self) -> bool:
        return self.body.energy <= 0

    def answer(self, line: str) -> list[str]:
        """The reply, then any events."""
        if not line.strip():
            return []
        # The echo must not end early, or carry control codes to a terminal.
        echo = re.sub(r"[^ -'*-~]", "?", " ".join(line.split()))[:MAX_COMMAND]
        try:
            if len(line) > MAX_COMMAND:
                raise InputError(f"a command may have {MAX_COMMAND} characters")
            lines = [f"OK ({echo}) {self._run(echo.lower().split()) or ''}".rstrip()]
        except (Exhausted, InputError) as error:
            lines = [f"ERR ({echo}) {error}"]
        events, self._events = self._events, []
        return lines + events + ["TELL DYING out of energy"] * self.over

    def _run(self, words: list[str]) -> str | None:
        name, arguments = " ".join(words[:2]), words[2:]
        if name not in self._commands:
            raise InputError(f"unknown command; choose from {', '.join(self._commands)}")
        argument, action = self._commands[name]
        if len(arguments) != bool(argument):
            raise InputError(f"usage: {name} {argument}".rstrip())
        return action(*arguments)

    def _walk(self, distance: str) -> None:
        self._events.append(f"TELL STOPPED {_text(self.body.walk(number('the distance', distance)))}")

    def _where(self) -> str:
        x, y, yaw = self.body.where()
        return _text(x, y, 0, 0, round(yaw, 4) % 360, 0, 0)

    def _inventory(self) -> str:
        self.body.spend()
        return " ".join([str(len(self.body.inventory)), *self.body.inventory])

    def _wellbeing(self) -> str:
        self.body.spend()
        return _text(self.body.energy, self.body.spent, self.body.travel)

    def _rays(self, count: str) -> str:
        if not count.isdigit():
            raise InputError(f"the number of rays must be a whole number, not {count!r}")
        rays = self.body.rays(int(count))
        return " ".join(f"{index} {ray}" for index, ray in enumerate(_listed(rays), start=1))

    def _radius(self, radius: str) -> str:
        found = _listed(self.body.nearby(number("the radius", radius)))
        return " ".join([str(len(found)), *found])
