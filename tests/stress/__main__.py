# SPDX-License-Identifier: GPL-2.0-only
"""Stress the driver on four CPUs, under lockdep, KASAN and kmemleak."""

import argparse
import sys

from emulator import cache, kernels, report
from emulator.machine import Setup
from emulator.session import Guest

from .run import CHECKED, RACING, stress


def _run(setup: Setup, seed: int, operations: int) -> None:
    with Guest(setup) as guest:
        guest.load()
        guest.use_blocks()
        try:
            tallies = stress(guest, seed, operations)
        except cache.Error as error:
            raise cache.Error(f"{error}\n{guest.last_words()}") from None
        if problems := guest.problems():
            raise cache.Error("\n".join(problems))
    for name, count in tallies.items():
        print(f"{count:12,} {name.replace('_', ' ')}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="stress", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ops", type=int, default=100_000, help="operations on each board")
    parser.add_argument("--board", help="a board's name or report; default: bf3, then bf2")
    parser.add_argument("--kernel", type=kernels.argument, default=CHECKED["kernel"],
                        help=f"{kernels.CHOICES}; only the default has all the checkers")
    args = parser.parse_args()
    if args.ops < 1 or not 0 <= args.seed < 2**32:
        parser.error("the operations must be at least 1, and the seed from 0 to 2^32 - 1")

    options = CHECKED if args.kernel == CHECKED["kernel"] else {"kernel": args.kernel}
    for name in [args.board] if args.board else ["bf3", "bf2"]:
        try:
            board = report.argument(name)
            if not board.counting():
                raise cache.Error(f"{board} has no block that counts")
            print(f"{board}, Linux {args.kernel}, seed {args.seed}:", flush=True)
            _run(Setup(board, peer=False, **RACING, **options), args.seed, args.ops)
        except cache.Error as error:
            print(f"FAILED: {error}")
            return 1
        print("passed", flush=True)
    return 0


sys.exit(main())
