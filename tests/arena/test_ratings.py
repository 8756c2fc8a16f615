from itertools import combinations

import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from battlebayes.arena.ratings import ELO, rate
from battlebayes.arena.tally import Outcome, Tally


def rated(results, learns=False, digest=lambda game: None):
    """`results` has, for each pair of players, the winner of each game: 0, 1 or None."""
    names = sorted({name for pair in results for name in pair})
    tally = Tally(names, max(map(len, results.values())))
    for match, (pair, winners) in enumerate(results.items()):
        for game, winner in enumerate(winners):
            tally.add(Outcome(match, game, pair, winner, digest=digest(game)))
    return rate(tally, np.full(len(names), learns))


def width(ratings):
    low, high = ratings.elo.interval()
    return (high - low).mean()


def simulated(rng, strengths, games):
    pairs = combinations(range(len(strengths)), 2)
    return {(a, b): (rng.random(games) < expit(strengths[b] - strengths[a])).astype(int) for a, b in pairs}


def test_the_ratings_are_those_of_choix():
    rng = np.random.default_rng(0)
    results = simulated(rng, rng.normal(size=6) * 2, 30)
    wins = (1 - np.eye(6)) * 0.5 / 5  # The prior: a draw for each, spread over five opponents.
    for (first, second), winners in results.items():
        wins[first, second] += (winners == 0).sum()
        wins[second, first] += (winners == 1).sum()
    assert rated(results).elo.mean == pytest.approx(
        ELO * choix.ilsr_pairwise_dense(wins, tol=1e-12), abs=1e-6
    )


def test_the_intervals_cover_the_truth():
    rng, covered = np.random.default_rng(1), []
    for _ in range(200):
        strengths = rng.normal(size=5)
        low, high = rated(simulated(rng, strengths, 40)).elo.interval()
        truth = ELO * (strengths - strengths.mean())
        covered.append((low < truth) & (truth < high))
    assert 0.93 < np.mean(covered) < 0.97


@pytest.mark.parametrize("learns", [False, True])
@pytest.mark.parametrize("winners", [[0, *[1] * 726, None], [1] * 40, [1]])
def test_a_rout_has_a_finite_rating(winners, learns):
    ratings = rated({("a", "b"): winners}, learns)
    assert np.isfinite(ratings.elo.interval()).all()
    assert ratings.elo.mean[1] > 0
    assert (ratings.elo.superiority()[1, 0] > 0.99) == (len(winners) > 1)


def test_identical_replays_are_no_new_evidence():
    def replayed(times):
        return rated({("a", "b"): [0, 0] * times}, digest=lambda game: game % 2)

    assert np.array(replayed(500).elo.interval()) == pytest.approx(np.array(replayed(1).elo.interval()))
    assert replayed(500).effective_games == pytest.approx(2)


def test_pairs_and_learning_shape_the_interval():
    shuffled = np.random.default_rng(2).permutation([0, 1] * 200)
    independent = width(rated({("a", "b"): shuffled}))
    assert width(rated({("a", "b"): [0, 1] * 200})) < independent / 4
    assert width(rated({("a", "b"): [0, 0, 1, 1] * 100})) == pytest.approx(independent * 2**0.5, rel=0.1)
    assert width(rated({("a", "b"): np.sort(shuffled)}, learns=True)) > 3 * independent


@given(
    st.lists(st.lists(st.sampled_from([0, 1, None]), min_size=1, max_size=30), min_size=3, max_size=3),
    st.booleans(),
)
def test_any_results_give_a_consistent_ranking(winners, learns):
    ratings = rated(dict(zip([("a", "b"), ("c", "a"), ("b", "c")], winners, strict=True)), learns)
    better = ratings.elo.superiority()
    assert ratings.elo.mean.sum() == pytest.approx(0, abs=1e-6)
    assert better + better.T == pytest.approx(1)
    assert (np.diag(ratings.elo.covariance) > 0).all()


def test_equal_games_are_replays_only_if_they_keep_their_order():
    winners = np.random.default_rng(3).integers(2, size=400).tolist()
    by_chance = rated({("a", "b"): winners}, digest=lambda game: winners[game] + 2 * (game % 2))
    assert by_chance.effective_games == pytest.approx(rated({("a", "b"): winners}).effective_games)
    cycle = [0, 0, 0, 0, 0, 1]  # With a forfeit in the middle, which has no digest.
    fixed = rated({("a", "b"): cycle * 60}, digest=lambda game: None if game == 181 else cycle[game % 6])
    assert fixed.effective_games[0] < 12


def test_luck_that_lasts_a_match_is_allowed_for_and_more_matches_narrow_it():
    """A player settles for one of two tactics, which win 28% and 52% of their games."""
    rng, widths = np.random.default_rng(4), []
    truth = ELO * np.log(0.4 / 0.6) / 2
    for matches in (1, 3, 8):
        intervals = []
        for _ in range(30):
            tally = Tally("ab", 60)
            for match in range(matches):
                for game, lost in enumerate(rng.random(60) > rng.choice([0.28, 0.52])):
                    tally.add(Outcome(match, game, "ab", int(lost)))
            intervals.append([end[0] for end in rate(tally, np.array([True, False])).elo.interval()])
        low, high = np.transpose(intervals)
        assert np.mean((low < truth) & (truth < high)) >= 0.9
        widths.append(np.mean(high - low))
    assert widths[0] > 1.5 * widths[1] > 2 * widths[2]
