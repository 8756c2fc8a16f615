"""A game's tracks as text in its record: rounded moves, compressed.

Positions are kept, not a seed, since a chase is chaotic and another processor's rounding would change it.
"""

import zlib
from base64 import b64decode, b64encode

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.support.errors import InputError
from battlebayes.support.files import parsing
from learning.tag.game.records import STATE
from learning.tag.game.rules import FREE, FROZEN, IT, Rules
from learning.tag.game.simulation import Game

RESOLUTION = 8192
"""Parts of the slower side's step."""


def pack(game: Game) -> list[str]:
    """The truth and, where they are blurred, the calls."""
    texts = []
    for array in [game.scenes[..., : STATE + 1], game.calls][: 1 + bool(game.rules.blur)]:
        moves = np.diff(np.rint(array / _units(game.rules)).astype("<i8"), axis=0, prepend=0).T.copy()
        planes = moves.view(np.uint8).reshape(-1, 8).T  # Like bytes side by side compress better.
        texts.append(b64encode(zlib.compress(planes.tobytes())).decode())
    return texts


def innings(where: str, record: Record, rules: Rules) -> list[Game]:
    """Those in which each seat ran, or none if the record has no tracks."""
    with parsing(where, "game of freeze tag"):
        return [
            Game.recorded(rules, *(_unpack(text, rules) for text in own)) for own in record.get("tracks", ())
        ]


def _unpack(text: str, rules: Rules) -> np.ndarray:
    players = rules.it + rules.free
    try:
        planes = zlib.decompressobj().decompress(b64decode(text), 24 * players * (rules.limit + 1))
    except zlib.error as error:
        raise InputError(f"its tracks are damaged ({error})") from None
    moves = np.frombuffer(planes, np.uint8).reshape(8, -1).T.copy().view("<i8").reshape(3, players, -1)
    array = moves.T.cumsum(axis=0) * _units(rules)
    if not len(array) or not np.isin(array[..., STATE], (IT, FREE, FROZEN)).all():
        raise InputError("its tracks are damaged")
    return np.asarray(array)


def _units(rules: Rules) -> np.ndarray:
    length = rules.step * min(rules.it_speed, rules.free_speed) / RESOLUTION
    return np.array([length, length, 1])
