"""Games written in a line or two."""

import random

from learning.yolo import Game, KnowledgeBase


def game(sprites, rules, endings, mapping=""):
    """From parts separated by semicolons. Each sprite is placed by its first letter."""
    names = [line.split()[0] for line in sprites.split(";")]
    symbols = [". >", *(f"{name[0]} > {name}" for name in names if name != "avatar"), mapping]
    parts = {
        "SpriteSet": sprites,
        "LevelMapping": ";".join(symbols),
        "InteractionSet": rules,
        "TerminationSet": endings,
    }
    return Game(
        "BasicGame\n"
        + "".join(
            f" {section}\n" + "".join(f"  {line.strip()}\n" for line in lines.split(";"))
            for section, lines in parts.items()
        )
    )


def watch(level, *episodes):
    """Learn from episodes. Each is a text with the first letter of each action, or S for USE."""
    known = KnowledgeBase(level.legend)
    for seed, letters in enumerate(episodes):
        state = level.start(seed)
        for action in map("LRUDNS".index, letters):
            if state.observation.outcome == "running":
                known.learn(state.observation, action, state.advance(action))
    return known


def wander(level, episodes):
    """Learn from random walks."""
    rng = random.Random(0)
    return watch(level, *(rng.choices("LRUDN", k=100) for _ in range(episodes)))
