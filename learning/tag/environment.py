"""Freeze tag as a PettingZoo parallel environment. It needs the extra `pettingzoo`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from battlebayes.support.errors import InputError, one_of
from battlebayes.support.extras import require
from battlebayes.support.files import PathLike
from learning.tag.game.animation import draw_frame
from learning.tag.game.records import STATE
from learning.tag.game.rules import WHISTLES_A_SECOND, Rules
from learning.tag.game.simulation import Game

require("pettingzoo", "pettingzoo")
from gymnasium.spaces import Box  # noqa: E402
from pettingzoo import ParallelEnv  # noqa: E402

Observations = dict[str, np.ndarray]


class TagEnv(ParallelEnv):
    """Every player is an agent. A frozen one stays among `agents`, and its actions do nothing until it thaws.

    An action is a direction (x, y), taken at full speed; zeros stand still. An observation is the agent's x,
    y and state, the walls that it has found (left, bottom, right, top), the age in ticks of what it has
    heard, and then each player's announced x, y and state. Runners earn the seconds that the game lasts, and
    chasers lose them.
    """

    metadata: ClassVar = {
        "name": "freeze_tag_v0",
        "render_modes": ["rgb_array"],
        "render_fps": WHISTLES_A_SECOND,
    }

    def __init__(self, rules: Rules | PathLike = "tag", render_mode: str | None = None) -> None:
        self.rules = Rules.load(rules)
        self.render_mode = render_mode and one_of("render mode", render_mode, ["rgb_array"])
        self.possible_agents = self.rules.briefing.names
        self.agents: list[str] = []
        players = len(self.possible_agents)
        self.observation_spaces = {
            name: Box(-np.inf, np.inf, (8 + 3 * players,)) for name in self.possible_agents
        }
        self.action_spaces = {name: Box(-1, 1, (2,)) for name in self.possible_agents}
        self.state_space = Box(-np.inf, np.inf, (3 * players,))
        self._rng = np.random.default_rng()
        self._rows = {name: row for row, name in enumerate(self.possible_agents)}
        self._rewards = {
            name: (1 if row >= self.rules.it else -1) / WHISTLES_A_SECOND for name, row in self._rows.items()
        }

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Observations, dict[str, Any]]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.game, self.agents = Game(self.rules, seed=self._rng), self.possible_agents.copy()
        return self._observations(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, np.ndarray]) -> tuple[dict[str, Any], ...]:
        """An agent without an action is played by the default steering style."""
        if not self.agents:
            raise InputError("the game is over or has not begun; call reset")
        game, names = self.game, self.agents
        game.run(1, self._headings(actions))
        observations, self.agents = self._observations(), [] if game.finished else names
        ended = dict.fromkeys(names, game.caught), dict.fromkeys(names, game.finished and not game.caught)
        return observations, self._rewards.copy(), *ended, {name: {} for name in names}

    def _headings(self, actions: Mapping[str, np.ndarray]) -> np.ndarray:
        headings = np.full((len(self._rows), 2), np.nan)
        with suppress(KeyError, TypeError, ValueError):
            given = np.array([*actions.values()] or headings[:0], dtype=float)
            if given.shape == (len(actions), 2) and np.isfinite(given).all():
                headings[[self._rows[name] for name in actions]] = given
                return headings
        raise InputError(
            f"an action is a finite x and y for one of the agents, but these are {actions!r:.300}"
        )

    def _observations(self) -> Observations:
        game, tick = self.game, self.game.tick
        heard = tick - game.late[tick]
        ages = tick - heard + heard % self.rules.interval
        own, calls = game.scenes[-1, :, : STATE + 1], game.calls[heard].reshape(len(heard), -1)
        rows = np.concatenate([own, game.extents, ages[:, None], calls], axis=1, dtype=np.float32)
        return dict(zip(self.possible_agents, rows, strict=True))

    def state(self) -> np.ndarray:
        return self.game.scenes[-1, :, : STATE + 1].astype(np.float32).ravel()

    def render(self) -> np.ndarray | None:
        return np.array(draw_frame(self.game, self.game.tick)) if self.render_mode else None


parallel_env = TagEnv
