"""Play every match of a round robin and save each game.

Matches advance side by side, a batch at a time. A match with a built-in learner must be played in order, so
its players travel to a worker and back with each batch. Results are saved in the order scheduled, which
makes `games.jsonl` the same file for any number of workers, and after any interruption.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from battlebayes.arena import store, user_code
from battlebayes.arena.batch import Played, play_batch, recall_batch
from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.cluster import connected
from battlebayes.arena.field import Entry, Field, filling_seats, read_field
from battlebayes.arena.game import Game, GameOptions, HostsBots, Record
from battlebayes.arena.resuming import continued
from battlebayes.arena.run import Run, load_run
from battlebayes.arena.schedule import MAX_MATCHES, Batch, Enrolment, Schedule, bot_batches, waves
from battlebayes.arena.standings import anchor_named
from battlebayes.arena.workers import as_finished, in_order, job_count
from battlebayes.support.errors import one_of, whole_number
from battlebayes.support.files import PathLike, parsing
from battlebayes.support.progress import Progress
from battlebayes.support.seeds import given_or_fresh
from battlebayes.support.tables import write_table

MAX_GAMES = 100_000_000
RECALLED_AT_ONCE = 2000


def round_robin(
    game: Game,
    players: Field,
    games: int | None,
    out: PathLike,
    *,
    seed: int | None = None,
    matches: int | None = None,
    gauntlet: str | None = None,
    anchor: str | None = None,
    jobs: int | None = None,
    resume: bool = False,
    extend: bool = False,
    limits: Limits | None = None,
    scheduler: str | None = None,
    rules_file: dict[str, Any] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Play any game's round robin, and save it in the new folder `out`.

    Every set of players that fills the game's seats plays `matches` matches (1) of `games` games, with fresh
    players for each match. With `gauntlet`, only that player's matches are played. Without a `seed`, a fresh
    one is drawn. `anchor` names the player whose rating is 0. `scheduler` is the address of a Dask cluster.

    With `resume`, go on with the run that is there. With `extend`, also add players, games or matches to it.
    Either takes the settings that are None from the run. `rules_file` is a `user_code.fingerprint` to save.
    """
    folder, options, workers = Path(out), GameOptions.of(game), job_count(jobs)
    saved = store.read_settings(folder) if extend or (resume and (folder / store.SETTINGS).exists()) else {}
    with parsing(folder / store.SETTINGS, "run file"):
        enrolled = Schedule.of(saved).enrolments if saved else (Enrolment(0),)
        limits = limits or Limits(**saved.get("limits", {}))
    if games is None:
        games = saved.get("games", math.ceil(options.default_games / options.seats) * options.seats)
    if gauntlet is None and (not extend or all(own.gauntlet for own in enrolled)):
        gauntlet = enrolled[-1].gauntlet
    with user_code.blamed():
        entries = {entry.name: entry for entry in filling_seats(read_field(game, players), options.seats)}
        samples = {spec: game.player(spec) for spec in {own.spec for own in entries.values() if not own.bot}}
        enrolment = Enrolment(
            len(entries),
            whole_number("matches", enrolled[-1].matches if matches is None else matches, 1, MAX_MATCHES),
            None if gauntlet is None else one_of("player for the gauntlet", gauntlet, entries),
        )
        enrolment.tables(list(entries), options.seats)  # Too many are refused before the folder is made.
        settings = {
            **game.settings(),
            **({"rules_file": rules_file} if rules_file else {}),
            "players": {name: entry.spec for name, entry in entries.items()},
            "learners": [name for name, own in entries.items() if own.bot or game.learns(samples[own.spec])],
            "games": whole_number("games", games, 1, MAX_GAMES),
            "seed": given_or_fresh(saved.get("seed") if seed is None else seed),
            "schedule": Schedule(options.seats, bool(options.same_deals), (enrolment,)).to_dict(),
            "standings": {
                "ranked_by": options.ranked_by,
                "anchor": None if anchor is None else anchor_named(anchor, entries, options.seats),
                "details": {name: dict(entry.details) for name, entry in entries.items() if entry.details},
            },
        }
    if bots := {name: entry.bot.settings() for name, entry in entries.items() if entry.bot}:
        settings |= {"bots": bots, "limits": asdict(limits)}
    going_on = partial(continued, folder, asked=settings, extend=extend) if resume or extend else None
    with connected(scheduler) as client, store.open_run(folder, settings, going_on) as writer:
        try:
            with user_code.blamed():
                game.prepare(list(samples.values()))
                if bots and isinstance(game, HostsBots):
                    game.prepare_for_bots()
                runner = _Runner(game, limits, entries, set(settings["learners"]), writer, progress)
                runner.recall(workers, client)
                runner.play(workers, client)
                runner.play_bots(workers, client)
            writer.save_totals()
            run = load_run(folder)
            run.tally, run.game = writer.tally, game
            write_table(run.standings, run.path / store.STANDINGS)
        except (KeyboardInterrupt, SystemError, OSError) as error:
            error.add_note(f"The finished games are in {out}. To go on, add --resume to the same command.")
            raise
    return run


class _Runner:
    def __init__(
        self,
        game: Game,
        limits: Limits,
        entries: dict[str, Entry],
        learners: set[str],
        writer: store.RunWriter,
        progress: Progress | None,
    ) -> None:
        settings, games = writer.settings, writer.settings["games"]
        in_order_of_entry = {name: entries[name] for name in settings["players"]}
        schedule = Schedule.of(settings).matches(in_order_of_entry, settings["seed"], settings.get("prior"))
        self.game, self.limits, self.schedule, self.games = game, limits, schedule, games
        self.writer, self.progress, self.done = writer, progress, writer.tally.games
        self.saved = [writer.tally.played(match.number) for match in schedule]
        self.chained = {
            match.number
            for match in schedule
            if not match.has_bot and any(entry.name in learners for entry in match.entries)
        }
        self.learners = {
            number: [game.player(entry.spec) for entry in schedule[number].entries]
            for number in self.chained
            if self.saved[number] < games
        }

    def recall(self, jobs: int, client: Any) -> None:
        """Bring the learners of unfinished matches to where the saved games left them."""
        if not any(self.saved[number] for number in self.learners):
            return
        lessons = (own for _, own in store.read_games(self.writer.folder) if own["match"] in self.learners)
        while records := list(islice(lessons, RECALLED_AT_ONCE)):
            by_match: dict[int, list[Record]] = defaultdict(list)
            for record in records:
                by_match[record["match"]].append(record)
            tasks = [
                (self.game, self.schedule[number], own, self.learners[number])
                for number, own in by_match.items()
            ]
            self.learners.update(zip(by_match, in_order(recall_batch, tasks, jobs, client), strict=True))

    def play(self, jobs: int, client: Any) -> None:
        for wave in waves(self.schedule, self.games, self.chained, GameOptions.of(self.game).batch_games):
            for played in self._share(in_order, wave, jobs, client):
                self.writer.append(played.lines, played.outcomes)
                if played.learners:
                    self.learners[played.match] = played.learners

    def play_bots(self, jobs: int, client: Any) -> None:
        """One bot may be a thousand times slower than another, so batches wait their turn on disk."""
        writer, queue = self.writer, deque(bot_batches(self.schedule, self.games))
        unplayed = []
        for match, numbers in queue:
            if writer.holds(match.number, numbers):
                self.done += len(range(max(numbers.start, self.saved[match.number]), numbers.stop))
            else:
                unplayed.append((match, numbers))
        for played in chain([None], self._share(as_finished, unplayed, jobs, client)):
            if played:
                writer.hold(played.match, played.numbers, played.lines)
            while queue:
                match, numbers = queue[0]
                if self.saved[match.number] < numbers.stop and not writer.holds(match.number, numbers):
                    break
                writer.release(match.number, queue.popleft()[1])

    def _share(
        self, gather: Callable[..., Iterator[Played]], batches: Iterable[Batch], jobs: int, client: Any
    ) -> Iterator[Played]:
        tasks = self._tasks(batches)
        if not (ahead := list(islice(tasks, 2))):
            return
        # In this process a batch can report each game, which matters where a batch is a whole match.
        here = client is None and (jobs == 1 or len(ahead) == 1)
        tasks = ((*task, self._advance if here else None) for task in chain(ahead, tasks))
        for played in gather(play_batch, tasks, 1 if here else jobs, client):
            yield played
            if not here:
                self._advance(len(played.outcomes))

    def _tasks(self, batches: Iterable[Batch]) -> Iterator[tuple[Any, ...]]:
        for match, numbers in batches:
            if (saved := self.saved[match.number]) < numbers.stop:
                start = numbers.start if match.has_bot else max(numbers.start, saved)
                learners = self.learners.get(match.number)
                yield self.game, self.limits, match, range(start, numbers.stop), saved, learners

    def _advance(self, games: int = 1) -> None:
        self.done += games
        if self.progress:
            self.progress(self.done, self.games * len(self.schedule))
