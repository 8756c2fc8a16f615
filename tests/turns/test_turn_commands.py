"""Rules as users write them, right and wrong, through every command."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import battlebayes as bb
from battlebayes.turns import TurnGame, check_rules, load_rules
from battlebayes.web.server import make_app

EXAMPLES = Path(__file__).parents[2] / "examples"
KUHN = (EXAMPLES / "kuhn.py").read_text()
RULES, HONEST = "--rules kuhn.py:Kuhn", "honest.py:Honest"
AFTER, SEEN = "return (*state, action)", 'return " ".join(state[seat : seat + 1] + state[2:] + shown)'


@pytest.fixture(autouse=True)
def examples(tmp_path):
    for name in ("kuhn.py", "honest.py"):
        shutil.copy(EXAMPLES / name, tmp_path)


def line_of(text):
    return KUHN[: KUHN.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        (AFTER, "return (*state, acton)", AFTER, "NameError"),
        (AFTER, "pass", "def after", "returned None"),
        (AFTER, "return state", "def turn", "has not returned None"),
        ('"chance"', "-1", "def turn", "must return a seat from 0 to 1"),
        ("return ()", "import random; return (random.choice(CARDS),)", "def start", 'a turn of "chance"'),
        ('["check", "bet"]', "[]", "def actions", "returned none"),
        (SEEN, "return state", "def seen", "must return text"),
        (SEEN, "return str(object())", "def seen", "needs a __repr__"),
        ("for seat in (0, 1)", "for seat in (0,)", "def payoffs", "a number for each of 2 seats"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, old, new, line, message):
    with pytest.raises(bb.InputError, match=rf"wrong.py, line {line_of(line)}: .*{message}"):
        load_rules(f"{write(KUHN.replace(old, new), 'wrong.py')}:Kuhn")


def test_changing_a_state_is_refused_before_any_game(write):
    text = KUHN.replace("return ()", "return []").replace(AFTER, "state.append(action); return state")
    text = text.replace("state[-2:]", "tuple(state[-2:])").replace("+ shown", "+ list(shown)")
    with pytest.raises(bb.InputError, match="after changes the state"):
        TurnGame(f"{write(text, 'wrong.py')}:Kuhn")


def test_check_warns_of_what_is_probably_not_meant(write, command):
    assert "58 states" in (clean := command(f"check {RULES}")) and "Warning" not in clean
    for seen, warning in (
        ('" ".join(state)', "Every seat sees the same"),
        ("str(state[seat:][:1])", "offered"),
    ):
        rules = load_rules(f"{write(KUHN.replace(SEEN, f'return {seen}'), 'odd.py')}:Kuhn")
        assert warning in " ".join(check_rules(rules).warnings)


def test_a_run_is_ranked_reviewed_and_learned_from(command):
    players = "--players bayes,random,honest.py:Honest"
    command(f"tournament {RULES} {players} --games 60 --seed 1 --jobs 1 --out run --csv table.csv")
    assert pd.read_csv("table.csv").player.iloc[-1] == "random"
    run = bb.load_run("run")
    assert run.record(0, 0)["history"][:2] == run.record(0, 1)["history"][:2] and not len(run.faults)
    with pytest.raises(bb.InputError, match="a run folder starts no code"):
        run.review()
    beliefs = run.with_rules("kuhn.py:Kuhn").beliefs(match=0, game=3, player="bayes")
    assert beliefs.groupby("turn").probability.sum().tolist() == pytest.approx([1] * beliefs.turn.nunique())
    assert "believes" in command(f"review run {RULES} --match 0 --csv review.csv")
    moves = run.moves[run.moves.match == 0]
    assert pd.read_csv("review.csv").action.tolist() == moves.action.tolist()
    for _ in range(2):
        assert "Held-out gain" in command(
            f"fit run {RULES} --player honest.py:Honest --out h.json --csv h.csv --seed {2**40}"
        )
    assert pd.read_csv("h.csv").query("seen == 'K' and action == 'bet'").probability.item() > 0.9
    match = next(own["match"] for _, own in run.records() if {*own["players"]} == {"bayes", HONEST})
    for player, changed in ((HONEST, False), ("bayes", True)):  # The habits are those of Honest alone.
        usual, fitted = (run.review(player, match, model=model) for model in (None, "h.json"))
        assert usual.equals(fitted) != changed
    command(f"tournament {RULES} --players bayes,random --games 2 --prior h.json --jobs 1 --out primed")
    assert bb.load_run("primed").settings["prior"]


def test_the_report_and_the_server_keep_the_beliefs(command):
    command(f"tournament {RULES} --players random,random --games 2 --jobs 1 --out run")
    assert "add --rules kuhn.py:Kuhn" in command("report run")
    command(f"report run {RULES} --anchor random --out again.html")
    assert all('"bars"' in Path(page).read_text() for page in ("run/report.html", "again.html"))
    game = make_app("run", rules="kuhn.py:Kuhn").test_client().get("/api/runs/run/games/0/0").json
    assert game["replay"]["steps"][0]["panels"][0]["bars"]


def test_a_run_refuses_other_arguments_and_edited_files(write, command):
    biased = "from poker import Kuhn\n\nclass Biased(Kuhn):\n    def __init__(self, bias=1): ...\n"
    write(KUHN, "poker.py"), write(biased, "b.py"), write(biased, "renamed.py")
    bb.run_tournament("random,random", 2, rules="b.py:Biased(bias=2)", jobs=1, out="run", report=False)
    run = bb.load_run("run").with_rules("./renamed.py:Biased(bias = 2)")
    for other in ("b.py:Biased(bias=3)", "b.py:Biased", run.rules.rules, type(run.rules.rules)):
        with pytest.raises(bb.InputError, match=r"a run of b.py:Biased\(bias=2\)"):
            run.with_rules(other)
    write(biased.replace("...", "self.bias = bias"), "b.py")
    assert "b.py has been edited" in command("review run --rules b.py:Biased(bias=2)")
    write(KUHN.replace("JQK", "JQKA"), "poker.py")
    assert "poker.py has been edited" in command("report run --rules renamed.py:Biased(bias=2)")


def test_an_error_in_the_rules_loses_no_game_and_a_learner_resumes_exactly(tmp_path):
    class Brittle(type(load_rules(f"{tmp_path}/kuhn.py:Kuhn").rules)):
        left = 10**6

        def start(self):
            Brittle.left -= 1
            return () if Brittle.left else 1 / 0

    options = {"rules": Brittle, "seed": 1, "jobs": 1, "report": False}
    whole = bb.run_tournament("bayes,random", 140, out=tmp_path / "whole", **options)
    Brittle.left = 10**6 - Brittle.left - 5
    with pytest.raises(bb.InputError, match=r"test_turn_commands.py, line \d+: ZeroDivisionError"):
        bb.run_tournament("bayes,random", 140, out=tmp_path / "cut", **options)
    assert bb.load_run(tmp_path / "cut").tally.games == 120
    cut = bb.run_tournament(out=tmp_path / "cut", resume=True, **options)
    assert [record for _, record in cut.records()] == [record for _, record in whole.records()]


def test_a_program_plays_by_lines_and_an_illegal_action_gets_the_worst_payoff(write, command):
    program = """import json, sys
for line in sys.stdin:
    word, _, rest = line.strip().partition(" ")
    if word == "actions": actions = json.loads(rest)
    if word == "isready": print("ready")
    if word == "act": print("act", "check" if "check" in actions else "raise")
"""
    write(program, "bot.py")
    command(f"tournament {RULES} --players bot.py,random --games 8 --seed 3 --jobs 1 --out run")
    run = bb.load_run("run").with_rules("kuhn.py:Kuhn")
    assert 0 < len(run.faults) < 8 and "the legal actions were fold, call" in run.faults.reason[0]
    record = run.record(0, int(run.faults.game[0]))
    assert record["score"][record["players"].index("bot.py")] == -2 and sum(record["score"]) == 0
    assert "Forfeited" in run.replay(0, record["game"])


def test_a_person_plays_leaves_and_comes_back(command):
    first = command(f"play {RULES} --games 3 --seed 1 --out mine", typed="raise\n2\nquit\n")
    assert "That is none of" in first and "To go on" in first
    assert "Game 3 of 3" in command(f"play {RULES} --resume --out mine", typed="1\n" * 6)
    games = [json.loads(line) for line in Path("mine/games.jsonl").read_text().splitlines()]
    assert [game["players"].index("you") for game in games] == [0, 1, 0]


@pytest.mark.parametrize(
    "name",
    [
        "catch(rows=4)",
        "matrix_rps",
        "kuhn_poker(players=3)",
        "oh_hell(players=6,num_tricks_fixed=1)",
        "negotiation",
    ],
)
def test_openspiels_games_are_played_and_replayed(name, tmp_path):
    """One seat, simultaneous moves, more seats than two, and a game that draws its own chance."""
    game = TurnGame(f"openspiel:{name}")
    players = "random,random" if "hell" in name else game.default_field()
    run = bb.run_tournament(
        players, game.seats, rules=game, out=tmp_path / "run", seed=0, jobs=1, report=False
    )
    assert "score_low" in run.standings and "The end" in bb.load_run(run.path).replay(0, 0, "random")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("leduc", "it has leduc_poker"),
        ("crossword", "LegalActions unimplemented"),
        ("mfg_garnet", "mean-field"),
        ("kuhn_poker(players=7)", "the limit is 6"),
        ("kuhn_poker(cards=7)", "Unknown parameter 'cards'"),
    ],
)
def test_other_openspiel_games_are_refused_by_name(name, message):
    with pytest.raises(bb.InputError, match=message):
        load_rules(f"openspiel:{name}")
