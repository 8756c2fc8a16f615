"""Freeze tag in the report: its measures, and the data from which `page/field.js` draws a game."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from battlebayes.arena.game import Record
from battlebayes.arena.report.exhibits import Exhibits, Replays, seat_measures
from learning.tag.game.records import STATE
from learning.tag.game.rules import COLOURS, FROZEN, WHISTLES_A_SECOND, Rules, View
from learning.tag.game.simulation import Game
from learning.tag.opponents.model import OpponentModel
from learning.tag.recordings.packing import innings

GRID = 1000
"""Whole units along the field's longer side."""
MOST_FRAMES = 400
"""Of an innings. A longer one skips ticks."""
FORECAST_EVERY, LAST_FORECAST = 5, 300
"""In ticks."""
AHEAD, SAMPLES = 1.0, 60
MOST_DETAILED, ROOM = 6, 1_000_000
"""The games with forecasts, which take a second each, and the positions that a page has room for."""
MEASURES = {
    "score": "Seconds that its runners lasted",
    "frozen": "Times that its runners were frozen",
    "rescues": "Rescues by its runners",
}
MEANING = (
    "A score is the seconds that a team's runners lasted. Each team runs once from the same start, and the "
    "one that lasts longer wins; if both last to the limit, the one that was frozen less often."
)


def exhibits(records: Iterable[tuple[str, Record]], rules: Rules) -> Exhibits:
    scale, players = GRID / max(rules.width, rules.height), rules.it + rules.free
    setting = {
        "width": rules.width * scale,
        "height": rules.height * scale,
        "reach": rules.reach * scale,
        "names": rules.briefing.names,
        "colours": COLOURS,
        "ticksASecond": WHISTLES_A_SECOND,
    }
    painter = (files(__package__) / "page" / "field.js").read_text(encoding="utf-8")
    most = max(ROOM // (2 * players * min(rules.limit, MOST_FRAMES)), 1)
    measures = seat_measures(records)
    return Exhibits(
        measures={title: measures[key] for key, title in MEASURES.items() if key in measures},
        replays=Replays(partial(_replay, rules), painter, setting, min(MOST_DETAILED, most), most),
        merit=lambda record, seat: np.subtract(*np.roll(record.get("score", (0, 0)), seat)),
        rules=f"{rules.it} chasers and {rules.free} runners on {rules.width:g} by {rules.height:g}",
        score_unit="seconds",
        score_meaning=MEANING,
    )


def _replay(rules: Rules, where: str, record: Record, detailed: bool) -> list[dict[str, Any]] | None:
    scale = GRID / max(rules.width, rules.height)
    shown = []
    for game in innings(where, record, rules):
        ticks = [*range(0, game.tick, game.tick // MOST_FRAMES + 1), game.tick]
        frames = np.rint(game.scenes[ticks, :, : STATE + 1] * (scale, scale, 1)).astype(int)
        forecasts = _forecasts(game, scale) if detailed else []
        shown.append(
            {"ticks": ticks, "frames": frames.reshape(len(ticks), -1).tolist(), "forecasts": forecasts}
        )
    return shown or None


def _forecasts(game: Game, scale: float) -> list[dict[str, Any]]:
    """A spectator's, each from what had been announced by its tick: the player, x, y and spread."""
    model, made = OpponentModel(size=SAMPLES, memory=0, pooled=True), []
    model.start(game.briefing)
    for tick in range(FORECAST_EVERY, min(game.tick, LAST_FORECAST), FORECAST_EVERY):
        model.observe(View(tick, game.calls[: tick + 1], game.scenes[tick, :0], game.walls))
        mean, spread = model.forecast(AHEAD, SAMPLES).circles()
        circles = np.rint(np.column_stack([mean[-1], spread[-1]]) * scale).astype(int).tolist()
        moving = game.scenes[tick, :, STATE] != FROZEN
        made.append(
            {"tick": tick, "circles": [[row, *own] for row, own in enumerate(circles) if moving[row]]}
        )
    return made
