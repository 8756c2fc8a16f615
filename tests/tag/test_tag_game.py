import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import InputError, run_tournament
from learning.tag import Game, Rules, Style, Team, make_team, play
from learning.tag.game.rules import FREE, FROZEN, IT
from learning.tag.tournament import Tag


def staged(*rows, style=None, **rules):
    """A game that starts with players at these distances along a line, in these states."""
    game = Game(Rules(width=100, height=100, it=1, free=len(rows) - 1, **rules), style, style)
    game.scenes[0, :, :3] = game.calls[0] = [(50 + x, 50, state) for x, state in rows]
    return game


def heading_by_the_book(me, others, walls, style):
    total = np.zeros(2)
    for other in others:
        way = other[:2] - me[:2]
        distance = np.linalg.norm(way)
        beyond = (distance - style.shift) / style.scale
        weight = {
            (IT, IT): -style.spacing,
            (IT, FREE): style.pursuit,
            (IT, FROZEN): style.guard * beyond / np.hypot(1, beyond),
            (FREE, IT): -style.flight,
            (FREE, FREE): -style.spacing,
            (FREE, FROZEN): style.rescue,
        }[me[2], other[2]]
        total += weight * way / distance / distance**style.exponent
    total += style.wall * (me[:2] - walls[:2]) ** -style.exponent
    total -= style.wall * (walls[2:] - me[:2]) ** -style.exponent
    total = (1 - style.inertia) * total / np.linalg.norm(total) + style.inertia * me[3:]
    return total / np.linalg.norm(total)


@pytest.mark.parametrize("seed", range(6))
def test_steering_players_follow_the_sum_of_impulses_from_what_they_heard(seed):
    rng = np.random.default_rng(seed)
    style = Style(*rng.uniform(0.2, 2, 8), exponent=[1, 1.7][seed % 2], inertia=0.1 * seed, noise=0)
    game, checked = Game(Rules(blur=0.2, interval=1 + seed % 3), style, style, seed).run(50), 0
    while not game.finished and game.tick < 80:
        now, extents, tick = game.scenes[-1], game.extents.copy(), game.tick
        for player, moved in enumerate(game.run(1).scenes[-1, :, 3:]):
            if np.hypot(*moved) > 1 - 1e-9:
                others = np.delete(game.calls[tick - game.late[tick, player]], player, axis=0)
                assert moved == pytest.approx(
                    heading_by_the_book(now[player], others, extents[player], style), abs=1e-4
                )
                checked += 1
    assert checked > 20 or game.caught


def test_a_runner_flees_and_a_guard_keeps_its_distance():
    def first_moves(*rows):
        return staged(*rows, style=Style(shift=3, pursuit=0, wall=0, noise=0)).run(1).scenes[1, :, 3]

    assert first_moves((0, IT), (-2, FREE))[1] == pytest.approx(-1)
    assert first_moves((0, IT), (2, FROZEN), (9, FREE))[0] == pytest.approx(-1)
    assert first_moves((0, IT), (4, FROZEN), (9, FREE))[0] == pytest.approx(1)


def test_a_thaw_needs_a_free_runner_and_no_chaser_and_does_not_spread_in_one_tick():
    game = staged((0, IT), (0.9, FREE), (1.7, FREE), (2.5, FROZEN), (3.3, FROZEN)).run(1, np.zeros((5, 2)))
    assert list(game.scenes[1, :, 2]) == [IT, FROZEN, FREE, FREE, FROZEN]


@pytest.mark.parametrize(("allowed", "states"), [(False, [FROZEN] * 4), (True, [FROZEN, FREE] * 2)])
def test_a_rule_lets_a_runner_be_thawed_within_a_chasers_reach(allowed, states):
    game = staged((0, IT), (0.9, FREE), (1.7, FREE), thaw_in_reach=allowed).run(4, np.zeros((3, 2)))
    assert list(game.scenes[1:, 1, 2]) == states


@given(
    st.builds(
        Rules,
        width=st.floats(8, 30),
        height=st.floats(8, 30),
        it=st.integers(1, 5),
        free=st.integers(1, 8),
        step=st.floats(0.05, 1),
        limit=st.integers(1, 80),
        solid=st.booleans(),
        lag=st.floats(0, 1),
        free_speed=st.floats(0.3, 1),
        interval=st.integers(1, 4),
    ),
    st.integers(0, 100),
)
def test_every_game_keeps_the_rules(rules, seed):
    game = play("hero", "herd", rules, seed=seed)
    places, states = game.scenes[:, :, :2], game.scenes[:, :, 2]
    steps = np.linalg.norm(np.diff(places, axis=0), axis=2)
    gaps = np.linalg.norm(places[:, :, None] - places[:, None], axis=3) + 99 * np.eye(states.shape[1])
    assert steps.max() <= rules.step + 1e-9
    assert steps[:, rules.it :].max() <= rules.step * rules.free_speed + 1e-9
    assert not steps[states[:-1] == FROZEN].any()
    assert (places > 0).all() and (places < (rules.width, rules.height)).all()
    assert gaps[0].min() > rules.reach
    assert gaps[:, : rules.it].min(axis=1)[states == FREE].min() > rules.reach
    assert not rules.solid or gaps.min() >= 0.8 - 1e-9
    assert game.caught or game.tick == rules.limit
    assert game.freezes - game.rescues == (states[-1] == FROZEN).sum()
    assert (game.extents[:, :2] >= 0).all() and (game.extents[:, 2:] <= game.walls[2:]).all()
    whistles = np.arange(game.tick + 1)
    assert (game.calls == game.scenes[whistles - whistles % rules.interval, :, :3]).all()


def test_a_body_blocks_a_ray_until_it_moves_aside():
    rules = Rules(width=40, height=2, it=1, free=1)
    game = next(game for seed in range(99) if np.ptp((game := Game(rules, seed=seed)).scenes[0, :, 1]) < 0.2)
    left = game.scenes[0, :, 0].argmin()
    assert game.extents[left, 2] < game.scenes[0, 1 - left, 0]
    assert game.run(4, [(0, 1), (0, -1)]).extents[left].tolist() == [0, 0, 40, 2]


def test_a_game_in_pieces_is_the_same_game():
    whole, pieces = Game(Rules(blur=0.1), seed=4).run(), Game(Rules(blur=0.1), seed=4)
    while not pieces.finished:
        pieces.run(7)
    assert np.array_equal(whole.scenes, pieces.scenes)


def test_a_team_sees_neither_the_field_nor_the_truth_about_the_others():
    class Witness(Team):
        def headings(self, view):
            views.append(view)
            return np.zeros((5, 2))

    views, team = [], Witness()
    game = play("steer", team, Rules(blur=0.5, limit=30), seed=1)
    assert not hasattr(team.briefing, "width")
    assert {view.tick + 1 - len(view.calls) for view in views} == {0, 1}
    assert not np.isin(views[-1].calls[:, :3, :2], game.scenes).any()
    assert not game.scenes[:, 3:, 3:].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("widht = 3", "unknown rule"),
        ("step = 2", "step must be"),
        ("it_speed = 4", "it_speed must be"),
        ("lag = nan", "lag must be"),
        ("solid = 1", "true or false"),
        ("width = 4\nheight = 4", "room for 4"),
        ('game = "chess"', "unknown game"),
        ("it = ", "not valid TOML"),
        ("it = 2\nIT = 3", "twice"),
    ],
)
def test_bad_rules_name_the_file_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=f"rules.toml.*{message}"):
        Rules.load(write(text, "rules.toml"))


@given(
    st.dictionaries(
        st.sampled_from(list(vars(Rules()))),
        st.floats() | st.integers() | st.sampled_from(["2", True, None, [1]]),
    )
)
def test_any_table_gives_rules_or_our_error(table):
    try:
        rules = Rules.from_dict(table)
    except InputError:
        return
    assert Rules.from_dict(rules.to_dict()) == rules


@given(
    st.lists(
        st.sampled_from(["steer", "bayes", "random", "+", "=", "wall", "no-learning", "nan", "-1", "2", " "])
    )
)
def test_any_spec_gives_a_team_or_our_error(parts):
    try:
        team = make_team("".join(parts))
    except InputError:
        return
    assert isinstance(team, Team)


def test_tuned_beats_the_default_team():
    tag, teams = Tag({}), [make_team("tuned"), make_team("steer")]
    assert sum(tag.play(teams, np.random.SeedSequence(seed))["winner"] == 0 for seed in range(40)) > 26


def test_a_spec_changes_the_style():
    assert make_team("Hero+wall=2+noise=0").styles[FREE] == Style(rescue=3, wall=2, noise=0)


def test_the_arena_gives_each_team_both_sides_and_scores_its_runners(write, tmp_path):
    rules = write('game = "tag"\nit = 2\nlimit = 400', "rules.toml")
    run = run_tournament("steer,random", rules=rules, out=tmp_path / "run", jobs=1, report=False)
    assert run.standings.player[0] == "steer" and run.standings.wins[0] == 6
    assert ((run.games.first_score > run.games.second_score) == (run.games["first"] == "steer")).all()
    assert Tag(run.settings["rules"]).rules == Rules(it=2, limit=400)


def test_a_game_depends_only_on_the_seed_and_what_the_players_have_learned():
    tag = pickle.loads(pickle.dumps(Tag({"it": 1, "free": 2, "limit": 12})))
    players = [tag.player("bayes"), tag.player("steer")]
    tag.play(players, np.random.SeedSequence(1))
    copy = pickle.loads(pickle.dumps(players[0]))
    copy.models["free"].forecast()
    games = [play(team, "steer", tag.rules, seed=2) for team in (players[0], copy, "bayes")]
    assert np.array_equal(games[0].scenes, games[1].scenes)
    assert not np.array_equal(games[0].scenes, games[2].scenes)
    assert [tag.learns(tag.player(spec)) for spec in ("bayes", "bayes+no-learning", "steer")] == [
        True,
        False,
        False,
    ]


def test_bayes_catches_sooner_and_lasts_longer_than_steering():
    rules = Rules(width=14, height=14, free=4, limit=150)

    def ticks(chasers, runners):
        return sum(play(chasers, runners, rules, seed=seed).tick for seed in range(2))

    assert 1.15 * ticks("bayes", "steer") < ticks("steer", "steer") < ticks("steer", "bayes") / 1.15


@pytest.mark.parametrize(
    "change",
    [{"interval": 4}, {"blur": 0.4, "solid": True}, {"lag": 1, "it_speed": 0.7, "thaw_in_reach": True}],
)
def test_bayes_plays_under_any_announcements(change):
    game = play("bayes", "bayes", replace(Rules(it=1, free=2, limit=12), **change), seed=1)
    assert np.isfinite(game.scenes).all() and game.scenes[1, :, 3:].any(axis=1).all()


def test_the_pettingzoo_environment_passes_its_api_and_seed_tests():
    checks = pytest.importorskip("pettingzoo.test")
    from learning.tag.environment import parallel_env

    checks.parallel_api_test(parallel_env(Rules(limit=60, blur=0.1)), 100)
    checks.parallel_seed_test(lambda: parallel_env(Rules(limit=60)))


def test_a_frozen_agent_is_not_terminated():
    pytest.importorskip("pettingzoo")
    from learning.tag.environment import parallel_env

    env, frozen = parallel_env(render_mode="rgb_array"), 0
    env.reset(seed=1)
    for wrong in ({"it9": (1, 0)}, {"it1": (1, np.nan)}, {"it1": 1, "it2": 0}, {"it1": (1, 0), "it2": "up"}):
        with pytest.raises(InputError, match="an action is"):
            env.step(wrong)
    assert env.step({"free2": (0, 1)})[0]["free2"][:2] == pytest.approx(env.game.scenes[0, 4, :2] + (0, 0.3))
    while env.agents:
        observations, rewards, terminated, truncated, _ = env.step({})
        assert len(observations) == 8 and all(
            env.observation_space(n).contains(o) for n, o in observations.items()
        )
        assert set(terminated.values()) == {not env.agents}
        frozen += bool(env.agents) and observations["free1"][2] == FROZEN
    assert frozen and not any(truncated.values())
    assert rewards["free1"] == -rewards["it1"] == 0.1
    assert env.render().shape[2] == 3
    with pytest.raises(InputError, match="reset"):
        env.step({})
