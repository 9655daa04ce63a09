# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu built for the host, with sanitizers, for all that needs no board."""

import os
import subprocess

import pytest

from emulator import products


@pytest.fixture(scope="session")
def host_build():
    return products.host_tools()


@pytest.fixture
def bfpmu(host_build):
    def run(*arguments, **options):
        env = {**os.environ, "LC_ALL": "C.UTF-8", "ASAN_OPTIONS": "exitcode=99"}
        return subprocess.run([host_build / "bfpmu", *arguments], env=env, timeout=120, text=True,
                              **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})
    return run
