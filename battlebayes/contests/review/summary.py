"""A review's table, summed up for each player. Any slice of the table will do."""

import numpy as np
import pandas as pd

from battlebayes.inference.display import per_cent

WORST_SHOWN = 3
GAME = ["match", "game"]


def summarise(review: pd.DataFrame) -> pd.DataFrame:
    """A row for each player: `player, games, shots, accuracy, luck, mistakes`.

    `accuracy` is the mean, over its shots, of the chance taken divided by the best chance on offer. `luck`
    is its hits less the hits that its chances promised. `shots`, `luck` and `mistakes` are for one game.
    """
    shots = pd.DataFrame(
        {
            "accuracy": (review.probability / review.best_probability).fillna(1),
            "luck": (review.result != "miss") - review.probability,
            "mistakes": review.mistake.fillna("") != "",
        }
    ).groupby(review.player.fillna(""), sort=False)
    games = review.drop_duplicates([*GAME, "player"]).player.fillna("").value_counts()
    table = pd.DataFrame({"games": games, "shots": shots.size() / games, "accuracy": shots.accuracy.mean()})
    table = table.assign(luck=shots.luck.sum() / games, mistakes=shots.mistakes.sum() / games)
    return table.sort_values("accuracy", ascending=False, kind="stable").rename_axis("player").reset_index()


def worst_mistakes(review: pd.DataFrame, count: int = WORST_SHOWN) -> list[str]:
    """The mistakes that gave up most chance of a hit, in words. Each kind comes before any repeats."""
    mistakes = review[review.mistake.fillna("") != ""]
    mistakes = mistakes.iloc[
        np.argsort((mistakes.probability - mistakes.best_probability).to_numpy(), kind="stable")
    ]
    mistakes = mistakes.iloc[np.argsort(mistakes.groupby("mistake").cumcount().to_numpy(), kind="stable")]
    several = len(review[GAME].drop_duplicates()) > 1
    return [
        (f"Match {row.match}, game {row.game}, turn" if several else "Turn")
        + f" {row.turn}: {row.mistake} ({row.cell} had {per_cent(row.probability)}%, "
        f"{row.best_cell} had {per_cent(row.best_probability)}%)"
        for row in mistakes.head(count).itertuples()
    ]


def summary_text(review: pd.DataFrame) -> str:
    """Each player's accuracy, luck and worst mistakes."""
    lines = []
    for row in summarise(review).itertuples():
        start = f"{row.player}: accuracy" if row.player else "Accuracy"
        mistakes = f"{round(row.mistakes, 1):g} mistake{'s' * (row.mistakes != 1)}"
        shots = f"{round(row.shots, 1):g} shot{'s' * (row.shots != 1)}{' a game' * (row.games > 1)}"
        lines.append(f"{start} {row.accuracy:.0%}, luck {row.luck:+.1f} hits, {mistakes} in {shots}.")
        lines += [f"  {words}" for words in worst_mistakes(review[review.player.fillna("") == row.player])]
    return "\n".join(lines)
