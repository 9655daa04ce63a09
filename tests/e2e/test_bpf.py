# SPDX-License-Identifier: GPL-2.0-only
"""A BPF program reads our events, but only on the CPU that they are open on."""

import errno

from emulator.kernels import DEFAULT
from emulator.perf import DEVICES


def test_a_bpf_program_gets_the_true_count_on_the_owner_cpu_alone(boot):
    guest = boot(kernel=DEFAULT)
    guest.model.pause()
    before = guest.model.truth("mss0", 6)
    pmu = f"{DEVICES}/bf_pmc_mss_0"
    owner = int(guest.read(f"{pmu}/cpumask"))
    text = guest.sh(f"bpf-read $(cat {pmu}/type) 6 {owner} 'bfsim run 200'")
    true = guest.model.truth("mss0", 6) - before
    assert true > 2**32
    assert dict(map(int, line.split()) for line in text.splitlines()) == {
        owner: true, 1 - owner: -errno.EINVAL}
