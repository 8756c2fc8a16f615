"""Tournaments: the report as a live page, and the API behind it."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, request, url_for

from battlebayes.arena import load_run, store
from battlebayes.arena.report.games import heading
from battlebayes.arena.report.writing import Report
from battlebayes.support.errors import InputError
from battlebayes.web.engine import Engine

Json = dict[str, Any]
MOST_LISTED = 40_000


class Runs:
    """The runs in one folder, and one more from anywhere, by the names of their folders."""

    def __init__(self, parent: Path, given: Path | None, rules: Any = None) -> None:
        self.parent, self.given = parent, given and given.resolve()
        self._reports: dict[str, Report] = {}
        self._reading = threading.Lock()
        if rules is not None:
            run = load_run(self.given) if self.given else None
            if run is None or not hasattr(run, "with_rules"):
                raise InputError("--rules goes with the run of a turn-based game of your own")
            self._reports[run.path.name] = Report(run.with_rules(rules))

    def folders(self) -> dict[str, Path]:
        """The given run, and then the latest first."""
        started = sorted(self.parent.glob(f"*/{store.SETTINGS}"), key=lambda path: -path.stat().st_mtime)
        folders = {self.given.name: self.given} if self.given else {}
        for folder in (path.parent for path in started if path.parent.resolve() != self.given):
            folders[f"{self.parent.name}-{folder.name}" if folder.name in folders else folder.name] = folder
        return folders

    @contextmanager
    def report(self, name: str) -> Iterator[Report]:
        """Up to date, and for one thread at a time."""
        if (folder := self.folders().get(name)) is None:
            abort(404, f"there is no run {name}")
        with self._reading:
            run = self._reports[name].run if name in self._reports else load_run(folder)
            if run.refresh() or name not in self._reports:
                self._reports[name] = Report(run)
            yield self._reports[name]


@lru_cache(maxsize=8)
def _page(report: Report, api: str) -> str:
    """Its reviews take seconds. A run that has changed has a new Report."""
    return report.page(api)


def runs_pages(runs: Runs, engine: Engine) -> Blueprint:
    """Only reviews and posteriors wait for the engine."""
    pages = Blueprint("runs", __name__)

    @pages.get("/runs/<name>")
    def page(name: str) -> str:
        with engine.turn(), runs.report(name) as report:
            return _page(report, url_for(".standings", name=name))

    @pages.get("/runs/<name>/tables")
    def tables(name: str) -> str:
        with runs.report(name) as report:
            return report.tables()

    @pages.get("/api/runs")
    def listing() -> list[Json]:
        found = []
        for name, folder in runs.folders().items():
            with suppress(InputError):
                run = load_run(folder)
                found.append({"name": name, "game": run.settings.get("game"), "players": run.players})
        return found

    @pages.get("/api/runs/<name>")
    def standings(name: str) -> Json:
        with runs.report(name) as report:
            rows = json.loads(report.standings.to_json(orient="records"))
            return {"games": report.run.tally.games, "planned": report.run.games_planned, "standings": rows}

    @pages.get("/api/runs/<name>/games")
    def games(name: str) -> list[Json]:
        wanted = {request.args.get(key) for key in ("player", "opponent")} - {None, ""}
        faulty = request.args.get("only") == "faults"
        with runs.report(name) as report:
            records = report.run.records()
        found = (
            heading(record)
            for _, record in records
            if wanted.issubset(record["players"]) and (not faulty or "faults" in record)
        )
        return list(islice(found, MOST_LISTED))

    @pages.get("/api/runs/<name>/games/<int:match>/<int:game>")
    def one_game(name: str, match: int, game: int) -> Json:
        with engine.turn(), runs.report(name) as report:
            return report.game(match, game)

    return pages
