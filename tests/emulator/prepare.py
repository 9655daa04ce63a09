# SPDX-License-Identifier: GPL-2.0-only
"""Fetch and build, all at once, what the tests would otherwise wait for one by one."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

from . import cache, kernels, products, rootfs


def _guest(kernel: str, peer: bool) -> None:
    rootfs.checkout(kernels.get(kernel), peer)


def _kunit(kernel: str) -> None:
    _guest(kernels.for_kunit(kernel), peer=False)


def main() -> int:
    parser = argparse.ArgumentParser(prog="emulator.prepare", description=__doc__)
    parser.add_argument("--kernel", default=kernels.DEFAULT, choices=kernels.NAMES)
    parser.add_argument("--perf", default=rootfs.DEFAULT_PERF, choices=rootfs.PERFS)
    args = parser.parse_args()
    try:
        with ThreadPoolExecutor() as pool:
            for job in [pool.submit(_guest, args.kernel, peer=True),
                        pool.submit(_kunit, args.kernel),
                        pool.submit(rootfs.user_space, args.perf, ()),
                        pool.submit(products.helpers), pool.submit(products.tools)]:
                job.result()
    except cache.Error as error:
        cache.progress(str(error))
        return 1
    return 0


sys.exit(main())
