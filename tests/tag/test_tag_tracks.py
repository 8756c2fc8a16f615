import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from battlebayes import InputError
from learning.tag import Rules, Style, TrackModel, load_tracks, play
from learning.tag.tracks import styles

CLEAN = "episode,t,agent,x,y\n1,0.0,cat,1.5,2\n1,0.1,cat,1.75,2\n1,0.0,Mouse,5,6.25\n"
FORMAT_1 = Path(__file__).with_name("format1")
STYLE = Style(wall=0.8, noise=0.15)


@pytest.fixture(scope="module", autouse=True)
def few_hypotheses():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(styles, "SIZE", 80)
        yield


def simulated(seeds):
    games = {seed: play(STYLE, STYLE, Rules(it=1, free=2, limit=60), seed=seed) for seed in seeds}
    return pd.concat([game.to_frame(seed) for seed, game in games.items()], ignore_index=True)


def ragged(tracks):
    """Bare columns, a fifth of the rows missing, and uneven times."""
    rng, kept = np.random.default_rng(0), tracks.sample(frac=0.8, random_state=0)
    return kept[["episode", "t", "agent", "x", "y"]].assign(t=kept.t + rng.uniform(-0.02, 0.02, len(kept)))


@pytest.fixture(scope="module")
def model():
    return TrackModel(1.0).fit(simulated(range(4)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy cats\r\n\r\n" + CLEAN.replace("\n", "\r\n\r\n").replace("agent", " Agent "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN + "1,0.2,cat,,\n1,0.3,cat,NaN,NaN\n1.0,0.1,CAT,1.75,2\n",
        "y,x,note,agent,t,episode\n2,1.5,a,cat,0,1\n2,1.75,b,cat,1e-1,1\n6.25,5,,Mouse,0,1\n",
    ],
)
def test_files_as_people_save_them_read_alike(write, text):
    assert load_tracks(write(text)).equals(load_tracks(write(CLEAN, "clean.csv")))


@pytest.mark.parametrize(
    "text",
    [
        "10\t1\t1.5\t2\t9\t9\n20\t1\t1.75\t2\t9\t9\n10\t2\t5\t6.25\t9\t9\n",
        "# The lobby\n\n10.0 1.0 1.5 2\n20.0  1.0 1.75 2\n10.0 2.0 5 6.25",
        "1e+01 1.0e+00 1.5 0 2 9 0 9\n2e+01 1.0e+00 1.75 0 2 9 0 9\n1e+01 2.0e+00 5 0 6.25 9 0 9",
        "0\t1\t\t\n0\t2\tNA\tNA\n10\t1\t1.5\t2\n20\t1\t1.75\t2\n10\t2\t5\t6.25",
        "10;1;1,5;2\n20;1;1,75;2\n10;2;5;6,25",
        "10, 1, 1.5, 2\n20, 1, 1.75, 2\n10, 2, 5, 6.25",
        "# id frame x y\n1 10 1.5 2\n1 20 1.75 2\n2 10 5 6.25",
        "Track ID,Frame,X,Y\n1,10,1.5,2\n1,20,1.75,2\n2,10,5,6.25",
        "t,agent,x,y\n10,1,1.5,2\n20,1,1.75,2\n10,2,5,6.25",
    ],
)
def test_frame_numbers_are_read_with_or_without_a_header(write, text):
    clean = pd.DataFrame({"t": [0.4, 0.8, 0.4], "agent": [1, 1, 2], "x": [1.5, 1.75, 5], "y": [2, 2, 6.25]})
    assert load_tracks(write(text), fps=25).equals(load_tracks(clean))
    assert load_tracks(clean.assign(t=[10, 20, 10]).set_axis(range(4), axis=1), 25).equals(load_tracks(clean))


@pytest.mark.parametrize(
    ("text", "fps", "message"),
    [
        ("10 1 1.5 2", None, "--fps"),
        ("10 1 1.5 2\n20 1 1.5", 25, "line 2: expected 4 values"),
        ("who,t,x,y\n1,10,1.5,2", 25, "lacks the column 'agent'"),
        ("10 1 1.5 2", 0, "fps must be"),
    ],
)
def test_frames_that_cannot_be_read_are_refused(write, text, fps, message):
    with pytest.raises(InputError, match=message):
        load_tracks(write(text), fps)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0.2,cat,left,2", "x must be a number"),
        ("1,0.2,cat,inf,2", "x must be a number"),
        ("1,0:02,cat,1,2", "t must be a number of seconds"),
        ('1,0.2,cat,"1,234",2', "the comma"),
        ("1,,cat,1,2", "t is missing"),
        ("1,0.2,,1,2", "the agent is missing"),
        ("1,0.1,cat,9,9", "cat has a second position"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    with pytest.raises(InputError, match=f"line 5: {message}"):
        load_tracks(write(CLEAN + row))


@given(
    st.lists(
        st.lists(st.sampled_from(["", "0", "1", "2.5", "1,5", "-1e400", "nan", "a", '"']), max_size=6),
        max_size=4,
    )
)
def test_any_rows_give_tracks_or_our_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(";".join, [["episode", "t", "agent", "x", "y", "field_width"], *rows])))
    try:
        tracks = load_tracks(path)
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        assert np.isfinite(tracks[["t", "x", "y"]]).all(axis=None)


def test_a_misspelled_state_is_refused(write):
    with pytest.raises(InputError, match="line 3: unknown state 'frozn'"):
        load_tracks(write("episode,t,agent,x,y,state\n1,0,a,0,0,Free\n1,1,a,0,1,frozn"))


def test_styles_are_recovered_from_tracks(model):
    found = model.to_frame().set_index(["agent", "parameter"])
    assert found["median"]["free1", "wall"] == pytest.approx(0.8, rel=0.15)
    assert found["median"]["it1", "noise"] == pytest.approx(0.15, rel=0.15)
    assert found.fit.min() > 0.9


def test_forecasts_beat_constant_velocity_and_know_their_spread(model):
    checked = model.evaluate(simulated(range(10, 14))).dropna()
    assert checked.error.mean() < 0.6 * checked.constant_velocity_error.mean()
    assert 0.75 < (checked.error <= checked.spread).mean() < 0.99


def test_ragged_tracks_without_roles_are_fitted_in_any_units():
    def in_pixels(tracks):
        return ragged(tracks.assign(x=50 * tracks.x - 9000, y=50 * tracks.y))

    model = TrackModel(0.5, "IT1").fit(in_pixels(simulated(range(8))))
    assert set(model.to_frame().query("parameter == 'pursuit'").agent) == {"it1"}
    checked = model.evaluate(in_pixels(simulated(range(10, 13)))).dropna()
    assert set(checked.agent) == {"it1"}
    assert checked.error.mean() < 0.9 * checked.constant_velocity_error.mean()


@pytest.mark.parametrize("now", [0.0, 0.35, 2.0])
def test_a_forecast_uses_the_past_alone(model, now):
    tracks = ragged(simulated([10, 11]))
    whole = model.predict(tracks).query("t <= @now").reset_index(drop=True)
    pd.testing.assert_frame_equal(whole, model.predict(tracks[tracks.t <= now]), atol=1e-6)


def test_a_model_is_saved_whole(model, tmp_path):
    tracks = simulated([10])
    model.save(tmp_path / "model.json")
    again = TrackModel.load(tmp_path / "model.json")
    assert again.predict(tracks).equals(model.predict(tracks)) and again.to_frame().equals(model.to_frame())


def test_a_model_of_format_1_forecasts_as_it_did_and_survives_saving(tmp_path):
    """The expected forecasts were made by release 0.2.0: first for everyone, then for free1 alone."""
    old = TrackModel.load(saved := FORMAT_1 / "track_model.json")
    old.save(tmp_path / "new.json")
    tracks, expected = pd.read_csv(FORMAT_1 / "tracks.csv"), pd.read_csv(FORMAT_1 / "forecasts.csv")
    for own in (old, TrackModel.load(tmp_path / "new.json")):
        found = pd.concat(map(own.predict, (tracks, tracks[tracks.agent == "free1"])), ignore_index=True)
        pd.testing.assert_frame_equal(found, expected, atol=2e-3)
        assert own.to_frame().to_dict("list") == json.loads(saved.read_text())["coefficients"]
    away = old.evaluate(tracks.assign(x=tracks.x + 100))
    assert away.error.mean() < 1.1 * away.constant_velocity_error.mean()


@pytest.mark.parametrize(
    "damage", [('"prior": [', '"prior": [1, '), ('"inner": [[', '"inner": [[1, '), ("gauge", "g")]
)
def test_a_damaged_model_is_refused(model, tmp_path, damage):
    model.save(path := tmp_path / "model.json")
    path.write_text(path.read_text().replace(*damage))
    with pytest.raises(InputError, match=r"model\.json: not a valid"):
        TrackModel.load(path)


def test_tracks_too_short_or_still_are_refused(write):
    with pytest.raises(InputError, match="seen again 1 s later"):
        TrackModel().fit(write(CLEAN))
    with pytest.raises(InputError, match="nobody moves"):
        TrackModel().fit(write(CLEAN.replace("1.75", "1.5")))


def test_real_mice_that_were_not_met_are_foreseen(shared_data):
    clips = pd.read_csv(shared_data / "pursuit" / "mice.csv").query("episode % 4 == 0")
    met = clips.subject % 2 == 0
    checked = TrackModel(1.0, "mouse").fit(clips[met]).evaluate(clips[~met])
    checked = checked[checked.groupby("episode").cumcount() >= 3]
    assert checked.error.mean() < 0.75 * checked.constant_velocity_error.mean()


def test_the_commands_play_a_game_and_forecast_its_tracks(write, command):
    write("it = 1\nfree = 1\nlimit = 25", "small.toml")
    command("tag --it steer --rules small.toml --games 2 --seed 0 --csv all.xlsx")
    assert Image.open("runs/tag1/game.gif").n_frames == 26
    assert "--force" in command("tag --out runs/tag1")
    line = "track all.xlsx --predict runs/tag1/tracks.csv --agent free1 --horizon 0.5 --csv ahead.csv"
    assert command(f"{line} --weights w.csv") == command(f"{line} --weights w.csv")
    ahead, tracks = pd.read_csv("ahead.csv"), pd.read_excel("all.xlsx").query("agent == 'free1'")
    assert list(ahead) == ["episode", "t", "agent", "x", "y", "spread"]
    assert ahead.t.tolist() == tracks.t.tolist()
    assert pd.read_csv("w.csv").iloc[:, 3:].sum(axis=1).tolist() == pytest.approx([1] * len(ahead))
    assert "there are it1, free1" in command("track all.xlsx --agent cat")
    for other in ("all.xlsx", "runs/tag1/tracks.csv", "small.toml"):
        assert "would be overwritten" in command(f"track all.xlsx --csv {other}")


def gain(checked):
    checked = checked[checked.groupby(["episode", "agent"]).cumcount() >= 3].dropna()
    return 1 - checked.error.mean() / checked.constant_velocity_error.mean()


def bare(tracks):
    return tracks[["episode", "t", "agent", "x", "y"]]


def test_the_walls_of_training_count_only_where_the_moves_show_them(model):
    tracks = simulated([10])
    given, recognised = (model.evaluate(own).query("t > 1").error.mean() for own in (tracks, bare(tracks)))
    away = bare(tracks).assign(x=tracks.x + 100)
    elsewhere, turned = model.evaluate(away), model.evaluate(away.assign(x=-away.y, y=away.x))
    assert recognised < 1.15 * given < elsewhere.error.mean()
    assert turned.error.tolist() == pytest.approx(elsewhere.error.tolist(), abs=1e-3, nan_ok=True)


def test_agents_with_new_names_take_sides_by_their_conduct_so_far(model):
    tracks = bare(simulated(range(10, 14))).assign(agent=lambda own: "new " + own.agent)
    whole = model.evaluate(tracks)
    assert gain(whole) > 0 and (whole.dropna().error <= whole.dropna().spread).mean() > 0.75
    early = whole.loc[whole.t <= 0.7, "episode":"spread"].reset_index(drop=True)
    pd.testing.assert_frame_equal(early, model.predict(tracks[tracks.t <= 0.7]), atol=1e-6)


def test_a_runner_that_stands_still_among_steady_movers_is_frozen(model):
    tracks = play(rules=Rules(width=10, height=10, it=2, free=3, limit=60), seed=1).to_frame()
    still = (tracks.state == "frozen") & (tracks.groupby("agent").state.shift() == "frozen")
    ahead = model.predict(bare(tracks[tracks.agent.isin(["it1", "free1", "free2"])]).reset_index(drop=True))
    both = ahead.merge(tracks[still], on=["t", "agent"])
    assert len(both) > 10 and np.allclose(both[["x_x", "y_x"]], both[["x_y", "y_y"]])


def test_tracks_in_far_larger_units_than_were_learned_are_refused(model):
    with pytest.raises(InputError, match="100 times as fast"):
        model.predict(bare(simulated([10])).assign(x=lambda own: own.x * 100, y=lambda own: own.y * 100))


def test_mice_are_foreseen_with_their_bait_out_of_sight_or_after_a_single_clip(shared_data, tmp_path):
    clips = pd.read_csv(shared_data / "pursuit" / "mice.csv").query("episode % 8 == 0")
    met, unmet = clips[clips.subject % 2 == 0], clips[clips.subject % 2 == 1]
    TrackModel(1.0, "mouse").fit(met).save(tmp_path / "model.json")
    assert gain(TrackModel.load(tmp_path / "model.json").evaluate(unmet[unmet.agent == "mouse"])) > 0.05
    assert gain(TrackModel(1.0, "mouse").fit(met[met.episode == met.episode.min()]).evaluate(unmet)) > -0.05
