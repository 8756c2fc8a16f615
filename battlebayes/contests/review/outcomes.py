"""How saved games ended, in words. A forfeit often explains a loss better than any shot does."""

from itertools import islice

from battlebayes.arena import Run
from battlebayes.arena.bots.faults import diagnose
from battlebayes.arena.game import Record
from battlebayes.contests.review.sources import Label, is_chosen
from battlebayes.support.errors import one_of

MOST_TOLD = 30


def outcomes(run: Run, player: str | None, match: Label, game: Label) -> list[str]:
    """A line for each of the chosen games, or none if they are many."""
    player = player and one_of("player", player, run.players)
    chosen = (
        record
        for _, record in run.records()
        if player in (None, *record["players"])
        and is_chosen(record["match"], match)
        and is_chosen(record["game"], game)
    )
    records = list(islice(chosen, MOST_TOLD + 1))
    if len(records) > MOST_TOLD:
        return []
    return [_in_words(own) for own in sorted(records, key=lambda own: (own["match"], own["game"]))]


def _in_words(record: Record) -> str:
    players, winner = record["players"], record["winner"]
    result = (
        f"{' and '.join(players)} drew" if winner is None else f"{players[winner]} beat {players[1 - winner]}"
    )
    faults = [
        f" {name}: {fault['kind']}: {diagnose(fault)}"
        for name, fault in zip(players, record.get("faults", ()), strict=False)
        if fault
    ]
    forfeit = " by forfeit" * bool(record.get("forfeit"))
    return f"Match {record['match']}, game {record['game']}: {result}{forfeit}.{''.join(faults)}"
