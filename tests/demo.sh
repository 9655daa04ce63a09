#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# What `make demo` runs on the emulated BlueField-3.
set -e

say()
{
	printf '\n# %s\n' "$*"
}

show()
{
	echo "\$ $*"
	eval "$*" 2>&1
}

echo "This is an emulated BlueField-3. The kernel, perf and the driver are real;"
echo "the traffic is a model's, and its figures say nothing about a real card."

say "Bandwidths and hit rates, with no event names to learn"
show "bfpmu stat"

say "Every block is a perf PMU; these are a few of its events"
show "perf list --raw-dump pmu | tr ' ' '\n' | grep -E 'mss_0/skylib_ddn_.x_flits|llt_0/gdc_bank0_(hit|miss)'"

say "Ten seconds on 32-bit counters, which wrap at 4,294,967,296"
bfsim pause
before=$(bfsim truth llt0 clock)
show "perf stat -a -e bf_pmc_llt_0/clock=1/,bf_pmc_mss/skylib_ddn_tx_flits/ bfsim run 10"
echo "The model's own total of those clock cycles: $(($(bfsim truth llt0 clock) - before))"
bfsim resume

say "What caused that burst? One thread of ./poller always spins, and one is busy for a moment"
bfsim calm 20
bfsim follow 1
show "bfpmu record -g -- ./poller"
bfsim follow 0
show "bfpmu report -M dram_read_bw,llc_hit_rate"
show "bfpmu report -o report.html"
