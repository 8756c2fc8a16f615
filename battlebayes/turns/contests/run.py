"""A run of a turn-based game, with the frames and models that its rules make possible."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from battlebayes.arena import user_code
from battlebayes.arena.game import Record
from battlebayes.arena.report.exhibits import Exhibits, Replays, seat_measures
from battlebayes.arena.run import Run
from battlebayes.belief import Belief, Particles
from battlebayes.support.errors import InputError, located, one_of, whole_number
from battlebayes.support.files import parsing
from battlebayes.support.progress import Progress
from battlebayes.turns.contests.beliefs import belief_frame, described, policy_of
from battlebayes.turns.contests.game import TurnGame
from battlebayes.turns.contests.replays import Minds, text_replay, turns_of
from battlebayes.turns.definition.rules import Simulator
from battlebayes.turns.definition.spiel import PREFIX
from battlebayes.turns.inference.tracking import FOR_PLAY, FOR_REVIEW, FOR_STUDY
from battlebayes.turns.opponents.explaining import PlayedGame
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
    a method takes a `model` of the other seats, it is as for `battlebayes.turns.posterior`.
    """

    def with_rules(self, rules: Any) -> TurnRun:
        """This run, now with its rules: `FILE.py:Class`, or the class or object itself."""
        game, played = TurnGame(rules), self.settings.get("rules_file", {}).get("name")
        same = (game.rules.name, game.seats) == (self.settings["game"], self.seats)
        if played and (isinstance(rules, type) or user_code.names_class(rules)):
            # The games may well replay under other arguments, such as a larger deck, but with false beliefs.
            given = "" if isinstance(rules, type) else user_code.fingerprint(rules)["name"]
            same &= _arguments(given) == _arguments(played)
        if not same:
            played = played or self.settings["game"]
            raise InputError(f"{self.path} is a run of {played}, and these are other rules")
        self._game = game
        return self

    def anchored(self, player: str) -> TurnRun:
        """As for any run, and with the rules that this one was given."""
        run = super().anchored(player)
        if self.game is not None:
            run.game = self.game
        return run

    @property
    def game(self) -> TurnGame | None:
        """None until a run of a user's own rules has been given them."""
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
            name = self.settings.get("rules_file", {}).get("name", f"FILE.py:{self.settings['game']}")
            raise InputError(
                f"name the game again, with --rules {name} or run.with_rules(): "
                "it is code, and a run folder starts no code"
            )
        return self.game.rules

    @cached_property
    def guesses(self) -> dict[str, int]:
        """For each player that ever lost its belief, the moves that it then made at random."""
        totals: dict[str, int] = {}
        for _, record in self.records():
            for name, count in zip(record["players"], record.get("guesses", ()), strict=False):
                if count:
                    totals[name] = totals.get(name, 0) + count
        return totals

    def posterior(
        self, match: int, game: int, player: str | int, turn: int, model: Any = None, seed: int = 0
    ) -> Belief | Particles:
        """What a player, or a seat, should believe before that turn. The turn after the last is the end."""
        where, record = self.located_record(match, game)
        seat, minds = self._seat(record, player), Minds(policy_of(self.rules, model), FOR_STUDY, seed)
        with parsing(where, "game"):
            whole_number("the turn", turn, 1, sum(map(len, record.get("moves", ()))) + 1)
            moment = next(own for own in turns_of(self.rules, _played(record)) if own.number == turn)
        return described(minds.tracker(moment.position, seat))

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

        if turn is not None:
            frames = {turn: belief_frame(self.posterior(match, game, player, turn, model, seed))}
        else:
            where, record = self.located_record(match, game)
            seat, minds = self._seat(record, player), Minds(policy_of(self.rules, model), FOR_STUDY, seed)
            with located(where):
                frames = {
                    own.number: belief_frame(described(minds.tracker(own.position, seat)))
                    for own in turns_of(self.rules, _played(record))
                    if own.position.mover == seat
                }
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
        rules, records, rows = self.rules, list(self.chosen(player, match, game)), []
        policy, tree = policy_of(rules, model), tree_of(rules)
        for done, (where, record) in enumerate(records, start=1):
            minds = Minds(policy, FOR_REVIEW, seed)
            with parsing(where, "game"):
                for number, position, action, _ in turns_of(rules, _played(record)):
                    if action is None or player not in (None, record["players"][position.mover]):
                        continue
                    seat, trail = position.mover, position.trails[position.mover]
                    index = rules.names(position.state, position.actions).index(action)
                    balanced = equilibrium_of(tree)[tree.sequences(trail)][index].round(6) if tree else None
                    *belief, likeliest = minds.summary(position, seat)
                    move = number, record["players"][seat], seat, trail.sights[-1].seen, action, balanced
                    rows.append(
                        [record["match"], record["game"], *move, *belief, *[*likeliest, ("", None)][0]]
                    )
            if progress:
                progress(done, len(records))
        frame = pd.DataFrame(rows, columns=REVIEW_COLUMNS.split(",")).astype({"equilibrium": float})
        return frame.sort_values(["match", "game", "turn"], ignore_index=True)

    def replay(self, match: int, game: int, model: Any = None, seed: int = 0) -> str:
        """One game as text, with what each seat has seen and should believe before every move."""
        where, record = self.located_record(match, game)
        minds = Minds(policy_of(self.rules, model), FOR_REVIEW, seed)
        with parsing(where, "game"):
            steps = text_replay(self.rules, _played(record), minds)["steps"]
        lines = []
        for step in steps:
            lines.append(step["caption"])
            for panel in step["panels"]:
                seen = panel["text"].rstrip().replace("\n", "\n      ")
                lines.append(f"  {panel['title']}\n    sees {seen or 'nothing'}")
                if panel["bars"]:
                    lines.append(
                        "    believes " + "; ".join(f"{own} ({share:.0%})" for own, share in panel["bars"])
                    )
        return "\n".join(lines)

    def exhibits(self, records: Iterable[tuple[str, Record]], ranking: Sequence[str]) -> Exhibits:
        """For the report. Without the rules, its replays show only the actions."""
        shown = Exhibits(seat_measures(records), rules=self.settings["game"], score_unit="payoff a game")
        shown.score_meaning = "A score is what the rules pay a seat at the end of a game."
        if self.game is not None:
            rules, policy = self.rules, policy_of(self.rules, None)

            def make(where: str, record: Record, detailed: bool) -> Any:
                with parsing(where, "game"):
                    return text_replay(
                        rules, _played(record), Minds(policy, FOR_PLAY, 0) if detailed else None
                    )

            shown.replays = Replays(make, **(LISTED_REPLAYS if tree_of(rules) else LARGE_REPLAYS))
        return shown

    def games_of(self, player: str, as_seen: bool = False) -> list[PlayedGame]:
        """The player's finished games, for `Habits.fit`. `as_seen` keeps to what the next seat saw."""
        if as_seen and self.seats == 1:
            raise InputError("in a game of one seat, nobody else sees anything")
        rules, player, games = self.rules, one_of("player", player, self.players), []
        for where, record in self.chosen(player):
            if not record.get("forfeit"):
                with parsing(where, "game"):
                    list(turns_of(rules, record))  # A damaged game is refused with its line.
                seat = record["players"].index(player)
                games.append(
                    PlayedGame(record["history"], seat, (seat + 1) % self.seats if as_seen else None)
                )
        return games

    def fit(
        self, player: str, as_seen: bool = False, seed: int = 0, progress: Progress | None = None
    ) -> Habits:
        """The player's habits, as the command `fit` learns them."""
        from battlebayes.turns.opponents.habits import Habits

        return Habits(self.rules, seed=seed).fit(self.games_of(player, as_seen), progress=progress)

    def chosen(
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

    def _seat(self, record: Record, player: str | int) -> int:
        if isinstance(player, str):
            return record["players"].index(one_of("player of that game", player, record["players"]))
        return whole_number("the seat", player, 0, self.seats - 1)


def _arguments(spec: str) -> str:
    return spec.partition(":")[2].partition("(")[2]


def _played(record: Record) -> Record:
    """A bot that never started left no history."""
    return {"history": [], **record} if record.get("forfeit") else record
