from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from battlebayes import InputError
from learning.tag import Game, OpponentModel, Rules, Style, play
from learning.tag.game.rules import FREE, IT
from learning.tag.opponents.hearing import Hearing
from learning.tag.opponents.hypotheses import Hypotheses
from learning.tag.opponents.moves import Conditions, Moves, Seen
from learning.tag.opponents.posterior import StylePosterior

ROOMY = Rules(width=40, height=40, it=1, free=2)
STYLE = Style(spacing=0.6, wall=0.8, exponent=1.3, inertia=0.3, noise=0.2)


def watched(game, side="free", **settings):
    return OpponentModel(side, **{"size": 150, **settings}).watch(game)


def rows(model, agent="free1"):
    return model.to_frame().query("agent == @agent").set_index("parameter")


@pytest.fixture(scope="module")
def game():
    game = Game(ROOMY, Style(wall=3), STYLE, seed=2).run(120)
    assert not game.freezes
    return game


@pytest.fixture(scope="module")
def model(game):
    return watched(game)


def moves_to(ends, span=1, blur=0.0):
    heard = np.tile([[3.0, 8, IT], [9, 2, FREE]], (len(ends), span + 1, 1, 1))
    heard[:, 0, 0, 0] = 4
    mover, walls = np.tile([5.0, 5, FREE, 1, 0], (len(ends), 1)), np.tile([0.0, 0, 20, 20], (len(ends), 1))
    return Moves(Seen.of(mover, np.asarray(ends), heard, walls), Conditions(lag=0.3, step=0.3, blur=blur))


@pytest.mark.parametrize("noise", [0.05, 0.4, 5])
def test_the_density_of_headings_sums_to_one(noise):
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    moves = moves_to(5 + np.column_stack([np.cos(angles), np.sin(angles)]))
    density = np.exp(moves.log_likelihood(Style(noise=noise).to_array()[None]))
    assert density.mean() * 2 * np.pi == pytest.approx(1, abs=1e-3)


def test_the_density_of_end_points_sums_to_one():
    ends = np.mgrid[3.4:6.6:0.05, 3.4:6.6:0.05].reshape(2, -1).T
    density = np.exp(moves_to(ends, span=3, blur=0.2).log_likelihood(STYLE.to_array()[None]))
    assert density.sum() * 0.05**2 == pytest.approx(1, abs=0.01)


def test_the_posterior_and_its_evidence_match_brute_force():
    space, rng = Hypotheses(FREE, 0.3), np.random.default_rng(0)
    angles = np.array([-0.9, -0.6, -1.1, -0.7, -1.0, -0.8, -0.5, -1.2])
    moves, points = moves_to(5 + np.column_stack([np.cos(angles), np.sin(angles)])), space.draw(rng, 60_000)
    weights = np.exp(moves.log_likelihood(space.styles(points)).sum(axis=1))
    assert weights.sum() ** 2 / (weights**2).sum() > 500
    mean = np.average(points, axis=0, weights=weights)
    deviation = np.average((points - mean) ** 2, axis=0, weights=weights) ** 0.5
    posterior = StylePosterior(space, rng, 2000, 100)
    evidence = posterior.absorb(moves[:4]) + posterior.absorb(moves[4:])
    assert evidence == pytest.approx(np.log(weights.mean()), abs=0.3)
    found = posterior.particles.mean()
    assert (np.abs(found - mean) < 0.25 * deviation).all()
    assert posterior.particles.covariance().diagonal() ** 0.5 == pytest.approx(deviation, rel=0.2)


@pytest.mark.parametrize("memory", [300, 30])
def test_the_style_is_found(game, memory):
    found = rows(watched(game, memory=memory))
    for name in ("spacing", "wall", "exponent", "noise"):
        assert found["median"][name] == pytest.approx(getattr(STYLE, name), rel=0.25)
    assert found.fit.iloc[0] > 0.99 and found.changes.iloc[0] == 0


def test_headings_reveal_only_ratios():
    tripled = replace(STYLE, flight=3, rescue=1.5, spacing=1.8, wall=2.4)
    one, other = (Game(ROOMY, runners=style, seed=1).run(10) for style in (STYLE, tripled))
    assert one.scenes == pytest.approx(other.scenes)


def test_what_the_moves_cannot_show_stays_at_the_prior(game, model):
    untaught = rows(watched(game, learn=False))
    columns = ["median", "low", "high", "shown"]
    assert rows(model).loc["rescue", columns].tolist() == untaught.loc["rescue", columns].tolist()
    assert not model.counts("free").observed[0].any()
    assert model.counts("free").observed[1].sum() == pytest.approx(2, abs=0.01)


def test_team_mates_are_pooled_only_if_alike(model):
    game = Game(ROOMY, runners=STYLE, seed=2)
    game.styles[2] = Style(spacing=3, wall=0.2).to_array()
    assert watched(game.run(40)).alike["free"] < 0.01 < 0.99 < model.alike["free"]


def test_a_change_of_style_is_followed():
    game = Game(ROOMY, Style(wall=3), STYLE, seed=2).run(60)
    game.restyle(FREE, replace(STYLE, spacing=0.1, wall=2))
    model = watched(game.run(70))
    (change,) = model.posteriors["free1"].changes
    assert abs(change - 60) <= 10
    assert rows(model)["median"].wall == pytest.approx(2, rel=0.3)


def test_no_style_fits_a_wanderer_who_is_then_foreseen_to_carry_on():
    game = play("random", "steer", replace(ROOMY, limit=60), seed=1)
    model = watched(game, "it")
    assert model.to_frame().fit.max() < 0.05
    assert model.counts("it").observed.sum() < 0.5
    ahead = model.forecast(0.3).to_frame().iloc[-1]
    assert [ahead.x, ahead.y] == pytest.approx(game.scenes[-1, 0, :2] + 0.9 * game.scenes[-1, 0, 3:], abs=0.1)


def test_what_was_learned_carries_over_through_a_file(model, tmp_path):
    model.save(tmp_path / "model.json")
    start = Game(ROOMY, seed=9)
    stranger, known = rows(watched(start)), rows(OpponentModel.load(tmp_path / "model.json").watch(start))
    assert known["median"].wall == pytest.approx(STYLE.wall, rel=0.2)
    assert known.high.wall / known.low.wall < stranger.high.wall / stranger.low.wall / 3
    assert known.loc["rescue", "high"] == pytest.approx(stranger.loc["rescue", "high"])


def test_a_model_of_format_1_opens():
    model = OpponentModel.load(Path(__file__).with_name("format1") / "opponent_model.json")
    assert rows(model.watch(Game(ROOMY)))["median"].wall == pytest.approx(0.8, rel=0.2)


@pytest.mark.parametrize("counts", ["{}", '{"free": [[1]]}', '{"both": 1}', "3"])
def test_a_damaged_model_is_refused(write, counts):
    with pytest.raises(InputError, match=r"input\.csv"):
        OpponentModel.load(
            write(f'{{"format": "battlebayes tag opponent model", "version": 1, "counts": {counts}}}')
        )


def test_forecasts_spread_with_time_and_hold_the_truth():
    game = Game(ROOMY, STYLE, STYLE, seed=2).run(50)
    model = watched(game, None)
    forecast = model.forecast(1)
    frame = forecast.to_frame().set_index(["t", "agent"])
    assert frame.spread[5.0].max() < 1e-9 < frame.spread[5.3].mean() < frame.spread[6.0].mean() < 1
    misses = np.linalg.norm(frame.loc[6.0][["x", "y"]] - game.run(10).scenes[-1, :, :2], axis=1)
    assert (misses < 1.5 * frame.spread[6.0]).all()
    assert len(forecast.plot().patches) == 3 and model.plot().get_xscale() == "log"


def test_beliefs_about_positions_beat_rare_and_blurred_announcements():
    game = Game(replace(ROOMY, it=2, free=5, interval=5, blur=0.3), STYLE, STYLE, seed=1).run(39)
    now = watched(game, None, size=60, memory=0).forecast(0).to_frame()
    believed, announced = np.linalg.norm(
        [now[["x", "y"]], game.calls[-1, :, :2]] - game.scenes[-1, :, :2], axis=2
    )
    assert believed.mean() < 0.7 * announced.mean()
    assert (now.spread > 0.1).all()


def test_a_model_that_has_heard_nothing_says_so():
    for ask in (OpponentModel().to_frame, OpponentModel().forecast):
        with pytest.raises(InputError, match="heard nothing"):
            ask()


def test_only_the_player_who_changed_is_said_to_have_changed():
    game = Game(ROOMY, Style(wall=3), STYLE, seed=2).run(30)
    game.styles[1] = replace(STYLE, spacing=0.1, wall=2).to_array()
    changes = [own.changes for own in watched(game.run(30)).posteriors.values()]
    assert changes == [[pytest.approx(30, abs=5)], []]


@pytest.mark.parametrize("player", [0, 3])
def test_the_likelihood_peaks_at_the_move_that_the_game_made_even_along_a_wall(player):
    style = Style(guard=0.6, wall=0.02, exponent=1.6, inertia=0.2, noise=0)
    game = Game(Rules(it=2, lag=0, free_speed=1.1), style, style, seed=3).run(80)
    moves = Hearing(game.briefing).moves(game.calls, game.walls, player, np.arange(5, 80))
    found = moves.log_likelihood(replace(style, noise=0.01).to_array()[None])
    assert found == pytest.approx(np.log(0.995 / 0.01 / np.sqrt(2 * np.pi)), abs=0.01)
    full_steps = np.hypot(*game.scenes[6:, player, 3:].T) > 1 - 1e-6
    assert game.freezes and len(moves) > full_steps.sum() - (player == 0)
