# SPDX-License-Identifier: GPL-2.0-only
"""A booted guest, as tests and `make run` use it."""

import contextlib
import os
import re
import signal
import struct
import time
from dataclasses import replace
from typing import NamedTuple

from . import acpi, blob, cache, kernels, smbios
from .agent import TIMEOUT, Agent, Op, Sink, Sys
from .boards import Board
from .machine import Machine, Setup
from .model import Model, nanoseconds
from .perf import DEVICES, Perf

DRIVER, PEER = "bluefield_pmu", "mlxbf_pmc"
NOBODY = 65534
SYSLOG_CLEAR = 5

TROUBLE = re.compile(r"WARNING:|BUG:|UBSAN:|Oops|Kernel panic|Call trace:|INFO: (task|rcu|trying)|"
                     r"ODEBUG:|kmemleak: \d+ new|refcount_t:|list_(add|del) corruption")


class Result(NamedTuple):
    status: int  # as a shell gives it
    stdout: str
    stderr: str


def _status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


class Guest:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.board = setup.board
        self.kernel = kernels.get(setup.kernel)
        self.machine = Machine(setup)
        try:
            self.agent = Agent(self.machine)
        except BaseException:
            self.machine.close()
            raise
        self.model = Model(self.agent, self.board)
        self.perf = Perf(self.agent)
        self.syscall = self.agent.syscall
        self._expected: list[str] = []
        self._console_seen = 0
        self.sh("bfsim-recycle save")

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.machine.close()

    def run(self, script: str, *, uid: int = 0, timeout: float | None = TIMEOUT,
            sink: Sink | None = None) -> Result:
        """Run a shell script to its end. The timeout is for silence, in the host's seconds."""
        status, streams = self.agent.request(Op.SHELL, uid, data=script.encode(), sink=sink,
                                             timeout=timeout)
        return Result(_status(status), *(data.decode(errors="replace") for data in streams[1:]))

    def sh(self, script: str, *, uid: int = 0, timeout: float | None = TIMEOUT) -> str:
        """The output of a script that must succeed in each command."""
        done = self.run(f"set -e\n{script}", uid=uid, timeout=timeout)
        if done.status:
            raise cache.Error(f"exit status {done.status}: {script}\n{done.stdout}{done.stderr}")
        return done.stdout

    def start(self, script: str, *, uid: int = 0) -> int:
        """Start a script in a process group of its own, writing to the console."""
        return self.agent.request(Op.START, uid, data=script.encode())[0]

    def kill(self, pid: int, signum: int = signal.SIGKILL) -> None:
        self.syscall(Sys.KILL, -pid, signum)

    def wait(self, pid: int) -> int:
        status = bytearray(4)
        self.syscall(Sys.WAIT4, pid, status, 0, 0)
        return _status(int.from_bytes(status, "little"))

    def read_bytes(self, path: str) -> bytes:
        return self.agent.request(Op.READ, data=path.encode(), about=path)[1][1]

    def read(self, path: str) -> str:
        return self.read_bytes(path).decode()

    def write(self, path: str, data: str | bytes) -> int:
        """Create or truncate the file, then call write(2) once."""
        data = data.encode() if isinstance(data, str) else data
        return self.agent.request(Op.WRITE, data=path.encode() + b"\0" + data, about=path)[0]

    def ls(self, path: str) -> list[str]:
        return sorted(self.sh(f"ls -A '{path}/'").splitlines())

    def pmus(self) -> list[str]:
        return [name for name in self.ls(DEVICES) if name.startswith("bf_pmc_")]

    def hwmon(self) -> str:
        """The folder of the bfperf device."""
        return os.path.dirname(self.sh("grep -lx bfperf /sys/class/hwmon/*/name").strip())

    def load(self, module: str = DRIVER, parameters: str = "") -> None:
        self.sh(f"modprobe {module} {parameters}")

    def use_blocks(self) -> None:
        """Have the driver try each block out now. Chaining is found only while the model runs."""
        self.sh("use-blocks")

    def unload(self, module: str = DRIVER) -> None:
        self.sh(f"rmmod {module}")

    def set_online(self, cpu: int, online: bool) -> None:
        self.write(f"/sys/devices/system/cpu/cpu{cpu}/online", str(int(online)))

    def sleep(self, seconds: float) -> None:
        self.syscall(Sys.NANOSLEEP, struct.pack("<qq", *divmod(nanoseconds(seconds), 10**9)), 0)

    def time(self) -> float:
        """CLOCK_MONOTONIC."""
        data = bytearray(16)
        self.syscall(Sys.CLOCK_GETTIME, 1, data)
        return int.from_bytes(data[:8], "little") + int.from_bytes(data[8:], "little") / 1e9

    def stall(self, seconds: float, cpu: int = 0) -> None:
        """Hold a CPU in firmware, where it takes no interrupt."""
        self.sh(f"taskset -c {cpu} bfsim stall {seconds}")

    def dmesg(self) -> str:
        """The kernel's log since boot, or since the last test ended."""
        return self.sh("dmesg")

    def expect(self, pattern: str) -> None:
        """Let the kernel reports whose first line matches pass."""
        self._expected.append(pattern)

    def _flushed_console(self) -> str:
        """PREEMPT_RT and recent kernels print from a thread, some time later."""
        mark = f"bfsim: checked up to {self._console_seen}."
        self.write("/dev/kmsg", f"<0>{mark}\n")
        deadline = time.monotonic() + TIMEOUT
        while mark not in (console := self.machine.console()):
            if time.monotonic() > deadline:
                raise cache.Error("the kernel's log does not reach the console")
            self.sleep(0.01)
        return console

    def problems(self) -> list[str]:
        """The model's violations and the kernel's reports that are new since the last call."""
        violations = self.model.violations(forget=True)
        console = self._flushed_console()
        new, self._console_seen = console[self._console_seen:], len(console)
        found = []
        if violations:
            first = re.findall(r"bfsim: violation: (.*)", new)
            found.append(f"{violations} forbidden accesses, the first: {', '.join(first[-1:])}")
        lines, excused = new.splitlines(), False
        for i, line in enumerate(lines):
            if any(re.search(pattern, line) for pattern in self._expected):
                excused = True
            elif TROUBLE.search(line) and not (excused and "Call trace:" in line):
                found.append("the kernel reports:\n" + "\n".join(lines[max(i - 2, 0):i + 120]))
                break
        return found

    def last_words(self) -> str:
        """The end of the console and of the kernel's log, for a failure report."""
        text = self.machine.console()[self._console_seen:][-8000:]
        with contextlib.suppress(cache.Error, OSError):
            text += "--- dmesg\n" + self.sh("dmesg | tail -n 30", timeout=30)
        return text

    def recycle(self) -> None:
        """End all processes, unload out-of-tree modules and reset the model."""
        self.perf.close_all()
        self.model.follow_memory(False)
        self.model.reset(registers=False)
        with contextlib.suppress(ProcessLookupError, ChildProcessError):
            self.syscall(Sys.KILL, -1, signal.SIGKILL)  # all but init and the agent
            while True:
                self.syscall(Sys.WAIT4, -1, 0, 0, 0)
        self.sh("bfsim-recycle restore")
        self.syscall(Sys.SCHED_SETAFFINITY, 0, 8, b"\xff" * 8)
        self.model.reset()

    def become(self, board: Board) -> None:
        """Change to a board with the same asl, without a boot. No driver may be loaded."""
        self.write("/etc/bfsim-names", blob.names(board))
        self.write("/etc/modprobe.conf", blob.modprobe_options(board))
        self.write("/run/board", blob.describe(board))
        self.write("/run/table", acpi.device_table(board))
        self.sh("bfsim-recycle board")
        self.write("/run/smbios", smbios.table(board.dram_mts))
        self.sh(smbios.REPLACE)
        self.setup = replace(self.setup, board=board)
        self.board = board
        self.model = Model(self.agent, board)

    def forget(self) -> None:
        """Start the next user's log."""
        self._expected.clear()
        self.syscall(Sys.SYSLOG, SYSLOG_CLEAR, 0, 0)
