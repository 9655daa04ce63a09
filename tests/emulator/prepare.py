# SPDX-License-Identifier: GPL-2.0-only
"""Fetch and build, all at once, what the tests would otherwise wait for one by one."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from . import cache, kernels, products, rootfs


def main() -> int:
    parser = argparse.ArgumentParser(prog="emulator.prepare", description=__doc__)
    parser.add_argument("--kernel", default=kernels.DEFAULT, type=kernels.argument)
    parser.add_argument("--perf", default=rootfs.DEFAULT_PERF, choices=rootfs.PERFS)
    args = parser.parse_args()
    steps: list[Callable[[], object]] = [
        lambda: rootfs.checkout(kernels.get(args.kernel), peer=True),
        lambda: rootfs.checkout(kernels.get(kernels.for_kunit(args.kernel)), peer=False),
        lambda: rootfs.user_space(args.perf, ()),
        # These need no kernel, so they can fill the wait for one.
        products.helpers, products.tools, products.host_tools]
    try:
        with ThreadPoolExecutor() as pool:
            for job in [pool.submit(step) for step in steps]:
                job.result()
    except cache.Error as error:
        cache.progress(str(error))
        return 1
    return 0


sys.exit(main())
