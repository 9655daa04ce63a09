# SPDX-License-Identifier: GPL-2.0-only
"""The recordings that the tests of the HTML report look at."""

import random

from .synthetic import INCIDENTS, MARKS, Take

HOSTILE = ["</script><script>window.ran=1</script>", "<img src=x onerror=window.ran=1>",
           "<!--<script>", "__proto__", "\"'`${ran=1}&amp;\\", "\u202eright to left\u2028",
           "W" * 63]
SPIKE = 77e9


def phases(streaming=80e9, seconds=0.6, runs=1, seed=1):
    """A cached phase and a streaming one, with an incident in that, and a very short region."""
    rng = random.Random(seed)
    take = Take(cores=6, ports=["mlx5_0/1"])

    def play(seconds, read, hit_rate, idle):
        for _ in range(round(seconds / 0.01)):
            rates = take.traffic(read * rng.uniform(0.9, 1), read / 12, hit_rate)
            rates["llt_3/gdc_bank0_rd_req"] = 2 * rates["gdc_bank0_rd_req"]
            take.play(0.01, rates | {"idle_residency": idle, "idle_0/idle_residency,core=0": 0})

    for run in range(runs):
        with take.region("main"):
            with take.region("cached"):
                play(0.8, 2e9, 0.95, 9e8)
            with take.region("tiny"):
                take.play(0.001)
            with take.region("stream"):
                play(seconds / 2, streaming, 0.1, 2e8)
                if not run:
                    take.incident("mss_0", "interference")
                play(seconds / 2, streaming, 0.1, 2e8)
            play(0.3, 4e9, 0.9, 9e8)
        take.end_run()
    return take


def hostile():
    take = Take()
    take.header |= {"host": HOSTILE[0], "command": HOSTILE[:3], "product": HOSTILE[1]}
    take.header["catalogue"]["builtin"][0] |= {
        "BriefDescription": HOSTILE[1], "PublicDescription": HOSTILE[0], "Confidence": "__proto__"}
    for name in HOSTILE:
        with take.region(name):
            take.play(0.3, take.traffic(read=85e9, hit_rate=0.1))
    return take


def spiked(seconds, whole_chip=True):
    """1 GB/s, but for one interval in the middle."""
    take = Take()
    if not whole_chip:
        take.header["metrics"] = ["dram_read_bw"]
        take.groups = [group for group in take.groups if group.block.startswith("mss")]
    take.play(0.01, take.traffic(read=1e9))
    take.play(0.01, take.traffic(read=SPIKE))
    quiet, spike = take.chunks
    half = [quiet] * round(seconds * 50)
    take.chunks = [*half, spike, *half[1:]]
    return take


def working(read=8e9, runs=1):
    """Steady work in one region, and a lump at the very end of the next."""
    take = Take()
    for run in range(runs):
        with take.region("forward"):
            for _ in range(50):
                take.play(0.005, take.traffic(read * (1 + run / 1000)))
                take.work("packets", 20000)
                take.play(0.005, take.traffic(read * (1 + run / 1000)))
        with take.region("flush"):
            take.play(0.205, take.traffic(read=1e9))
            take.work("files", 41)
        take.play(0.095, take.traffic(read=1e9))
        take.end_run(gap=0.01)
    return take


def sampled(in_burst="app\nstream\tapp\nmain\tapp", seconds=2.0):
    """1 GB/s but for 50 ms at 26, within a region. One core spins, and one is idle but then."""
    take = Take()
    take.play(seconds / 2, take.traffic(read=1e9))
    start = take.now
    with take.region("rebuild"):
        take.play(0.05, take.traffic(read=26e9))
    end = take.now
    take.play(seconds / 2 - 0.05, take.traffic(read=1e9))
    idle = "swapper\ndefault_idle_call\t[kernel.kallsyms]"
    take.stacks([(ns, 10**6, text) for ns in range(500_000, take.now, 10**6)
                 for text in ("poller\nspin\tpoller",
                              in_burst if in_burst and start <= ns < end else idle)])
    return take


# "A cache cliff" of the authors of Mellanox/spdk: queue depth, Gbit/s and the L3's hit rate.
NVME = [(32, 184.7, 97.1), (36, 184.7, 93.9), (40, 184.6, 93.5), (44, 182.7, 81.8),
        (48, 177.5, 77.5), (64, 167.8, 73.3), (128, 162.2, 73.2), (256, 152.7, 74.5),
        (1024, 136.6, 63.4), (2048, 134.8, 68.7)]
NULL_DISKS = [(16, 184.5, 99.1), (32, 184.8, 91.0), (36, 184.8, 83.0), (40, 184.8, 88.3),
              (44, 184.8, 83.7), (48, 184.8, 90.4), (64, 184.8, 83.6), (128, 184.8, 70.5),
              (256, 184.8, 45.1)]


def swept(table, runs=1, noise=0.0, seed=1, **options):
    rng = random.Random(seed)
    take = Take("bf2", interval=0.1, peak=38.4e9)
    take.sweep("qd", [value for value, _, _ in table], **options)
    for _ in range(runs):
        for index, (_, result, hits) in enumerate(table):
            take.play(0.2, take.traffic(read=20e9 * (1 - hits / 100), hit_rate=hits / 100))
            take.end_step(index, result * rng.gauss(1, noise))
    return take


DOUBTS = [*INCIDENTS, *MARKS, "ended", "estimated", "not_counted", "undefined", "impossible",
          "too_short", "fewer_runs", "failed_run"]


def doubted(kind):
    """Three regions with that doubt in the second, if it can be so brief; and a metric with it."""
    take = Take("bf2" if kind == "estimated" else "bf3", ports=["mlx5_0/1"],
                peak=1e9 if kind == "impossible" else 89.6e9)
    name = {"device_gone": "rdma_errors", "stale": "rdma_errors", "undefined": "llc_hit_rate",
            "impossible": "dram_utilization", "ended": "net_rx_bw"}.get(kind, "dram_read_bw")
    rates = take.traffic(read=0 if kind == "undefined" else 4e9)
    if name == "rdma_errors":
        rates |= {"out_of_buffer": 1000}
    if kind == "ended":
        rates |= {"wire_rx_bytes": 1e9}
        take.add_uplinks("p0", "p1")
    if kind in ("not_counted", "fewer_runs"):
        take.groups[take.index("mss_0")].turn = 1
    if kind == "fewer_runs":
        take.play(0.6, rates)
        take.end_run()
        take.groups[take.index("mss_0")].turn = 0

    with take.region("before"):
        take.play(0.2, rates)
    with take.region("during"):
        if kind in MARKS:
            take.mark("mss_1", kind, "it counted nothing")
        if kind == "ended":
            take.groups[take.index("p1")].gone = True
        for _ in range(20):
            if kind in INCIDENTS:
                take.incident("rdma_0" if name == "rdma_errors" else "mss_1", kind)
            take.play(0.01, rates | ({"mss_1/skylib_ddn_tx_flits": 0} if kind in MARKS else {}))
        if kind in MARKS:
            take.mark("mss_1", kind, "")
    with take.region("blip" if kind == "too_short" else "after"):
        take.play(0.002 if kind == "too_short" else 0.2, rates)
    take.play(0.02, rates)
    take.end_run(status=128 + 11 if kind == "failed_run" else 0)
    return take, name
