# SPDX-License-Identifier: GPL-2.0-only
"""The markers of C, C++, Python and scripts, as the recorder's library receives them."""

import os
import resource
import subprocess
import sys
import time
from collections import Counter, namedtuple
from contextlib import ExitStack
from pathlib import Path

import pytest

from emulator import cache
from emulator.products import SANITIZE

from .common import TOOLS

CROWDED = 15360
Marker = namedtuple("Marker", "kind ns begin_ns pid tid amount name")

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
    start and bfpmu.work("threads")

def run(count, target, *args):
    threads = [threading.Thread(target=target, args=args) for _ in range(count)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]

for word in sys.argv[1:]:
    verb, _, n = word.partition("=")
    if word[0] in "+-": (bfpmu.begin if word[0] == "+" else bfpmu.end)(word[1:])
    elif word[0] == "@": run(1, bfpmu.end, word[1:])
    elif verb == "work": [bfpmu.work("items", 1) for _ in range(int(n))]
    elif verb == "pairs": pairs(int(n))
    elif verb == "threads": run(int(n), pairs, 100, threading.Barrier(int(n)))
    elif verb == "fork": assert not os.fork() or not os.wait()[1]
    elif verb == "sleep": time.sleep(int(n) / 1000)
    else: print(flush=True), input()
"""


@pytest.fixture(scope="module")
def programs(host_build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("markers")
    objects = [path for folder in ("regions", "util") for path in host_build.glob(f"{folder}/*.o")
               if path.stem != "script"]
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
    """Of this test's own descendants, unless it is given other processes."""

    def __init__(self, programs, pids):
        self.process = subprocess.Popen([programs / "listen", *map(str, pids or [os.getpid()])],
                                        encoding="utf-8", stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        assert not self.read()

    def read(self, command="read"):
        print(command, file=self.process.stdin, flush=True)
        lines = []
        while (line := self.process.stdout.readline()) != ".\n":
            assert line, "the recorder has died"
            lines.append(line[:-1])
        troubles = (line[2:].rsplit(": ", 1) for line in lines if line[0] == "!")
        self.troubles = {text: int(count) for text, count in troubles}
        fields = (line.split(" ", 6) for line in lines if line[0] != "!")
        return [Marker(kind, *map(int, numbers), name) for kind, *numbers, name in fields]

    def trouble(self, words):
        return sum(count for text, count in self.troubles.items() if words in text)

    def run(self, *command, **options):
        subprocess.run(command, **{"env": {}, "check": True, "timeout": 120, **options})
        return self.read("finish")

    def close(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=120)
            assert self.process.returncode == 0

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def listen(programs):
    with ExitStack() as stack:
        def start(*pids):
            recorder = Recorder(programs, pids)
            stack.callback(recorder.close)
            return recorder
        yield start


@pytest.fixture
def recorder(listen):
    return listen()


def story(markers):
    return " ".join({"begin": "+", "end": "-", "cut": "!", "work": f"{m.amount}*"}[m.kind] + m.name
                    for m in markers)


def segments_of(pid):
    return [line for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
            if int(line.split()[4]) == pid]


def start(*command):
    """Run a program up to its first "wait"."""
    process = subprocess.Popen(command, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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
    assert sum(marker.amount for marker in markers) == 32
    markers = [marker for marker in markers if marker.kind != "work"]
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
    living = start(*program, "+living", "wait")
    subprocess.run([*program, "+outer", "+inner"], check=True)
    assert story(recorder.read()) == "+living +outer +inner !inner !outer"
    assert story(recorder.read("finish")) == "!living"
    assert recorder.trouble("never ended") == 3
    finish(living)


def test_a_slow_recorder_loses_whole_regions_and_counts_them(program, recorder):
    markers = recorder.run(*program, "+main", "pairs=20000", "-main")
    assert story(markers) == " ".join(["+main", *["+pair -pair"] * (CROWDED // 2), "-main"])
    assert recorder.trouble("faster than") == 40002 - len(markers)


def test_threads_race_with_the_recorder(programs, recorder):
    process = subprocess.Popen([programs / "mark", *["threads=16"] * 10])
    markers = []
    while process.poll() is None:
        markers += recorder.read()
    kinds = Counter(marker.kind for marker in markers + recorder.read("finish"))
    assert kinds["begin"] == kinds["end"] == 16000 - recorder.trouble("lost") / 2
    assert process.returncode == 0 and not kinds["cut"]


def test_a_lost_begin_swallows_no_other_end(program, recorder):
    process = start(*program, "+a", "+b", f"pairs={CROWDED}", "+a", "+c", "wait",
                    "-b", "+c", "-c", "-a", "wait", "-c", "-a")
    recorder.read()
    resume(process)
    assert story(recorder.read()) == "-b +c -c"
    finish(process)
    assert story(recorder.read()) == "-a" and not recorder.trouble("ignored")


def test_work_is_placed_between_its_markers(program, recorder):
    markers = recorder.run(*program, "work=3", "+a", "work=20000", "-a", "+b", "-b", "work=1")
    assert story(markers) == "3*items +a 20000*items -a +b -b 1*items" and not recorder.troubles


def test_no_work_is_lost_to_a_full_ring(program, recorder):
    markers = recorder.run(*program, f"pairs={CROWDED}", "work=7")
    assert [marker.amount for marker in markers if marker.kind == "work"] == [7]


def test_the_ring_is_reused(program, recorder):
    process = start(*program, *["pairs=5000", "wait"] * 4)
    for _ in range(4):
        assert len(recorder.read()) == 10000 and not recorder.troubles
        resume(process)
    assert process.wait(120) == 0


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_a_program_outlives_its_recorder_and_serves_the_next(program, listen, ending):
    first = listen()
    process = start(*program, "+a", "work=2", "-a", "wait", "work=5", "pairs=10000", "wait",
                    "+b", "work=3", "-b")
    assert story(first.read()) == "+a 2*items -a"
    getattr(first, ending)()
    assert resume(process)
    second = listen(process.pid)
    finish(process)
    assert story(second.read()) == "+b 3*items -b" and not second.troubles
    assert not segments_of(process.pid)


def test_only_the_named_processes_count_even_if_they_have_yet_to_mark(program, listen):
    named, other = (start(*program, "wait", f"+{name}", f"-{name}") for name in "ab")
    recorder = listen(named.pid)
    finish(other), finish(named)
    assert story(recorder.read()) == "+a -a" and not recorder.troubles
    assert not segments_of(other.pid)


def test_the_nearest_recorder_gets_the_markers_and_another_says_so(program, listen):
    outer = listen()
    process = start(*program, "wait", "+a", "-a", "wait")
    inner = listen(process.pid)
    resume(process)
    assert not outer.read() and outer.trouble("another recording") == 1
    assert story(inner.read()) == "+a -a"
    finish(process)


def test_markers_can_be_turned_off(program, recorder):
    assert not recorder.run(*program, "+c", "-c", env={"BFPMU_MARKERS": "off"})


def test_nothing_is_said_or_left_without_a_recorder(program):
    process = subprocess.Popen([*program, "+a", "pairs=1000", "work=9", "-a"],
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (process.communicate(timeout=120)[0], process.returncode) == (b"", 0)
    assert not segments_of(process.pid)


@pytest.mark.parametrize("limit, most, expected", [
    (resource.RLIMIT_FSIZE, 0, "+a -a"), (resource.RLIMIT_NOFILE, 4, "+a -a"),
    (resource.RLIMIT_MEMLOCK, 0, "+a -a"), (resource.RLIMIT_NPROC, 0, "+a -a"),
    (resource.RLIMIT_STACK, 65536, "+a -a"), (resource.RLIMIT_AS, None, "")])
def test_no_limit_makes_a_marker_fatal(programs, recorder, limit, most, expected):
    process = start(programs / "mark", "wait", "+a", "-a")
    size = int(Path(f"/proc/{process.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(process.pid, limit, (size if most is None else most,) * 2)
    finish(process)
    assert story(recorder.read()) == expected and not segments_of(process.pid)


def test_a_signal_handler_may_mark_within_a_marker(programs, recorder):
    calls = Counter(story(recorder.run(programs / "mark", "signals=6000")).split())
    assert calls["+pair"] == calls["-pair"] == 6000 and calls["+signal"] == calls["-signal"] > 0
    assert not recorder.troubles


def test_a_region_may_last_over_an_exec(programs, recorder):
    markers = recorder.run(programs / "mark", "+a", "exec", "+b", "-b", "-a")
    assert story(markers) == "+a +b -b -a" and not recorder.troubles


def test_a_process_has_one_ring_however_its_libraries_are_built(tmp_path, recorder):
    sources = {
        "lib.c": '__attribute__((visibility("default"))) void go(void) { bfpmu_begin("job"); }',
        "main.c": """#include <dlfcn.h>
            void go(void);
            int main(void) {
                for (int i = 0; i < 3000; i++) {
                    void *plugin = dlopen("./plugin.so", RTLD_NOW);
                    ((void (*)(void))dlsym(plugin, "go"))();
                    bfpmu_end("job");
                    dlclose(plugin);
                }
                go(); bfpmu_end("job"); return write(1, "\\n", 1) + read(0, (char[1]){}, 1) != 2;
            }"""}
    for name, text in sources.items():
        (tmp_path / name).write_text(f'#include "bfpmu.h"\n{text}\n')
    (tmp_path / "map").write_text("{ global: go; local: *; };")
    for command in ("-shared -fPIC -fvisibility=hidden lib.c -o libhidden.so",
                    "-shared -fPIC -Wl,--version-script=map lib.c -o plugin.so",
                    "main.c -L. -lhidden -ldl -Wl,-rpath,$ORIGIN"):
        cache.run("gcc", f"-I{TOOLS}/include", *command.split(), cwd=tmp_path)
    process = start("env", "-C", tmp_path, "./a.out")
    assert len(segments_of(process.pid)) == 1
    finish(process)
    assert story(recorder.read()) == " ".join(["+job -job"] * 3001) and not recorder.troubles


def test_names_become_text(programs, recorder):
    names = {
        b"<b>&\"x\" \\": "<b>&\"x\" \\", "größe 大 🙂".encode(): "größe 大 🙂", b"": "(no name)",
        b"\x1b[2J\n\x7f": r"\x1b[2J\x0a\x7f", b"caf\xe9": r"caf\xe9", b"\xc2\x9b": r"\xc2\x9b",
        b"\xc0\xaf\xed\xa0\x80\xf8\x90\x80\x80": r"\xc0\xaf\xed\xa0\x80\xf8\x90\x80\x80",
        b"x" * 255: "x" * 255, b"y" * 999 + b"1": "y" * 255 + "...",
        b"y" * 999 + b"2": "y" * 255 + "...", "é".encode() * 200: "é" * 127 + "...",
        b"\xff" * 256: r"\xff" * 255 + "...",
    }
    markers = recorder.run(programs / "mark", *(sign + name for name in names
                                                for sign in (b"+", b"-")))
    found = [marker.name for marker in markers if marker.kind == "end"]
    assert [name.partition("#")[0] for name in found] == list(names.values())
    assert len(set(found)) == len(names) and not recorder.troubles


def test_names_that_differ_little_stay_apart(program, recorder):
    letters = "acqA1"
    names = [f"{head}{a}_ch{b}" for head in ("socket_", "s", "x" * 300) for a in letters
             for b in letters]
    markers = recorder.run(*program, *(sign + name for name in names for sign in "+-"))
    assert len({marker.name for marker in markers}) == len(names) and not recorder.troubles


def test_a_chain_of_forks_keeps_one_ring(program, recorder):
    process = start(*program, "+a", "fork", "+b", "fork", "+c", "wait")
    pids = [marker.pid for marker in recorder.read()]
    assert [Path(f"/proc/{pid}/maps").read_text().count("SYSV") for pid in pids] == [1, 1, 1]
    for pid in pids:
        os.kill(pid, 9)
    process.wait()


def test_a_region_is_cut_when_its_process_ends_and_not_when_that_is_noticed(program, recorder):
    process = start(*program, "+a", "wait")
    assert story(recorder.read()) == "+a"
    resume(process)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert story(recorder.read()) == "!a" and process.wait() == 0


def test_python_goes_on_marking_after_exceptions_from_signals(recorder):
    code = PYTHON + """
import signal
pair()
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(300):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.0002)
        while True:
            bfpmu.work("busy")
    except KeyboardInterrupt:
        pass
bfpmu.begin("after"), bfpmu.end("after")"""
    markers = recorder.run(sys.executable, "-Ic", code)
    assert story(markers).endswith("+after -after")


def test_c_and_python_agree_on_a_long_name(programs, recorder):
    name = "".join(map(str, range(200)))
    markers = recorder.run(programs / "mark", f"+{name}", "run", sys.executable, "-Ic", PYTHON,
                           f"-{name}")
    assert [marker.kind for marker in markers] == ["begin", "end"]


def test_the_limits_are_reported(programs, recorder):
    words = [f"{sign}{i}" for i in range(1003) for sign in "+-"]
    assert len(recorder.run(programs / "mark", *words)) == 2000
    assert recorder.trouble("1000 names") == 6
    markers = recorder.run(programs / "mark", "+1", *["+0"] * 1029, *["-0"] * 6, "-1")
    assert len(markers) == 2 * 1024 and markers[1024].name == "1"
    assert recorder.trouble("1024 regions open") == 12


def test_the_units_of_work_are_limited(recorder):
    markers = recorder.run(sys.executable, "-Ic", PYTHON + "for i in range(18): bfpmu.work(str(i))")
    assert len(markers) == 16 and recorder.trouble("16 units") == 2


def test_a_script_marks_from_many_processes(host_build, recorder):
    script = """bfpmu mark begin 'a b'; echo $$
                bfpmu mark job -- bfpmu mark work 'big files' 12
                (bfpmu mark begin -x; bfpmu mark end -x; :) & wait
                sh -c 'bfpmu mark end "a b"; :'"""
    env = {"PATH": f"{host_build}:{os.defpath}"}
    shell = int(subprocess.check_output(["sh", "-ec", script], env=env, timeout=120))
    markers = recorder.read()
    assert story(markers) == "+a b +job 12*big files -job +-x --x -a b" and not recorder.troubles
    assert [marker.pid == shell for marker in markers] == [True, *[False] * 5, True]


def test_a_marked_command_keeps_its_status(bfpmu):
    for command, status in ("exit 7", 7), ("kill $$", 143):
        assert bfpmu("mark", "begin", "--", "sh", "-c", command).returncode == status
    assert bfpmu("mark", "x", "--", "./typo").returncode == 127


@pytest.mark.parametrize("words, message", [
    ([], "mark begin NAME"), (["start", "x"], "mark begin NAME"),
    (["end"], "needs the region's name"), (["begin", ""], "needs the region's name"),
    (["begin", "my", "phase"], "put quotes round 'my phase'"),
    (["work", "packets"], "mark work UNIT N"), (["work", "packets", "-1"], "a whole number"),
    (["work", "5", "packets"], "not 'packets'"), (["x", "--"], "NAME -- COMMAND"),
])
def test_a_mistaken_command_is_explained(bfpmu, words, message):
    done = bfpmu("mark", *words)
    assert done.returncode == 2 and message in done.stderr


def test_python_ends_a_region_that_raises(recorder):
    code = PYTHON + "with bfpmu.region('a\\udcff'): bfpmu.region(3)"
    done = subprocess.run([sys.executable, "-Ic", code], capture_output=True)
    assert b"name must be a str, not int" in done.stderr
    assert story(recorder.read()) == r"+a\udcff -a\udcff"


def test_python_measures_the_whole_of_a_coroutine_or_generator(recorder):
    code = PYTHON + """
import asyncio

@bfpmu.region("coroutine")
async def coroutine():
    await asyncio.sleep(0)
    bfpmu.work("steps")
    return 5

@bfpmu.region("generator")
def generator():
    bfpmu.work("steps", (yield 1))
    yield 2

@bfpmu.region("both")
async def both():
    try:
        bfpmu.work("steps", (yield 1))
        yield 2
    except KeyError:
        yield 3
    finally:
        bfpmu.work("closed")

async def main():
    assert await coroutine() == 5
    steps = generator()
    assert (next(steps), steps.send(2), list(steps)) == (1, 2, [])
    steps = both()
    assert [await steps.asend(None), await steps.asend(3)] == [1, 2]
    assert await steps.athrow(KeyError) == 3
    await steps.aclose()

asyncio.run(main())
"""
    assert story(recorder.run(sys.executable, "-Ic", code)) == \
        "+coroutine 1*steps -coroutine +generator 2*steps -generator +both 3*steps 1*closed -both"


@pytest.mark.parametrize("define, expected", [("-DNDEBUG", "+c++ +a long temporary +c +so -so -c "
                                               "-a long temporary -c++"),
                                              ("-DBFPMU_DISABLE", "")])
def test_strict_c_and_cpp_files_share_regions(tmp_path, recorder, define, expected):
    sources = {
        "so.c": 'void so(void) { bfpmu_begin("so"); bfpmu_end("so"); }',
        "c.c": 'void so(void); void c(void)'
               ' { void (*begin)(const char *) = bfpmu_begin; begin("c"); so(); }',
        "main.cc": """#include <string>
            extern "C" void c();
            int main() {
                std::string name("c++");
                bfpmu_region outer(name), inner((name = "a long temporary").c_str());
                name.assign(16, 'x'); c(); bfpmu_end("c");
            }""",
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


def tampering(code):
    """A program that has marked "+a", and then does something to its ring's words."""
    return [sys.executable, "-Ic", PYTHON + f"""
bfpmu.begin("a")
ring = bfpmu._state["ring"]
words, slot = ring.words, bfpmu._FIRST_SLOT
{code}"""]


def test_a_thread_that_is_held_up_in_a_marker_delays_no_other(recorder):
    process = start(*tampering("""
words[slot] -= 1  # busy again
for _ in range(2):
    bfpmu.begin("b"), bfpmu.end("b"), print(flush=True), input()
    words[slot] += 1"""))
    assert story(recorder.read()) == "+b -b"
    resume(process)
    assert story(recorder.read()) == "+a +b -b" and not recorder.troubles
    process.kill(), process.wait()


def test_a_ring_goes_off_if_its_recorder_is_silent_and_that_is_told(recorder):
    process = start(*tampering("""
print(flush=True), input()
words[bfpmu._UNTIL] = 1
pairs(9000), bfpmu.end("a"), print(flush=True), input()
bfpmu.begin("a"), bfpmu.end("a")"""))
    assert story(recorder.read()) == "+a"
    resume(process)
    assert story(recorder.read()).endswith("!a") and recorder.trouble("off for a while") == 1
    finish(process)
    assert story(recorder.read()) == "+a -a"


def test_a_scribbled_ring_harms_no_other(programs, recorder):
    for seed in range(8):
        subprocess.run(tampering(f"""
import random
rng = random.Random({seed})
for i in range(200):
    bfpmu.begin(str(i % 20)), bfpmu.work("w", i)
for at in *rng.choices(range(slot, slot + 1600), k=300), *range(5, 16), \\
        *rng.choices(range(bfpmu._FIRST_NAME, bfpmu._FIRST_TEXT // 8), k=3000):
    words[at] = rng.getrandbits(rng.choice([2, 10, 20, 64]))
words[bfpmu._HEAD] = rng.choice([400, 16384, 2**64 - 1])"""), check=True)
    markers = recorder.run(programs / "mark", "+good", "-good")
    assert story(m for m in markers if m.name == "good") == "+good -good"
    kinds = Counter(marker.kind for marker in markers)
    assert kinds["begin"] == kinds["end"] + kinds["cut"] > 20 and recorder.trouble("damaged")


@pytest.mark.parametrize("pids, message", [
    ("x", "not 'x'"), ("0", "not '0'"), (str(2**22 + 1), "there is no process"),
    (",".join(["1"] * 255), "up to 254")], ids=range(4))
def test_a_bad_process_is_named(bfpmu, tmp_path, pids, message):
    done = bfpmu("record", "-e", "lo/rx_bytes/", "-p", pids, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "bfpmu.rec").exists()
