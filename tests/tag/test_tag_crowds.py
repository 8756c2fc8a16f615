import numpy as np
import pandas as pd
import pytest

from battlebayes.belief import Belief, Regime
from learning.tag import TrackModel
from learning.tag.tracks import mixture, styles
from learning.tag.tracks.mixture import Clock


def crowd(seed, jitter=0.0, bend=0.0, people=40):
    """Walkers whose headings wander. With `bend`, all turn by that angle at x = 8."""
    rng, tracks = np.random.default_rng(seed), []
    for person in range(people):
        place, heading = complex(0, rng.uniform(0, 2)), rng.normal(0, 0.1)
        for step in range(30):
            heading += rng.normal(0, 0.01 if jitter else 0.08)
            place += 0.5 * np.exp(1j * (heading + bend * (place.real > 8)))
            seen = place + jitter * complex(*rng.standard_normal(2))
            tracks.append((0.4 * (4 * person + step), person, seen.real, seen.imag))
    return pd.DataFrame(tracks, columns=["t", "agent", "x", "y"])


@pytest.fixture(scope="module", autouse=True)
def few_styles():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(styles, "MOST_AGENTS", 2)
        yield


@pytest.fixture(scope="module")
def model():
    return TrackModel(2.4).fit(crowd(0))


def test_the_stack_of_regimes_is_each_groups_own_forward_algorithm():
    rng, first = np.random.default_rng(0), Regime(Belief.uniform(range(3)), 0.2, start=Belief([0, 1, 2]))
    groups, made = rng.choice(4, 60, p=[0.6, 0.3, 0.07, 0.03]), rng.integers(20, size=60).astype(float)
    judged, scores = np.where(rng.random(60) < 0.8, made + 1, np.inf), rng.normal(size=(60, 3))
    found = mixture._follow(first, groups, Clock(made, judged, 1), scores).probability
    for row in range(60):
        regime, known = first, (groups == groups[row]) & (judged <= made[row])
        for tick in np.unique(judged[known]):
            regime = regime.update(scores[known & (judged == tick)].sum(axis=0))
        assert found[row] == pytest.approx(regime.belief.probability)


def test_the_weights_move_to_long_windows_in_a_noisy_scene_and_the_spread_follows(model, monkeypatch):
    forecasts = model.forecast(noisy := crowd(1, jitter=0.1))
    members, checked = forecasts.forecasters().set_index("forecaster"), forecasts.table.dropna()
    assert members.weight.filter(regex="0.4 s").sum() < 0.2
    later = forecasts.errors.assign(mixture=forecasts.table.error).query("t > 20").iloc[:, 3:].mean()
    assert later.mixture < 1.03 * later.filter(like="constant").min()
    assert 0.85 < (checked.error <= checked.spread).mean() < 0.95
    monkeypatch.setattr(mixture, "SCENE_POWER", 0)
    monkeypatch.setattr(mixture, "AGENT_POWER", 0)
    assert model.evaluate(noisy).error.mean() > 1.2 * checked.error.mean()


def test_a_bend_that_earlier_walkers_took_is_foreseen(model):
    forecasts = model.forecast(crowd(2, bend=1.0, people=80))
    assert forecasts.table.error.mean() < 0.95 * forecasts.errors.filter(like="constant").mean().min()


def test_forecasts_turn_and_move_with_the_scene_and_ignore_the_future(model):
    tracks = crowd(3, jitter=0.03)
    whole = model.predict(tracks)
    moved = (tracks.x + 1j * tracks.y) * np.exp(0.7j) + (3 - 2j)
    other = model.predict(tracks.assign(x=moved.to_numpy().real, y=moved.to_numpy().imag, t=tracks.t + 1000))
    expected = (whole.x + 1j * whole.y) * np.exp(0.7j) + (3 - 2j)
    assert np.abs(other.x + 1j * other.y - expected).max() < 1e-3
    assert other.spread.tolist() == pytest.approx(whole.spread.tolist(), rel=1e-3)
    early = whole[whole.t <= 45].reset_index(drop=True)
    pd.testing.assert_frame_equal(model.predict(tracks[tracks.t <= 45]), early, atol=1e-6)


def test_a_crowd_gets_its_result_first_and_a_picture(command):
    tracks = crowd(0, people=22)
    tracks.assign(t=(25 * tracks.t).round()).to_csv("scene.txt", sep="\t", header=False, index=False)
    printed = command("track scene.txt --fps 25 --horizon 2.4 --plot scene.png")
    assert "Mean error" in printed.split("forecaster")[0] and "rescue" not in printed
    assert "Wrote scene.png" in printed
