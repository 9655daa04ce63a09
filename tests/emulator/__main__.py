# SPDX-License-Identifier: GPL-2.0-only
"""Boot an emulated BlueField, and run a command or a shell on it."""

import argparse
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from . import boards, cache, kernels, machine, report, rootfs, transfer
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
    parser.add_argument("--memory", type=int, default=machine.Setup.memory_mib, help="in MiB")
    parser.add_argument("--icount", type=int, choices=(0, 1),
                        help="count instructions and skip idle time (default: unless a shell)")
    parser.add_argument("--cmdline", default="", help="more kernel parameters")
    parser.add_argument("--load", default=DRIVER, help="modules to load, with commas between")
    parser.add_argument("--peer", action="store_true", help=f"provide {PEER} without loading it")
    parser.add_argument("--follow", action="store_true",
                        help="count the guest's own memory traffic, as a shell always does")
    parser.add_argument("--put", action="append", default=[], metavar="LIST",
                        help="files and folders to copy into the guest's /root")
    parser.add_argument("--get", action="append", default=[], metavar="LIST",
                        help="files and folders to bring back from the guest at the end")
    parser.add_argument("--into", type=lambda text: Path(text).expanduser(),
                        default=Path("dist/guest"), metavar="DIR",
                        help="where those go (default: %(default)s)")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--shell", action="store_true")
    what.add_argument("--command", help="shell commands")
    what.add_argument("--script", type=Path, help="a file of them")
    return parser.parse_args()


def _show(stream: int, data: bytes) -> None:
    file = (sys.stdout if stream == 1 else sys.stderr).buffer
    file.write(data)
    file.flush()


def _with_files(setup: machine.Setup, args: argparse.Namespace, folder: Path) -> machine.Setup:
    base = [rootfs.user_space(setup.perf, setup.packages),
            rootfs.checkout(kernels.get(setup.kernel), setup.peer)]
    # Unpacking holds each file twice, and the root file system may take half of the memory.
    own = transfer.pack(args.put, args.get, base, folder / "transfer", setup.memory_mib // 4)
    if args.get:
        transfer.prepare_folder(args.into)
    (folder / "files").write_bytes(b"".join([*map(Path.read_bytes, base), own]))
    return replace(setup, initrd=folder / "files")


def _run(setup: machine.Setup, modules: list[str], args: argparse.Namespace, back: Path) -> int:
    script = args.script.read_text() if args.script else args.command
    with Guest(setup) as guest, open(back, "wb") as archive:
        for module in modules:
            guest.load(module)
        guest.model.follow_memory(args.follow)
        status = guest.run(script, sink=_show, timeout=None).status
        if args.get:
            guest.model.follow_memory(False)
            packed = guest.run("bfsim-pack", sink=lambda stream, data:
                               archive.write(data) if stream == 1 else _show(stream, data))
            status = status or FAILED * bool(packed.status)
        if problems := guest.problems():
            cache.progress("\n".join(problems))
            return FAILED
        return status


def _shell(setup: machine.Setup, modules: list[str], back: Path) -> int:
    setup = replace(setup, cmdline=f"bfsim_load={','.join(modules)} {setup.cmdline}")
    return subprocess.call([*machine.command(setup, back.parent, "shell"),
                            "-chardev", "stdio,id=console,signal=off,mux=on",
                            "-serial", "chardev:console", "-device", "virtio-serial-device",
                            "-chardev", f"file,id=back,path={back}",
                            "-device", "virtserialport,chardev=back"])


def main() -> int:
    args = _parse()
    modules = args.load.replace("-", "_").replace(",", " ").split()
    try:
        setup = machine.Setup(report.argument(args.board), args.kernel, args.perf, args.cpus,
                              icount=not args.shell if args.icount is None else bool(args.icount),
                              cmdline=args.cmdline, memory_mib=args.memory,
                              peer=args.peer or PEER in modules)
        with tempfile.TemporaryDirectory(prefix="bfsim-") as folder:
            back = Path(folder) / "back.tar"
            back.touch()
            if args.put or args.get:
                setup = _with_files(setup, args, Path(folder))
            cache.progress(f"starting {setup.board} with Linux {args.kernel} and perf {args.perf}")
            status = _shell(setup, modules, back) if args.shell \
                else _run(setup, modules, args, back)
            transfer.unpack(back, args.into)
            return status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (cache.Error, OSError) as error:
        cache.progress(str(error))
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


sys.exit(main())
