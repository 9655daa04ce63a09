# SPDX-License-Identifier: GPL-2.0-only
"""What a board's blocks count until told otherwise: a made-up, moderately busy chip.

Every code of every block has a rate of its own, so that counting the wrong one shows.
"""

import random
from fnmatch import fnmatchcase

from . import events
from .abi import ABI
from .boards import Block, Board

M = 1_000_000
PLL_T1_HZ, PLL_N1_HZ, OTHER_PLL_HZ = 2000 * M, 1400 * M, 1000 * M
REFERENCE_HZ = 156_250_000
WINDOW = REFERENCE_HZ // 1000

CLOCKS = {"llt": PLL_T1_HZ, "llt_miss": PLL_T1_HZ, "mss": PLL_N1_HZ, "l3cache": 800 * M}
MESH_HZ = 550 * M  # BlueField-1 and -2
MONITORS = {"*pll_t1": PLL_T1_HZ, "*pll_n1": PLL_N1_HZ, "*ref_100*": 100 * M,
            "*ref_156": REFERENCE_HZ, "*": OTHER_PLL_HZ}
# An idle tile has an empty buffer in every cycle, so that event too must outlast quiet().
CYCLE_EVENTS = ("cycles", "hnf0_cycles", "hnf1_cycles", "req_buf_empty")

# Millions a second in each instance, by family and event pattern.
RATES: dict[str, dict[str, float]] = {
    "llt": {"gdc_bank?_rd_re*": 60, "gdc_bank?_wr_[ra]*": 20, "gdc_bank?_hit": 62.5,
            "gdc_bank?_miss": 17.5, "gdc_bank?_allocate": 17.5, "gdc_bank?_evict": 5,
            "hnf?_reqs_*": 80, "hnf?_mem_reads": 12.5, "hnf?_mem_writes": 5,
            "hnf?_mem_access": 17.5, "hnf?_req_buf_empty": 1500},
    "llt_miss": {"*machine_rd_re*": 25, "*machine_wr_re*": 10},
    "mss": {"skylib_ddn_tx_flits": 100, "skylib_ddn_rx_flits": 40, "skylib_cdn_rx_flits": 140,
            "rxreq_mss": 70, "txdat_mss": 50, "rxdat_mss": 20},
    "emi": {"mch_rd_*": 50, "mch_wr_*": 20},
    "prnf": {"prnf_dma_*": 6, "prnf_pio_posted_*": 2.5},
    "tile": {"hnf_requests": 40, "memory_reads": 25, "memory_writes": 9, "a72_access": 36,
             "a72_read": 27, "io_access": 4, "io_read": 1.5, "io_write": 2.5},
    "l3cache": {"total_rd_req_in": 50, "total_wr_req_in": 18, "hits_bank?": 20,
                "misses_bank?": 14, "total_emem_rd_re*": 10, "total_emem_wr_req*": 8,
                "evictions_bank?": 4, "total_rd_req_out": 20, "total_wr_req_out": 8},
    "pcie": {"in_p_byte_cnt": 320, "out_c_byte_cnt": 190, "in_c_byte_cnt": 12,
             "out_p_byte_cnt": 25, "in_p_pkt_cnt": 1.25, "out_c_pkt_cnt": 0.75},
}

# The events that see the guest's own memory traffic: patterns for lines read and lines written.
# The model learns of an access only if it misses, so hits are always made up.
FOLLOWERS = {
    "llt": [("gdc_bank?_rd_req", "gdc_bank?_wr_req"), ("hnf?_mem_reads", "hnf?_mem_writes"),
            ("gdc_bank?_miss", "")],
    "llt_miss": [("*machine_rd_req", "*machine_wr_req")],
    "mss": [("skylib_ddn_tx_flits", "skylib_ddn_rx_flits"), ("txdat_mss", "rxdat_mss")],
    "tile": [("memory_reads", "memory_writes")],
    "l3cache": [("total_emem_rd_req_bank?", "total_emem_wr_req_bank?"),
                ("total_rd_req_out", "total_wr_req_out"), ("misses_bank?", "evictions_bank?")],
}
# A real BlueField-2 counted two of these for each line that it evicted, hence Board.write_unit.
WRITE_REQUESTS = "total_emem_wr_req_bank?"


def clock_hz(board: Board, block: Block) -> int:
    if block.clock_hz is not None:
        return block.clock_hz
    if board.generation < 3 and block.family != "l3cache":
        return MESH_HZ
    return CLOCKS.get(block.family, OTHER_PLL_HZ)


def _monitors(board: Board, block: Block) -> list[int]:
    values = [0] * ABI["SOURCES"]
    for name, offset in board.events(block).items():
        hz = next(hz for pattern, hz in MONITORS.items() if fnmatchcase(name, pattern))
        hz = dict(board.monitors).get(name.removeprefix("fmon_clk_last_count_"), hz)
        values[offset] = WINDOW if "window" in name else hz * WINDOW // REFERENCE_HZ
    return values


def rates(board: Board, block: Block) -> list[int]:
    """Events a second by code, then the clock. For clock_measure, values by offset."""
    if block.family == "clock_measure":
        return _monitors(board, block)
    clock = clock_hz(board, block)
    found = random.Random(block.name).sample(range(20_000, 2 * M), ABI["CLOCK"]) + [clock]
    if block.still:
        return [clock * (code in (ABI["CLOCK"], board.events(block).get("cycles")))
                for code in range(ABI["SOURCES"])]
    load = 1 + (block.instance * 5 % 8 - 3.5) / 40
    for name, code in board.events(block).items():
        if name in CYCLE_EVENTS:
            found[code] = clock
        elif name in events.UNIMPLEMENTED:
            found[code] = 0
        for pattern, millions in RATES.get(block.family, {}).items():
            if fnmatchcase(name, pattern):
                found[code] = int(millions * M * load) + found[code] // 100
    return found


def shares(board: Board, block: Block) -> list[int]:
    """By code: n if the event sees one in n of the lines read, -n if of those written."""
    found = [0] * ABI["SOURCES"]
    for patterns in [] if block.still else FOLLOWERS.get(block.family, []):
        for pattern, sign in zip(patterns, (1, -1)):
            codes = [code for name, code in board.events(block).items()
                     if fnmatchcase(name, pattern)]
            for code in codes:
                sharing = len(codes) * len(board.counting(block.family))
                found[code] = sign * (sharing * board.write_unit // 64
                                      if pattern == WRITE_REQUESTS else sharing)
    return found
