# SPDX-License-Identifier: GPL-2.0-only
"""The markers of C, C++, Python and scripts, as the recorder's library receives them."""

import array
import fcntl
import mmap
import os
import random
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter, namedtuple
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from emulator import cache
from emulator.products import SANITIZE

from .common import TOOLS

SLOTS, CROWDED, HEADER, SLOT = 16384, 15360, 32, 88
Marker = namedtuple("Marker", "kind ns begin_ns pid tid name")

# What tests/guest/mark-regions.c does, in Python.
PYTHON = f"""
import os, sys, threading, time
sys.path.insert(0, "{TOOLS}/python")
sys.dont_write_bytecode = True
import bfpmu

@bfpmu.region("pair")
def pair():
    pass

def pairs(count, start=None):
    start and start.wait()
    for _ in range(count):
        pair()

def run(count, target, *args):
    threads = [threading.Thread(target=target, args=args) for _ in range(count)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]

for word in sys.argv[1:]:
    verb, _, n = word.partition("=")
    if word[0] in "+-": (bfpmu.begin if word[0] == "+" else bfpmu.end)(word[1:])
    elif word[0] == "@": run(1, bfpmu.end, word[1:])
    elif verb == "pairs": pairs(int(n))
    elif verb == "threads": run(int(n), pairs, 100, threading.Barrier(int(n)))
    elif verb == "fork": assert not os.fork() or not os.wait()[1]
    elif verb == "sleep": time.sleep(int(n) / 1000)
    else: print(flush=True), input()
"""


@pytest.fixture(scope="module")
def programs(host_build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("markers")
    objects = [*host_build.glob("regions/*.o"), *host_build.glob("util/*.o")]
    cache.run("gcc", *SANITIZE, "-D_GNU_SOURCE", f"-I{TOOLS}", "-o", folder / "listen",
              Path(__file__).parent / "listen.c", *objects, "-ljson-c", "-lm")
    cache.run("gcc", "-O2", "-fsanitize=undefined", "-fno-sanitize-recover=all", "-pthread",
              f"-I{TOOLS}/include", "-o", folder / "mark",
              cache.CHECKOUT / "tests/guest/mark-regions.c")
    return folder


@pytest.fixture(params=["c", "python"])
def program(request, programs):
    return [programs / "mark"] if request.param == "c" else [sys.executable, "-Ic", PYTHON]


class Recorder:
    def __init__(self, programs):
        self.process = subprocess.Popen(programs / "listen", encoding="utf-8",
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.path = self.process.stdout.readline().strip().removeprefix("BFPMU_MARKERS=")
        self.env = {"BFPMU_MARKERS": self.path}
        self.warnings = self.lines()

    def lines(self):
        lines = []
        while (line := self.process.stdout.readline()) != ".\n":
            assert line, "the recorder has died"
            lines.append(line[:-1])
        return lines

    def read(self, command="read"):
        print(command, file=self.process.stdin, flush=True)
        lines = self.lines()
        troubles = (line[2:].rsplit(": ", 1) for line in lines if line[0] == "!")
        self.troubles = {text: int(count) for text, count in troubles if count != "0"}
        fields = (line.split(" ", 5) for line in lines if line[0] != "!")
        return [Marker(kind, *map(int, numbers), name) for kind, *numbers, name in fields]

    def trouble(self, words):
        return sum(count for text, count in self.troubles.items() if words in text)

    def run(self, *command, **options):
        subprocess.run(command, **{"env": self.env, "check": True, "timeout": 120, **options})
        return self.read("finish")

    def close(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=120)
            assert self.process.returncode == 0 and not os.path.exists(Path(self.path).parent)

    def kill(self):
        self.process.kill()
        self.process.communicate()
        os.unlink(self.path)
        Path(self.path).parent.rmdir()


@pytest.fixture
def listen(programs):
    with ExitStack() as stack:
        def start():
            recorder = Recorder(programs)
            stack.callback(recorder.close)
            return recorder
        yield start


@pytest.fixture
def recorder(listen):
    return listen()


def story(markers):
    return " ".join({"begin": "+", "end": "-", "cut": "!"}[m.kind] + m.name for m in markers)


def start(*command, env):
    """Run a program up to its first "wait"."""
    process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def resume(process):
    """Up to its next "wait". Returns whether it got to one."""
    os.write(process.stdin.fileno(), b"\n")
    return process.stdout.readline()


def finish(process):
    process.communicate(b"\n", timeout=120)
    assert process.returncode == 0


def test_regions_nest_recur_and_overlap(program, recorder):
    words = "+a +b +a -a -b +c -a -c".split()
    before = time.monotonic_ns()
    markers = recorder.run(*program, *words)
    assert story(markers).split() == words and not recorder.troubles
    times = [marker.ns for marker in markers]
    assert [before, *times] == sorted([before, *times]) and times[-1] < time.monotonic_ns()
    assert [times.index(m.begin_ns) for m in markers if m.kind == "end"] == [2, 1, 0, 5]


def test_threads_that_start_together_lose_nothing(program, recorder):
    markers = recorder.run(*program, "threads=32")
    assert list(Counter(marker.tid for marker in markers).values()) == [200] * 32
    assert len({marker.pid for marker in markers}) == 1 and not recorder.troubles
    for tid in {marker.tid for marker in markers}:
        assert story(m for m in markers if m.tid == tid) == " ".join(["+pair -pair"] * 100)


def test_another_thread_may_end_a_region(program, recorder):
    begin, end = recorder.run(*program, "+job", "@job")
    assert end.kind == "end" and end.tid == begin.tid == begin.pid


def test_a_child_has_regions_of_its_own(program, recorder):
    markers = recorder.run(*program, "+main", "fork", "+work", "-work", "-main")
    parent = markers[0].pid
    assert story(m for m in markers if m.pid == parent) == "+main +work -work -main"
    assert story(m for m in markers if m.pid != parent) == "+work -work"
    assert all(marker.tid == marker.pid for marker in markers)
    assert recorder.trouble("ends of regions ignored") == 1


def test_a_region_is_cut_when_its_process_or_the_recording_ends(program, recorder):
    living = start(*program, "+living", "wait", env=recorder.env)
    subprocess.run([*program, "+outer", "+inner"], env=recorder.env, check=True)
    assert story(recorder.read()) == "+living +outer +inner !inner !outer"
    assert story(recorder.read("finish")) == "!living"
    assert recorder.trouble("never ended") == 3
    finish(living)


def test_a_slow_recorder_loses_whole_regions_and_counts_them(program, recorder):
    markers = recorder.run(*program, "+main", "pairs=20000", "-main")
    assert story(markers) == " ".join(["+main", *["+pair -pair"] * (CROWDED // 2), "-main"])
    assert recorder.trouble("faster than") == recorder.troubles["lost"] == 40002 - len(markers)


def test_threads_race_with_the_recorder(programs, recorder):
    process = subprocess.Popen([programs / "mark", *["threads=16"] * 10], env=recorder.env)
    markers = []
    while process.poll() is None:
        markers += recorder.read()
    kinds = Counter(marker.kind for marker in markers + recorder.read("finish"))
    assert kinds["begin"] == kinds["end"] == 16000 - recorder.troubles.get("lost", 0) / 2
    assert process.returncode == 0 and not kinds["cut"]


@pytest.mark.slow
def test_a_flood_from_many_processes_is_limited(programs, recorder):
    for _ in range(20):
        subprocess.run([programs / "mark", "pairs=7000"], env=recorder.env, check=True)
    taken = sum(marker.kind != "cut" for marker in recorder.read())
    assert 240000 < taken <= 250000 and taken + recorder.troubles["lost"] == 280000


def test_the_ring_is_reused(program, recorder):
    process = start(*program, *["pairs=5000", "wait"] * 4, env=recorder.env)
    for _ in range(4):
        assert len(recorder.read()) == 10000 and not recorder.troubles
        resume(process)
    assert process.wait(120) == 0


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_a_program_outlives_its_recorder_and_finds_the_next(program, listen, ending):
    first = listen()
    process = start(*program, "+a", "-a", "wait", "pairs=10000", "wait",
                    "sleep=1100", "+b", "-b", env=first.env)
    assert story(first.read()) == "+a -a"
    getattr(first, ending)()
    assert resume(process)
    second = listen()
    finish(process)
    assert story(second.read()) == "+b -b"


def test_a_program_without_the_environment_finds_the_first_recorder(program, listen):
    first, second = listen(), listen()
    assert not first.warnings and "another recording is under way" in second.warnings[0]
    assert story(first.run(*program, "+a", "-a", env={})) == "+a -a"
    assert story(second.run(*program, "+b", "-b")) == "+b -b"
    assert not first.run(*program, "+c", "-c", env={"BFPMU_MARKERS": "off"})


@pytest.mark.parametrize("value", ["", "/nowhere", "/dev/null", "x" * 500])
def test_nothing_happens_without_a_recorder(program, value):
    done = subprocess.run([*program, "+a", "pairs=1000", "-a"], env={"BFPMU_MARKERS": value},
                          capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_names_become_text(programs, recorder):
    names = {
        b"<b>&\"x\" \\": "<b>&\"x\" \\", "größe 大 🙂".encode(): "größe 大 🙂", b"": "(no name)",
        b"\x1b[2J\n\x7f": r"\x1b[2J\x0a\x7f", b"caf\xe9": r"caf\xe9", b"\xc2\x9b": r"\xc2\x9b",
        b"\xc0\xaf\xed\xa0\x80\xf8\x90\x80\x80": r"\xc0\xaf\xed\xa0\x80\xf8\x90\x80\x80",
        b"x" * 63: "x" * 63, b"y" * 200: "y" * 63 + "...", "é".encode() * 40: "é" * 31 + "...",
        b"\xff" * 64: r"\xff" * 63 + "...",
    }
    markers = recorder.run(programs / "mark", *(sign + name for name in names
                                                for sign in (b"+", b"-")))
    assert [marker.name for marker in markers if marker.kind == "end"] == list(names.values())
    assert recorder.troubles == {"names of regions cut to 63 bytes": 3}


def test_the_limits_are_reported(programs, recorder):
    words = [f"{sign}{i}" for i in range(1003) for sign in "+-"]
    assert len(recorder.run(programs / "mark", *words)) == 2000
    assert recorder.trouble("1000 names") == 6
    assert len(recorder.run(programs / "mark", *["+0"] * 1030)) == 2 * 1024
    assert recorder.trouble("1024 regions open") == 6 and recorder.troubles["lost"] == 12


def test_a_script_marks_from_many_processes(host_build, recorder):
    script = """bfpmu mark begin 'a b'; echo $$
                (bfpmu mark begin -x; bfpmu mark end -x; :) & wait
                sh -c 'bfpmu mark end "a b"; :'"""
    env = {**recorder.env, "PATH": f"{host_build}:{os.defpath}", "ASAN_OPTIONS": "detect_leaks=0"}
    shell = int(subprocess.check_output(["sh", "-ec", script], env=env, timeout=120))
    markers = recorder.read()
    assert story(markers) == "+a b +-x --x -a b" and not recorder.troubles
    assert [marker.pid == shell for marker in markers] == [True, False, False, True]


@pytest.mark.parametrize("words, message", [
    ([], "mark begin NAME"), (["start", "x"], "mark begin NAME"),
    (["end"], "needs the region's name"), (["begin", ""], "needs the region's name"),
    (["begin", "my", "phase"], "put quotes round 'my phase'"),
])
def test_a_mistaken_command_is_explained(bfpmu, words, message):
    done = bfpmu("mark", *words)
    assert done.returncode == 2 and message in done.stderr


def test_python_ends_a_region_that_raises(recorder):
    code = PYTHON + "with bfpmu.region('a\\udcff'): bfpmu.region(3)"
    done = subprocess.run([sys.executable, "-Ic", code], env=recorder.env, capture_output=True)
    assert b"name must be a str, not int" in done.stderr
    assert story(recorder.read()) == r"+a\udcff -a\udcff"


@pytest.mark.parametrize("define, expected", [("-DNDEBUG", "+c++ +c +so -so -c -c++"),
                                              ("-DBFPMU_DISABLE", "")])
def test_strict_c_and_cpp_files_share_regions(tmp_path, recorder, define, expected):
    sources = {
        "so.c": 'void so(void) { bfpmu_begin("so"); bfpmu_end("so"); }',
        "c.c": 'void so(void); void c(void) { bfpmu_begin("c"); so(); }',
        "main.cc": 'extern "C" void c();\n'
                   'int main() { bfpmu_region region("c++"); c(); bfpmu_end("c"); }',
    }
    for name, text in sources.items():
        (tmp_path / name).write_text(f'#include <stdio.h>\n#include "bfpmu.h"\n{text}\n')
    flags = [f"-I{TOOLS}/include", define, "-O2", "-Werror", "-Wall", "-Wextra", "-pedantic",
             "-Wshadow", "-Wconversion", "-Wredundant-decls", "-Wcast-qual", "-Wundef"]
    for command in ("gcc -std=c11 -D_POSIX_C_SOURCE=200809L -shared -fPIC so.c -o libso.so",
                    "gcc -std=c99 -Wdeclaration-after-statement -c c.c",
                    "g++ -std=c++11 -Wold-style-cast main.cc c.o -L. -lso -Wl,-rpath,$ORIGIN"):
        cache.run(*command.split(), *flags, cwd=tmp_path)
    assert story(recorder.run(tmp_path / "a.out")) == expected and not recorder.troubles


def connect(recorder):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect(recorder.path)
    return connection


def send_ring(connection, size=HEADER + SLOTS * SLOT, seal=True, version=b"\1", copies=1):
    """Hand a ring over as version 1 of the header does, and return its memory."""
    with open(os.memfd_create("ring", os.MFD_ALLOW_SEALING), "r+b") as memory, connection:
        memory.truncate(size)
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK * seal)
        files = array.array("i", [memory.fileno()] * copies)
        connection.sendmsg([version], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, files)])
        return mmap.mmap(memory.fileno(), size)


def put(ring, number, name, flags=0, ns=None):
    struct.pack_into("QQII64s", ring, HEADER + (number - 1) * SLOT, number,
                     time.monotonic_ns() if ns is None else ns, 7, flags, name)
    struct.pack_into("Q", ring, 0, number)


def test_what_is_not_a_ring_is_refused(recorder):
    files = Path(f"/proc/{recorder.process.pid}/fd")
    before = len(list(files.iterdir()))
    for options in {"seal": False}, {"size": 4096}, {"copies": 0}, {"version": b"\2", "copies": 3}:
        put(send_ring(connect(recorder), **options), 1, b"refused")
    connect(recorder).close()
    late = connect(recorder)
    assert not recorder.read()
    assert recorder.trouble("could not be received") == 4 and recorder.trouble("version") == 1
    put(send_ring(late), 1, b"late")
    assert story(recorder.read()) == "+late" and len(list(files.iterdir())) == before


def test_an_unfinished_marker_is_awaited_while_its_process_lives(recorder):
    ring = send_ring(connect(recorder))
    put(ring, 1, b"a")
    put(ring, 2, b"past", ns=1)
    put(ring, 3, b"future", ns=2**63)
    put(ring, 5, b"a", flags=1)
    assert story(recorder.read()) == "+a" and recorder.troubles["lost"] == 2
    struct.pack_into("I", ring, 24, 1)
    assert story(recorder.read()) == "-a" and recorder.troubles["lost"] == 3


def test_a_scribbled_ring_harms_no_other(programs, recorder):
    rng = random.Random(17)
    for _ in range(20):
        ring = send_ring(connect(recorder))
        for number in range(1, 40):
            put(ring, number, rng.randbytes(64), rng.getrandbits(32))
        ring[8:HEADER] = rng.randbytes(HEADER - 8)
        struct.pack_into("Q", ring, 0, rng.choice([39, SLOTS, SLOTS + 1, 2**64 - 1]))
    markers = recorder.run(programs / "mark", "+good", "-good")
    assert story(m for m in markers if m.name == "good") == "+good -good"
    kinds = Counter(marker.kind for marker in markers)
    assert kinds["begin"] == kinds["end"] + kinds["cut"] > 20


def lingering_socket(server):
    """Its last close() waits for as long as the server is there and reads nothing."""
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client = socket.create_connection(server.getsockname())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 200000)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
    client.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            client.send(bytes(65536))
    return client


@pytest.mark.parametrize("place", ["first", "second", "queued", "unaccepted"])
def test_a_file_that_is_slow_to_close_holds_nothing_up(recorder, place):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with connect(recorder) as connection, lingering_socket(server) as slow, \
                open(os.devnull) as other:
            messages = {"second": [[other, slow]], "queued": [[other], [slow]]}
            for files in messages.get(place, [[slow]]):
                socket.send_fds(connection, [b"\1"], [file.fileno() for file in files])
        rescue = threading.Timer(20, server.close)
        rescue.start()
        if place != "unaccepted":
            recorder.read()
        recorder.close()
        rescue.cancel()
        assert server.fileno() >= 0, "the recorder waited for the server to go"
    assert place == "unaccepted" or recorder.trouble("could not be received") == 1


def test_abandoned_rings_are_read_within_the_allowance(programs, recorder):
    rings = [send_ring(connect(recorder)) for _ in range(40)]
    for ring in rings:
        struct.pack_into("QQQI", ring, 0, SLOTS, 0, 0, 1)
    markers = recorder.run(programs / "mark", "+short", "-short")
    assert sum(struct.unpack_from("Q", ring, 16)[0] for ring in rings) <= 250000 + 40 * 16
    assert story(markers) == "+short -short" and recorder.troubles["lost"] == 40 * SLOTS


def mark_as(recorder, uid, *words):
    """What "bfpmu mark" sends, from a shell that has the same id whoever the user is."""
    ring = send_ring(connect(recorder))
    for number, word in enumerate(words, 1):
        put(ring, number, word[1:].encode(), flags=2 | (word[0] == "-"))
    struct.pack_into("I", ring, 24, 1)
    return story(recorder.read(f"read {uid}"))


def test_each_user_has_script_regions_of_their_own(recorder):
    assert mark_as(recorder, 1001, "+a") == "+a"
    assert mark_as(recorder, 1002, "-a") == "" and recorder.trouble("ignored") == 1
    assert mark_as(recorder, 1002, *["+b"] * 1025).count("+b") == 1024
    assert mark_as(recorder, 1001, "+c", "-a") == "+c -a"
    assert Counter(story(recorder.read("finish")).split()) == {"!b": 1024, "!c": 1}


def test_the_users_with_open_script_regions_are_limited(recorder):
    assert [mark_as(recorder, 1000 + i, "+a") for i in range(65)] == ["+a"] * 64 + [""]
    assert recorder.trouble("64 users") == recorder.troubles["lost"] == 1
    assert mark_as(recorder, 1000, "-a") == "-a"
    assert mark_as(recorder, 1001, "-a") == "-a"
    assert mark_as(recorder, 1064, "+a") == "+a"
