"""Hand out the batches of a run that are still to be played, and save them as they come back.

Matches advance side by side, a batch at a time. A match with a built-in learner must be played in order, so
its players travel to a worker and back with each batch. Results are saved in the order scheduled, which
makes `games.jsonl` the same file for any number of workers, and after any interruption.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from battlebayes.arena import store
from battlebayes.arena.batch import Played, play_batch, recall_batch
from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.field import Entry
from battlebayes.arena.game import Game, GameOptions, Record
from battlebayes.arena.schedule import Batch, Schedule, bot_batches, waves
from battlebayes.arena.workers import as_finished, in_order
from battlebayes.support.progress import Progress

RECALLED_AT_ONCE = 2000


class Dispatcher:
    """Call `recall`, `play` and `play_bots`, in that order."""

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
        for wave in waves(self.schedule, self.games, self.chained, GameOptions.of(self.game)):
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
