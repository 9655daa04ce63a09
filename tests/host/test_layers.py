# SPDX-License-Identifier: GPL-2.0-only
"""tests/layers, on copies of the sources with one rule broken in each."""

import shutil
import subprocess

import pytest

from emulator.cache import CHECKOUT

BREAKS = [
    ("hw/io.c", '#include "../pool/pool.h"', "hw must not include pool/pool.h"),
    ("legacy/slots.c", '#include "../pool/internal.h"', "private to pool"),
    ("extras/idle.c", '#include "../pool/pool.h"', "extras must not include"),
    ("compat/shims.c", '#include "../bluefield_pmu.h"', "compat must not include"),
    ("chip/acpi.c", "void f(void) { bf_pmc_pool_create(0); }", "must not use bf_pmc_pool_create"),
    ("legacy/hwmon.c", "void *p = &bf_pmc_l3;", "must not use bf_pmc_l3"),
    ("perf/sysfs.c", "void f(void) { type->family; }", "must not mention ->family"),
    ("pool/totals.c", "void f(void) { bf_pmc_timers_arm(0, 0); }", "circle"),
    ("pool/pool.c", "struct perf_event *event;", "must not mention perf_event"),
    ("owner/owner.c", "void f(void) { leader->group_caps = 0; }", "must not mention group_caps"),
    ("owner/migrate.c", "void f(void) { a = event->tstamp; }", "must not mention tstamp"),
    *(("compat/perf_core.c", f"void f(void) {{ {change}; }}", "the perf core's") for change in (
        "event->state = 0", "leader->group_caps &= 1", "event->total_time_running += 1",
        "WRITE_ONCE(event->group_leader->state, 0)", "raw_spin_lock(&ctx->lock)",
        "bf_pmc_context(pmu, cpu)->hrtimer_interval = 1",
        "hrtimer_set_expires(&bf_pmc_context(pmu, cpu)->hrtimer, 0)")),
    ("pool/pool.h", "static inline int f(void)\n{\n}", "belongs in a .c file"),
    ("stray.c", "", "belongs to no layer"),
    ("tools/metric/expr.c", "void f(void) { malloc(1); }", "must not mention malloc("),
    ("tools/metric/expr.c", '#include "count/count.h"', "metric must not include"),
    ("tools/stat/csv.c", '#include "events/internal.h"', "private to events"),
    ("tools/stat/csv.c", "void f(void) { report_run(); }", "must not use report_run"),
]


@pytest.mark.parametrize("path, line, complaint", BREAKS)
def test_a_broken_rule_is_named(tmp_path, path, line, complaint):
    copy = tmp_path / "copy"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "tests", "docs", "dist"))
    with open(copy / path, "a") as file:
        file.write(f"{line}\n")
    done = subprocess.run([CHECKOUT / "tests/layers", copy], capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stdout and path in done.stdout
