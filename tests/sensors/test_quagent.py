import contextlib
import socket
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import InputError
from sensors import Body, OccupancyGrid, QuagentClient, QuagentServer, World, explore, read_log
from sensors.quagent import client as client_module
from sensors.quagent import protocol
from sensors.quagent.server import EXACT
from sensors.quagent.session import Session
from sensors.world.agent import Exhausted

ARENA = World.load("arena")


def talk(*commands, **body):
    session = Session(Body(ARENA, EXACT, **body))
    return [line for command in commands for line in session.answer(command)]


def test_yaw_is_the_fifth_number():
    assert (
        talk("do turnby 90", "do getwhere", start=(50, -60, 120))[1] == "OK (do getwhere) 50 -60 0 0 210 0 0"
    )


def test_rays_start_along_the_yaw_keep_to_the_axes_of_the_world_and_are_capped():
    before, _, after = talk("ask rays 4", "do turnby 90", "ask rays 99", start=(100, 100, 0))
    east, north, west, south = (f"worldspawn {offset} 0" for offset in ("395 0", "0 395", "-96 0", "0 -96"))
    assert before == f"OK (ask rays 4) 1 {east} 2 {north} 3 {west} 4 {south}"
    assert after == f"OK (ask rays 99) 1 {north} 2 {west} 3 {south} 4 {east}"


def test_a_walk_stops_at_a_wall_and_tells_how_far_it_got():
    assert talk("do walkby 1000", "do stand") == [
        "OK (do walkby 1000)",
        "TELL STOPPED 243.8",
        "OK (do stand)",
    ]


def test_items_are_found_carried_and_dropped():
    commands = (
        "ask radius 50",
        "do pickup gold",
        "do pickup BOX",
        "do getinventory",
        "ask radius 50",
        "do drop box",
    )
    replies = [line.split(") ")[-1] for line in talk(*commands, "do drop box", "ask radius 1")]
    assert replies[:2] == ["1 box 32 12 0", "no gold in sight within 64"] and replies[3:5] == ["1 box", "0"]
    assert replies[6:] == ["not carrying any box", "1 box 0 0 0"]
    assert talk("do pickup battery", "do getwellbeing", start=(-350, -240), energy=5)[1].endswith(
        "1004.98 0.02 0"
    )


@pytest.mark.parametrize(
    "command", ["dance", "do walkby", "do walkby nan", "ask rays 0", "ask rays 1.5", "ask radius -1"]
)
def test_a_bad_command_is_echoed_with_the_reason(command):
    (reply,) = talk(command)
    assert reply.startswith(f"ERR ({command}) ") and len(reply) > len(command) + 12


WORDS = st.sampled_from(
    ["do walkby", "do turnby", "ask rays", "ask radius", "do drop", "1e308", "-inf", "9" * 99]
)


@given(st.lists(st.one_of(WORDS, st.text(max_size=5)), max_size=3).map(" ".join).filter(str.strip))
def test_any_line_gets_one_reply_that_a_client_can_read(line):
    first, *events, where = (protocol.parse(reply) for reply in talk(line, "do getwhere"))
    assert first.status in ("ok", "err") and all(event.status == "tell" for event in events)
    assert ARENA.is_free(*protocol.read_pose(where.fields)[:2])


def test_the_server_is_local_and_usable_by_telnet():
    with QuagentServer(ARENA, port=0) as server, socket.create_connection(server.server_address, 5) as telnet:
        assert server.server_address[0] == "127.0.0.1"
        telnet.sendall(b"\xff\xfd\x03\r\nDO  STAND\r\n" + b"x" * 100_000 + b"\r\ndo stand\n")
        with telnet.makefile() as replies:
            assert [replies.readline()[:8] for _ in range(3)] == ["OK (DO S", "ERR (xxx", "OK (do s"]
        with pytest.raises(InputError, match="cannot listen"):
            QuagentServer(ARENA, port=server.port)


def test_each_connection_is_an_agent_that_others_see():
    with QuagentServer(ARENA, port=0) as server, QuagentClient(port=server.port) as first:
        with QuagentClient(port=server.port) as second:
            assert second.walk(100) == 100
            assert first.rays(4)[0] == ("player", 84, 0) and first.where().x == 248
        with pytest.raises(InputError, match="refused `do fly`"):
            first.send("do fly")


def test_an_agent_without_energy_is_told_that_it_is_dying():
    with QuagentServer(ARENA, port=0, energy=1) as server, QuagentClient(port=server.port) as client:
        assert client.walk(100) == pytest.approx(15.8, abs=0.1)
        with pytest.raises(Exhausted, match="dying"):
            client.where()


def test_an_explorer_drives_a_server_and_its_transcript_makes_a_map(tmp_path):
    with (
        QuagentServer(ARENA, port=0) as server,
        (tmp_path / "talk.txt").open("w") as transcript,
        QuagentClient(port=server.port, transcript=transcript) as client,
    ):
        run = explore(ARENA, "columbus", agent=client)
    assert run.coverage > 0.99 and run.bumps == 0
    mapped = OccupancyGrid(16).add(read_log(tmp_path / "talk.txt"))
    assert explore(ARENA, saved=mapped, until=0.97, seed=0).travel == 0


@contextlib.contextmanager
def scripted(*replies):
    """A server that answers each line with the next reply."""

    def serve():
        with listener.accept()[0] as connection, connection.makefile() as lines:
            for reply, _ in zip(replies, lines, strict=False):
                connection.sendall(reply.encode())
            lines.read()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with QuagentClient(port=listener.getsockname()[1], timeout=0.5) as client:
            yield client


def test_the_client_copes_with_a_server_that_walks_slowly_and_stops_silently(monkeypatch):
    monkeypatch.setattr(client_module, "POLL", 0.01)
    places = [f"OK (do getwhere) {x} 0 0 0 0 0 0\r\n" for x in (0, 4, 9, 9)]
    with scripted("Welcome\nTELL LOW_ENERGY 9\n" + places[0], "OK (do walkby 9)\n", *places[1:]) as client:
        assert client.walk(9) == 9


@pytest.mark.parametrize(
    ("reply", "message"), [("", "no reply"), ("OK (do getwhere) 1 2\n", "must have x y z")]
)
def test_a_faulty_server_gets_a_message(reply, message):
    with scripted(reply) as client, pytest.raises(InputError, match=message):
        client.where()
