"""Freeze tag: the simulator's steps a second, beside mpe2's simple_tag with as many agents."""

import time
from collections.abc import Callable

import numpy as np
from common import scaled, show
from mpe2.simple_tag import simple_tag

from battlebayes.belief.intervals import mean_interval
from learning.tag import Game, Rules, Style
from learning.tag.environment import parallel_env

RULES, REPEATS = Rules(it=3, free=5), 8


def rates(work: Callable[[int], int]) -> np.ndarray:
    work(0)
    found = []
    for repeat in range(1, scaled(REPEATS) + 1):
        start = time.process_time()
        found.append(work(repeat) / (time.process_time() - start))
    return np.array(found)


def whole_games(style: Style) -> Callable[[int], int]:
    """Setting each game up is part of the time."""
    return lambda repeat: sum(Game(RULES, style, style, 200 * repeat + n).run().tick for n in range(200))


def episodes(env: object) -> Callable[[int], int]:
    """Random actions, drawn beforehand."""
    for number, name in enumerate(env.possible_agents):
        env.action_space(name).seed(number)
    actions = [{name: env.action_space(name).sample() for name in env.possible_agents} for _ in range(100)]

    def work(repeat: int) -> int:
        env.reset(seed=repeat)
        for action in actions:
            if not env.agents:
                env.reset()
            env.step(action)
        return len(actions)

    return work


if __name__ == "__main__":
    peer = simple_tag.parallel_env(num_good=5, num_adversaries=3, num_obstacles=0, max_cycles=1000)
    found = {
        "simple_tag, 8 agents, no obstacles": rates(episodes(peer)),
        "simple_tag as it comes, 4 agents": rates(episodes(simple_tag.parallel_env(max_cycles=1000))),
        "8 steering players": rates(whole_games(Style())),
        "8 steering players, exponent 1.5": rates(whole_games(Style(exponent=1.5))),
        "our PettingZoo environment, 8 agents": rates(episodes(parallel_env(RULES))),
    }
    eight, four, *_ = (own.mean() for own in found.values())
    show(
        ["simulator", "steps a second", "times simple_tag of 8", "times simple_tag of 4"],
        (
            [
                name,
                "{:,.0f} ± {:,.0f}".format(*mean_interval(own)),
                f"{own.mean() / eight:,.1f}",
                f"{own.mean() / four:,.1f}",
            ]
            for name, own in found.items()
        ),
    )
