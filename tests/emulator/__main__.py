# SPDX-License-Identifier: GPL-2.0-only
"""Boot an emulated BlueField, and run a command or a shell on it."""

import argparse
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import boards, cache, kernels, machine, report, rootfs
from .session import DRIVER, PEER, Guest

FAILED = 125  # the emulator's own failures, as with timeout(1)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="emulator", description=__doc__)
    parser.add_argument("--board", default="bf3",
                        help=f"{', '.join(boards.BOARDS)}, or a file of bfpmu doctor --report")
    parser.add_argument("--kernel", default=kernels.DEFAULT, type=kernels.argument,
                        help=kernels.CHOICES)
    parser.add_argument("--perf", default=rootfs.DEFAULT_PERF, choices=rootfs.PERFS)
    parser.add_argument("--cpus", type=int, default=machine.Setup.cpus)
    parser.add_argument("--icount", type=int, choices=(0, 1),
                        help="count instructions and skip idle time (default: unless a shell)")
    parser.add_argument("--cmdline", default="", help="more kernel parameters")
    parser.add_argument("--load", default=DRIVER, help="modules to load, with commas between")
    parser.add_argument("--peer", action="store_true", help=f"provide {PEER} without loading it")
    parser.add_argument("--follow", action="store_true",
                        help="count the guest's own memory traffic, as a shell always does")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--shell", action="store_true")
    what.add_argument("--command", help="shell commands")
    what.add_argument("--script", type=Path, help="a file of them")
    return parser.parse_args()


def _show(stream: int, data: bytes) -> None:
    file = (sys.stdout if stream == 1 else sys.stderr).buffer
    file.write(data)
    file.flush()


def _run(setup: machine.Setup, modules: list[str], script: str, follow: bool) -> int:
    with Guest(setup) as guest:
        for module in modules:
            guest.load(module)
        guest.model.follow_memory(follow)
        status = guest.run(script, sink=_show, timeout=None).status
        if problems := guest.problems():
            raise cache.Error("\n".join(problems))
        return status


def _shell(setup: machine.Setup, modules: list[str]) -> int:
    setup = replace(setup, cmdline=f"bfsim_load={','.join(modules)} {setup.cmdline}")
    with tempfile.TemporaryDirectory(prefix="bfsim-") as folder:
        return subprocess.call([*machine.command(setup, Path(folder), "shell"),
                                "-chardev", "stdio,id=console,signal=off,mux=on",
                                "-serial", "chardev:console"])


def main() -> int:
    args = _parse()
    modules = args.load.replace("-", "_").replace(",", " ").split()
    try:
        setup = machine.Setup(report.argument(args.board), args.kernel, args.perf, args.cpus,
                              icount=not args.shell if args.icount is None else bool(args.icount),
                              cmdline=args.cmdline, peer=args.peer or PEER in modules)
        cache.progress(f"starting {setup.board} with Linux {args.kernel} and perf {args.perf}")
        if args.shell:
            return _shell(setup, modules)
        script = args.script.read_text() if args.script else args.command
        return _run(setup, modules, script, args.follow)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (cache.Error, OSError) as error:
        cache.progress(str(error))
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


sys.exit(main())
