"""A run of a turn-based game, with the frames and models that its rules make possible."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from battlebayes.arena import user_code
from battlebayes.arena.game import Record
from battlebayes.arena.report.exhibits import Exhibits, Replays, seat_measures
from battlebayes.arena.run import Run
from battlebayes.belief import Belief, Particles
from battlebayes.support.errors import InputError, one_of, whole_number
from battlebayes.support.progress import Progress
from battlebayes.turns.contests.beliefs import Onlooker, belief_frame, described
from battlebayes.turns.contests.game import TurnGame
from battlebayes.turns.contests.replays import as_text, replay_steps, turns_of
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.spiel import PREFIX
from battlebayes.turns.inference.tracking import FOR_PLAY, FOR_REVIEW, FOR_STUDY, Effort
from battlebayes.turns.opponents.explaining import PlayedGame
from battlebayes.turns.opponents.policies import policies_by_table, policy_of
from battlebayes.turns.solving.equilibrium import equilibrium_of
from battlebayes.turns.solving.tree import tree_of

if TYPE_CHECKING:
    import pandas as pd

    from battlebayes.turns.opponents.habits import Habits

REVIEW_COLUMNS = (
    "match,game,turn,player,seat,seen,action,equilibrium,belief,possibilities,entropy,likeliest,probability"
)
LISTED_REPLAYS: dict[str, Any] = {"most_detailed": 200, "most": 5000}
LARGE_REPLAYS: dict[str, Any] = {"most_detailed": 2, "most": 500}
"""How many games of a saved page have beliefs, and how many it has. Each takes seconds in a large game."""


class TurnRun(Run):
    """What `load_run` and `run_tournament` return for a turn-based game.

    A run folder starts no code, so a run of a user's own rules needs `with_rules` after `load_run`. Wherever
    a method takes a `model` of the other seats, it is as for `battlebayes.turns.posterior`. Habits that were
    fitted to one of the run's players apply to that player alone.
    """

    def with_rules(self, rules: Any) -> TurnRun:
        """This run, now with its rules, given as they were to the tournament.

        If that was as `FILE.py:Class`, the file may have been moved or renamed, but not edited, and the
        arguments must be the same. Saved games may well replay under other rules, such as with a larger deck,
        but the beliefs would be false. Of a class or an object, only the name and the seats can be compared.
        """
        game, played = TurnGame(rules), self.settings.get("rules_file")
        if (game.rules.name, game.seats) != (self.settings["game"], self.seats):
            raise InputError(f"{self.path} is a run of {self._rules_name}, and these are other rules")
        if played and (change := _change(played, rules)):
            raise InputError(f"{self.path} is a run of {self._rules_name}, and {change}")
        self._game = game
        return self

    @property
    def _rules_name(self) -> str:
        return self.settings.get("rules_file", {}).get("name", self.settings["game"])

    def anchored(self, player: str) -> TurnRun:
        """As for any run, and with the rules that this one was given."""
        run = super().anchored(player)
        if self.game is not None:
            run.game = self.game
        return run

    @property
    def game(self) -> TurnGame | None:
        """None until a run of a user's own rules has been given them. It outlasts a `refresh`."""
        if not hasattr(self, "_game") and self.settings["game"].startswith(PREFIX):
            self._game = TurnGame(self.settings["game"])
        return getattr(self, "_game", None)

    @game.setter
    def game(self, game: TurnGame) -> None:
        self._game = game

    @property
    def rules(self) -> Simulator:
        """Those that the run was played by."""
        if self.game is None:
            name = self._rules_name if "rules_file" in self.settings else f"FILE.py:{self._rules_name}"
            raise InputError(
                f"name the game again, with --rules {name} or run.with_rules(): "
                "it is code, and a run folder starts no code"
            )
        return self.game.rules

    @cached_property
    def guesses(self) -> dict[str, int]:
        """For each player that ever lost its belief, the moves that it then made at random."""
        totals: Counter[str] = Counter()
        for _, record in self.records():
            totals.update(dict(zip(record["players"], record.get("guesses", ()), strict=False)))
        return dict(+totals)

    def posterior(
        self, match: int, game: int, player: str | int, turn: int, model: Any = None, seed: int = 0
    ) -> Belief | Particles:
        """What a player, or a seat, should believe before that turn. The turn after the last is the end."""
        return self._posteriors(match, game, player, turn, model, seed)[turn]

    def beliefs(
        self,
        match: int,
        game: int,
        player: str | int,
        turn: int | None = None,
        model: Any = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """A player's posterior before each of its moves, or before the one `turn`, whoever's that is.

        A row is one possibility: `turn, hidden, probability, history`, and what each seat has seen in it.
        """
        import pandas as pd

        found = self._posteriors(match, game, player, turn, model, seed)
        frames = {number: belief_frame(belief) for number, belief in found.items()}
        if not frames:
            return pd.DataFrame(columns=["turn", "hidden", "probability", "history"])
        return pd.concat(frames, names=["turn"]).reset_index("turn").reset_index(drop=True)

    def review(
        self,
        player: str | None = None,
        match: int | None = None,
        game: int | None = None,
        model: Any = None,
        *,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A row for each move: `match, game, turn, player, seat, seen, action`, and the mover's belief.

        `equilibrium` is the probability that the equilibrium gives the action. `belief` is `exact`,
        `particles` or `lost`, over that many `possibilities`. If exact, it has an `entropy` in bits.
        `likeliest` is what is most probably hidden, with its `probability`.
        """
        import pandas as pd

        player = player and one_of("player", player, self.players)
        rules, records, rows = self.rules, list(self._chosen(player, match, game)), []
        policy_at, tree = policies_by_table(rules, model, self.players), tree_of(rules)
        for done, (where, record) in enumerate(records, start=1):
            names = record["players"]
            onlooker = Onlooker(policy_at(names), FOR_REVIEW, seed)
            for number, position, action, _ in turns_of(rules, where, record):
                if action is None or player not in (None, names[position.mover]):
                    continue
                seat, trail = position.mover, position.trails[position.mover]
                index = rules.names(position.state, position.actions).index(action)
                balanced = equilibrium_of(tree)[tree.sequences(trail)][index].round(6) if tree else None
                *belief, likeliest = onlooker.summary(position, seat)
                move = number, names[seat], seat, trail.sights[-1].seen, action, balanced
                rows.append(
                    [record["match"], record["game"], *move, *belief, *next(iter(likeliest), ("", None))]
                )
            if progress:
                progress(done, len(records))
        frame = pd.DataFrame(rows, columns=REVIEW_COLUMNS.split(",")).astype({"equilibrium": float})
        return frame.sort_values(["match", "game", "turn"], ignore_index=True)

    def replay(self, match: int, game: int, model: Any = None, seed: int = 0) -> str:
        """One game as text, with what each seat has seen and should believe before every move."""
        where, record = self.located_record(match, game)
        return as_text(
            replay_steps(self.rules, where, record, self._onlooker(record, model, FOR_REVIEW, seed))
        )

    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        """For the report. Without the rules, its replays show only the actions."""
        shown = Exhibits(seat_measures(records), rules=self.settings["game"], score_unit="payoff a game")
        shown.score_meaning = "A score is what the rules pay a seat at the end of a game."
        if self.game is not None:
            rules, policy = self.rules, policy_of(self.rules, None)

            def make(where: str, record: Record, detailed: bool) -> Any:
                onlooker = Onlooker(policy, FOR_PLAY, 0) if detailed else None
                return {"steps": replay_steps(rules, where, record, onlooker)}

            shown.replays = Replays(make, **(LISTED_REPLAYS if tree_of(rules) else LARGE_REPLAYS))
        return shown

    def games_of(self, player: str, as_seen: bool = False) -> list[PlayedGame]:
        """The player's finished games, for `Habits.fit`. `as_seen` keeps to what the next seat saw."""
        if as_seen and self.seats == 1:
            raise InputError("in a game of one seat, nobody else sees anything")
        rules, player, games = self.rules, one_of("player", player, self.players), []
        for where, record in self._chosen(player):
            if not record.get("forfeit"):
                *_, end = turns_of(rules, where, record)
                seat = record["players"].index(player)
                observer = (seat + 1) % self.seats if as_seen else None
                games.append(PlayedGame(end.position.history, seat, observer))
        return games

    def fit(
        self, player: str, as_seen: bool = False, seed: int = 0, progress: Progress | None = None
    ) -> Habits:
        """The player's habits, as the command `fit` learns them."""
        from battlebayes.turns.opponents.habits import Habits

        games, name = self.games_of(player, as_seen), one_of("player", player, self.players)
        return Habits(self.rules, seed=seed).fit(games, progress=progress, player=name)

    def _chosen(
        self, player: str | None = None, match: int | None = None, game: int | None = None
    ) -> Iterator[tuple[str, Record]]:
        """The saved games that agree with each of these that is given."""
        if match is not None:
            whole_number("the match", match, 0, len(self.tables) - 1)
        if game is not None:
            whole_number("the game", game, 0, self.games_a_match - 1)
        for where, record in self.records():
            played = player is None or player in record["players"]
            if played and match in (None, record["match"]) and game in (None, record["game"]):
                yield where, record

    def _onlooker(self, record: Record, model: Any, effort: Effort, seed: int) -> Onlooker:
        return Onlooker(policies_by_table(self.rules, model, self.players)(record["players"]), effort, seed)

    def _posteriors(
        self, match: int, game: int, player: str | int, turn: int | None, model: Any, seed: int
    ) -> dict[int, Belief | Particles]:
        """By turn: before the one that is given, or else before each of the player's moves."""
        where, record = self.located_record(match, game)
        onlooker = self._onlooker(record, model, FOR_STUDY, seed)
        if isinstance(player, str):
            player = record["players"].index(one_of("player of that game", player, record["players"]))
        seat = whole_number("the seat", player, 0, self.seats - 1)
        if turn is not None:
            whole_number("the turn", turn, 1, len(list(turns_of(self.rules, where, record))))
        return {
            number: described(onlooker.tracker(position, seat))
            for number, position, *_ in turns_of(self.rules, where, record)
            if number == turn or (turn is None and position.mover == seat)
        }


def _change(played: dict[str, Any], rules: Any) -> str:
    """How the rules differ from those with the fingerprint `played`, if they do."""
    if not user_code.names_class(rules):
        return "needs them named in that form, so that the file can be compared"
    given = user_code.fingerprint(rules)
    file, _, call = given["name"].partition(":")
    if call != played["name"].partition(":")[2]:
        return "these are other rules"
    modules = played.get("modules", {})
    edited = [file] * (given["sha256"] != played.get("sha256"))
    edited += [name for name, own in given["modules"].items() if modules.get(name, own) != own]
    return f"{edited[0]} has been edited since; give a copy of it as it was" if edited else ""
