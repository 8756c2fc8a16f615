"""Going through a game shot by shot, as a chess engine goes through its moves.

`replay` rebuilds what the player could know before each shot, `judging` compares each shot with the best
one, and `summary` sums that up for each player. `sources` finds the games in runs and tables, `reviewing`
goes through many, and `film` draws one.
"""

from battlebayes.contests.review.judging import review_game
from battlebayes.contests.review.reviewing import run_review
from battlebayes.contests.review.summary import summarise, summary_text, worst_mistakes

__all__ = ["review_game", "run_review", "summarise", "summary_text", "worst_mistakes"]
