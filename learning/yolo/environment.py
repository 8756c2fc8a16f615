"""The engine as a Gymnasium environment. Importing this module registers `battlebayes/VGDL-v0`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from battlebayes.support.errors import InputError, one_of
from battlebayes.support.extras import require
from battlebayes.support.files import PathLike
from learning.yolo.drawing import Painter
from learning.yolo.episode import Episode
from learning.yolo.observation import LAST_TICK, Observation
from learning.yolo.vgdl.game import Game

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "gymnasium")

MOST_HELD = 2**31 - 1
Seen = dict[str, np.ndarray]


class GridGameEnv(gymnasium.Env):
    """One level of a VGDL game, from the files of its description and its layout.

    An action is an index into `legend.actions`, and the reward is the change of score. An observation has
    `grid[type, y, x]`, which is 1 where such a sprite has its centre; the avatar's `facing` and `health`; and
    its `inventory` by type. `info` has the `outcome`, `score` and `tick`. `state` is the forward model.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, game: PathLike, level: PathLike, render_mode: str | None = None) -> None:
        self.level = Game.load(game).load_level(level)
        self.legend, self.state = self.level.legend, self.level.start()
        self.render_mode = render_mode and one_of("render mode", render_mode, self.metadata["render_modes"])
        self._painter = Painter(Episode(self.level, [self.state.observation], []), all_types=True)
        self._shape = len(self.legend.names), self.level.height, self.level.width
        spaces = gymnasium.spaces
        self.action_space = spaces.Discrete(len(self.legend.actions))
        self.observation_space = spaces.Dict(
            grid=spaces.MultiBinary(self._shape),
            facing=spaces.Box(-1, 1, (2,), np.int64),
            health=spaces.Box(-MOST_HELD, MOST_HELD, (1,), np.int64),
            inventory=spaces.Box(-MOST_HELD, MOST_HELD, self._shape[:1], np.int64),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.level.start(int(self.np_random.integers(2**62)))
        return self._seen(self.state.observation), _info(self.state.observation)

    def step(self, action: int) -> tuple[Seen, float, bool, bool, dict[str, Any]]:
        """An episode that is lost only by running out of ticks is truncated, and any other terminated."""
        if not self.action_space.contains(action):
            raise InputError(f"an action is a number below {len(self.legend.actions)}, not {action!r}")
        before = self.state.observation
        after = self.state.advance(self.legend.actions[action]) if before.outcome == "running" else before
        truncated = after.outcome == "loss" and after.tick > LAST_TICK and after.alive
        terminated = after.outcome != "running" and not truncated
        return self._seen(after), float(after.score - before.score), terminated, truncated, _info(after)

    def render(self) -> np.ndarray | None:
        return np.array(self._painter.paint(self.state.observation)) if self.render_mode else None

    def _seen(self, observation: Observation) -> Seen:
        sprites, size = observation.sprites[not observation.alive :], observation.facts.cell_size
        x, y = ((sprites[axis] + size // 2) // size for axis in "xy")
        inside = (x >= 0) & (x < self.level.width) & (y >= 0) & (y < self.level.height)
        grid = np.zeros(self._shape, np.int8)
        grid[sprites["kind"][inside], y[inside], x[inside]] = 1
        return {
            "grid": grid,
            "facing": np.array(observation.facing, np.int64),
            "health": np.array([observation.health], np.int64),
            "inventory": np.array(
                [observation.inventory.get(name, 0) for name in self.legend.names], np.int64
            ),
        }


def _info(observation: Observation) -> dict[str, Any]:
    return {"outcome": observation.outcome, "score": observation.score, "tick": observation.tick}


gymnasium.register("battlebayes/VGDL-v0", entry_point=f"{__name__}:GridGameEnv")
