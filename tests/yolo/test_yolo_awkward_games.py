"""Small games and files, each made to mislead the engine, the learner or the agent in one way."""

import gzip
import json
from pathlib import Path

import pytest
from small_games import game

from battlebayes import InputError
from learning.yolo import Game, KnowledgeBase, Trace, play

SAMPLES = Path(__file__).parents[2] / "data" / "yolo"


def coins(fly="RandomNPC", rule="", mapping=""):
    return game(
        f"exit > Door; coin > Immovable; fly > {fly}; pie > Immovable",
        f"avatar wall EOS > stepBack; fly wall > stepBack; exit avatar > killSprite; {rule};"
        "coin avatar > killSprite scoreChange=1",
        "SpriteCounter stype=exit win=True; SpriteCounter stype=avatar win=False;"
        "MultiSpriteCounter stype1=pie limit=2 win=False",
        mapping,
    )


ROOM = "wwwwwwwwwwww\nwAe.....c.cw\nw.......c.cw\nwwwwwwwwwwww\n"


@pytest.mark.parametrize(
    "layout", [ROOM + "wf.w\nwwww", ROOM.replace("w....", "w..f.")], ids=["walled off", "harmless"]
)
def test_a_fresh_agent_beside_the_exit_collects_first_though_something_moves(layout):
    end = play(coins().level(layout)).episodes[0].states[-1]
    assert (end.outcome, end.score) == ("win", 4)


def test_the_win_does_not_wait_in_a_race():
    race = coins("Missile orientation=RIGHT speed=0.5", "fly pie > transformTo stype=pie")
    end = play(race.level(ROOM + "wf........pw\nwwwwwwwwwwww")).episodes[0].states[-1]
    assert end.outcome == "win"


def test_a_wall_that_only_turns_back_is_not_blamed():
    herd = game(
        "bones > Immovable; stag > Immovable; doe > RandomNPC",
        "doe wall > stepBack; avatar wall > stepBack; bones doe > killSprite;"
        "doe bones > transformTo stype=stag",
        "Timeout limit=60 win=False",
    )
    level = herd.level("wwwwwww\nwd...bw\nwwwwwww\nwAwwwww\nwwwwwww")
    text = KnowledgeBase.from_traces(play(level, "random", 12).to_trace()).describe()
    assert "doe meets bones: doe becomes stag" in text
    assert "doe meets wall" not in text


def test_raiders_that_die_on_what_they_destroy_do_not_make_losing_points_good():
    siege = game(
        "hut > Immovable; blast > Flicker limit=5; raider > Chaser stype=hut speed=0.5;"
        "avatar > ShootAvatar stype=blast",
        "avatar EOS > stepBack; raider hut > killBoth scoreChange=-1;raider blast > killSprite scoreChange=2",
        "SpriteCounter stype=hut win=False; SpriteCounter stype=raider win=True",
    )
    played = play(siege.level("r...r\n.....\n..A..\n.....\nh.h.h"), "random", 10)
    played.episodes += play(siege.level("r...r\n.....\n..A..\n.....\n..h.."), "random", 10).episodes
    known = KnowledgeBase.from_traces(played.to_trace())
    assert known.model.goals == {known.legend.position("raider")}
    assert known.game.losing_points_is_bad()


def test_a_faulty_mapping_matters_only_to_a_level_that_uses_it():
    faulty = coins(mapping="z > gold")
    assert faulty.level("A..e").width == 4
    with pytest.raises(InputError, match=r"line \d+: unknown sprite 'gold'"):
        faulty.level("A.ze")


def test_spaces_are_empty_cells_and_long_rows_widen():
    level = coins().level("        \n A  e   \n        ")
    assert (level.width, level.height, level.start().observation.position) == (8, 3, (1, 1))
    assert coins().level("A..e\n.......").width == 7
    strays = coins().level("A..e  \n   \n")
    assert (strays.width, strays.height) == (4, 1)


def test_a_recording_keeps_the_number_of_its_level():
    vault = Game.load(SAMPLES / "vault.txt")
    levels = [vault.load_level(SAMPLES / "vault_lvl1.txt") for _ in range(2)]
    played = play(levels[0], "random")
    assert {step.level for step in played.to_trace().select(levels=[1])} == {1}
    played.episodes += play(levels[1], "random").episodes
    assert {(step.episode, step.level) for step in played.to_trace()} == {(0, 1), (1, 0)}


def test_odd_values_in_a_trace(write):
    lines = gzip.decompress((SAMPLES / "vault.jsonl.gz").read_bytes()).splitlines()
    header, first, second = map(json.loads, lines[:3])
    header["itypes"]["0"]["category"] = []

    def learn():
        return KnowledgeBase.from_traces(
            write("\n".join(map(json.dumps, (header, first, second))), "a.jsonl")
        )

    assert learn().legend.categories[0] is None
    second["avatar"]["health"] = 10**400
    with pytest.raises(InputError, match="line 3"):
        learn()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def half_written(path):
        Path(path).write_text("half")
        raise OSError("the disk is full")

    played, target = play(coins().level("Ae"), "random"), tmp_path / "old.gif"
    target.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", lambda path, _: half_written(path))
    monkeypatch.setattr("PIL.Image.Image.save", lambda _, path, *__, **___: half_written(path))
    for save in (Trace.load(SAMPLES / "vault.jsonl.gz").save, played.animate):
        with pytest.raises(OSError, match="full"):
            save(target)
        assert target.read_text() == "old"
