"""Letting an agent play a level."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn, Protocol

import numpy as np

from battlebayes.arena import user_code
from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh
from learning.yolo.agent.simulator import Budget, ForwardModel
from learning.yolo.episode import Episode
from learning.yolo.observation import ACTIONS, LAST_TICK, Action, Legend, Observation, action_code
from learning.yolo.recording import record
from learning.yolo.traces import Trace
from learning.yolo.vgdl.level import Level

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from learning.yolo.knowledge.base import KnowledgeBase

AGENTS = ("yolo", "mcts", "random")
MAX_EPISODES = 10_000
UNFINISHED = "unfinished"


class Agent(Protocol):
    """One that has a method `observe` is also given the last observation of its episode."""

    def act(self, state: ForwardModel) -> Action: ...


class Glimpse:
    """A state that cannot be copied or advanced."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation

    def copy(self, seed: int | None = None) -> NoReturn:
        raise InputError("this agent needs the simulator")

    def advance(self, action: Action) -> NoReturn:
        self.copy()


class RandomAgent:
    """Tends to repeat itself, which carries it further than fresh draws would."""

    def __init__(self, legend: Legend, seed: int = 0) -> None:
        self._actions, self._rng, self._last = legend.actions, np.random.default_rng(seed), "NIL"

    def act(self, state: ForwardModel) -> str:
        if self._rng.random() < 0.6:
            self._last = self._actions[self._rng.integers(len(self._actions))]
        return self._last


@dataclass
class Play:
    """The episodes that were played, and the seed that repeats them."""

    episodes: list[Episode]
    seed: int = 0

    def to_frame(self) -> pd.DataFrame:
        """`episode, outcome, score, ticks`. An episode that was cut off is `unfinished`."""
        import pandas as pd

        ends = [episode.states[-1] for episode in self.episodes]
        rows = [(number, outcome_of(end), end.score, end.tick) for number, end in enumerate(ends)]
        return pd.DataFrame(rows, columns=["episode", "outcome", "score", "ticks"])

    def to_trace(self) -> Trace:
        """A level from GAME_lvlN.txt is recorded as N; others are numbered as they first occur."""
        return record(self.episodes, self.seed)

    def plot(self, ax: Axes | None = None, episode: int = 0) -> Axes:
        """The start of an episode, and the avatar's path."""
        from learning.yolo.drawing import plot

        return plot(self.episodes[episode], ax)

    def animate(self, path: PathLike, episode: int = 0) -> None:
        """Save an episode as a GIF."""
        from learning.yolo.drawing import animate

        animate(self.episodes[episode], path)


def outcome_of(last: Observation) -> str:
    return UNFINISHED if last.outcome == "running" else last.outcome


def agent_named(name: str) -> str | Callable[[Legend, int], Agent]:
    """One of `AGENTS`, or the class that `file.py:Class` names."""
    if not user_code.names_class(name):
        return one_of("agent", name, AGENTS)
    found = user_code.load_class(name)
    try:
        inspect.signature(found).bind("legend", "seed")
        inspect.signature(getattr(found, "act", lambda: None)).bind("self", "state")
    except TypeError:
        raise InputError(
            f"{name} needs the methods __init__(self, legend, seed) and act(self, state)"
        ) from None
    return found


def _make_agent(
    name: str,
    legend: Legend,
    budget: Budget,
    seed: int,
    knowledge: KnowledgeBase | None,
    learns: bool,
    simulator: bool,
) -> Agent:
    if name == "yolo":
        from learning.yolo.agent.explorer import Explorer
        from learning.yolo.agent.yolo import YoloAgent

        return (YoloAgent if simulator else Explorer)(legend, budget, seed, knowledge, learns)
    if knowledge or not learns:
        raise InputError(f"the {name} agent has no knowledge base")
    from learning.yolo.agent.mcts import MctsAgent

    return MctsAgent(legend, budget, seed) if name == "mcts" else RandomAgent(legend, seed)


@user_code.blamed()
def play(
    level: Level,
    agent: str | Callable[[Legend, int], Agent] = "yolo",
    episodes: int = 1,
    *,
    budget: Budget | None = None,
    knowledge: KnowledgeBase | None = None,
    learns: bool = True,
    simulator: bool = True,
    ticks: int | None = None,
    seed: int | None = 0,
    progress: Progress | None = None,
) -> Play:
    """Play with a fresh agent in each episode: one of `AGENTS`, or your own, made from the legend and a seed.

    Your own is a class, or `file.py:Class`. An episode that has not ended after `ticks` is cut off.

    A knowledge base that is passed in is shared by the episodes and grows with them. Without the `simulator`
    an agent only observes, and `yolo` keeps one knowledge base in any case. A `seed` of None draws a fresh
    one. Progress is in ticks, and an episode that has ended counts as one of full length.
    """
    whole_number("episodes", episodes, 1, MAX_EPISODES)
    seed = given_or_fresh(seed)
    rng = np.random.default_rng(seed)
    agent = agent_named(agent) if isinstance(agent, str) else agent
    longest = LAST_TICK + 1 if ticks is None else min(whole_number("ticks", ticks, 1), LAST_TICK + 1)
    if agent == "yolo" and not (simulator or knowledge):
        from learning.yolo.knowledge.base import KnowledgeBase

        knowledge = KnowledgeBase(level.legend)
    played: list[Episode] = []
    for _ in range(episodes):
        game_seed, agent_seed, decoy = rng.integers(2**62, size=3).tolist()
        if isinstance(agent, str):
            player = _make_agent(
                agent, level.legend, budget or Budget(), agent_seed, knowledge, learns, simulator
            )
        else:
            player = agent(level.legend, agent_seed)
        state = level.start(game_seed)
        episode = Episode(level, [state.observation], [])
        while state.observation.outcome == "running" and state.observation.tick < longest:
            # The agent's copy has another seed, so that it cannot foresee the real game's chance.
            shown = state.copy(decoy) if simulator else Glimpse(state.observation)
            episode.actions.append(ACTIONS[action_code(player.act(shown))])
            episode.states.append(state.advance(episode.actions[-1]))
            if progress:
                done = state.observation.tick if state.observation.outcome == "running" else longest
                progress(len(played) * longest + done, episodes * longest)
        if hasattr(player, "observe"):
            player.observe(state.observation)
        played.append(episode)
    return Play(played, seed)
