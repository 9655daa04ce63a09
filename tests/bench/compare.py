# SPDX-License-Identifier: GPL-2.0-only
"""Measures this driver and mlxbf-pmc in one boot, and fails if a target is missed."""

import re
import sys

from emulator import boards, cache
from emulator.machine import Setup
from emulator.session import DRIVER, PEER, Guest

Figures = dict[str, float]
# A figure's name, upstream's, ours, the target and whether it is met.
Row = tuple[str, float | None, float, str, bool]

SECONDS = 60
COUNTERS = 288
LOAD_INSTRUCTIONS, LOAD_KIB = 6_950_000, 450
TRACING = "/sys/kernel/tracing"
# Where the kernel allocates a sysfs node, its name and its number.
SYSFS_SITES = ("__kernfs_new_node", "kstrdup_const", "radix_tree_node_alloc")
OWN_SITES = ("bf_pmc_", "mlxbf_pmc_")


def bench(guest: Guest, arguments: str) -> Figures:
    lines = guest.sh(f"bench {arguments}", timeout=None).splitlines()
    return {name: float(figure) for name, figure in map(str.split, lines)}


def kernel_kib(guest: Guest) -> int:
    text = guest.sh("echo 3 >/proc/sys/vm/drop_caches; sleep 5; cat /proc/meminfo")
    return sum(map(int, re.findall(r"^(?:SUnreclaim|VmallocUsed|Percpu): *(\d+)", text, re.M)))


def load(guest: Guest, module: str) -> Figures:
    path = guest.sh(f"find /lib/modules -name '{module.replace('_', '[-_]')}.ko'").strip()
    before = kernel_kib(guest)
    figures = bench(guest, f"load {path}")
    return {**figures, "memory": kernel_kib(guest) - before}


def kept_by(guest: Guest, command: str) -> list[tuple[str, float]]:
    """The site and KiB of what a command allocates and keeps, even in slab pages already there."""
    trace = guest.sh(f"""cd {TRACING}; echo 8000 >buffer_size_kb; echo >trace
        echo kmem:kmalloc kmem:kfree kmem:kmem_cache_alloc kmem:kmem_cache_free >set_event
        ({command}); sleep 1; echo >set_event; cat trace; echo 1 >buffer_size_kb""")
    return list({pointer: (site, int(size or 0) / 1024) for site, pointer, size in re.findall(
        r"call_site=(\w+).* ptr=(\w+)(?:.* bytes_alloc=(\d+))?", trace)}.values())


def allocations(guest: Guest, module: str) -> Figures:
    loading = kept_by(guest, f"modprobe {module}")
    image = int(guest.read(f"/sys/module/{module}/coresize")) / 1024
    using = kept_by(guest, f"cd {guest.hwmon()}; for block in llt* mss*; do\n"
                           "echo 1 >$block/enable; echo 0 >$block/enable; done")
    guest.unload(module)
    return {"image": image, "allocated": image + sum(size for _, size in loading),
            "sysfs": sum(size for site, size in loading if site in SYSFS_SITES),
            "first_use": sum(size for site, size in using if site.startswith(OWN_SITES))}


def read_files(guest: Guest) -> Figures:
    guest.sh(f"cd {guest.hwmon()}; for block in llt* mss*; do for i in $(seq 0 15); do\n"
             "echo $i >$block/event$i; done; echo 1 >$block/enable; done")
    figures = bench(guest, "files")
    guest.sh(f"cd {guest.hwmon()}; for block in llt* mss*; do echo 0 >$block/enable; done")
    return figures


def unread_cycles(guest: Guest) -> int:
    before = guest.model.truth("llt0", "clock")
    guest.model.run(SECONDS)
    return guest.model.truth("llt0", "clock") - before


def wakeups(guest: Guest) -> float:
    """Expiries a second of any timer of ours."""
    functions = re.findall(rf"^(\w+) t bf_pmc_(?:poll|slow_poll|sample_tick)\s+\[{DRIVER}\]",
                           guest.sh("grep bf_pmc_ /proc/kallsyms"), re.M)
    ours = " || ".join(f"function == 0x{address}" for address in functions)
    report = guest.sh(f"perf stat -a -x, -e timer:hrtimer_expire_entry --filter '{ours}' "
                      f"-e workqueue:workqueue_execute_start --filter '{ours}' "
                      f"sleep {SECONDS} 2>&1")
    return sum(int(line.split(",")[0]) for line in report.splitlines()) / SECONDS


def upstream(guest: Guest) -> Figures:
    figures = load(guest, PEER) | read_files(guest)
    guest.model.pause()
    guest.sh(f"cd {guest.hwmon()}/llt0; echo 1 >count_clock; echo 1 >enable")
    truth = unread_cycles(guest)
    figures["lost"] = 100 * (1 - int(guest.read(f"{guest.hwmon()}/llt0/counter0"), 0) / truth)
    guest.model.resume()
    guest.unload(PEER)
    return figures


def ours(guest: Guest) -> Figures:
    figures = load(guest, DRIVER)
    figures["idle_wakeups"] = wakeups(guest)
    figures |= bench(guest, "perf") | read_files(guest)
    guest.model.pause()
    with guest.perf.open("bf_pmc_llt_0/clock=1/") as event:
        truth = unread_cycles(guest)
        figures["lost"] = 100 * abs(truth - event.count()) / truth
    guest.model.resume()
    guest.sh(f"cd {guest.hwmon()}; for block in llt* mss*; do echo 1 >$block/enable; done")
    figures["wakeups"] = wakeups(guest)
    guest.unload(DRIVER)
    return figures


def table(old: Figures, new: Figures) -> list[Row]:
    def scaled(name: str, key: str, limit: float) -> list[Row]:
        few, many = new[f"group_{key}"], new[f"many_{key}"]
        return [(name, None, few, "", True),
                ("  with ten times the events", None, many,
                 f"at most {limit} times: {many / few:.2f}", many <= limit * few)]

    ratio = old["file_instructions"] / new["group_instructions"]
    return [
        ("instructions per counter read", old["file_instructions"], new["group_instructions"],
         f"6 times fewer: {ratio:.1f}", ratio >= 6),
        ("  through the bfperf files", old["file_instructions"], new["file_instructions"],
         "no more", new["file_instructions"] <= old["file_instructions"]),
        ("system calls to read the chip", old["file_calls"], new["group_calls"],
         "18", new["group_calls"] <= 18 and new["group_values"] == COUNTERS),
        ("accesses per 32-bit counter read", old["file_accesses"], new["group_accesses"],
         "1", new["group_accesses"] == 1),
        ("accesses per chained pair read", None, new["chained_accesses"],
         "at most 3", new["chained_accesses"] <= 3),
        (f"% lost of {SECONDS} s at 2 GHz, unread", old["lost"], new["lost"],
         "0", new["lost"] == 0),
        ("wake-ups a second, idle", None, new["idle_wakeups"], "0", new["idle_wakeups"] == 0),
        ("wake-ups a second, all counting", None, new["wakeups"],
         "at most 4", 0 < new["wakeups"] <= 4),
        ("instructions a second, all counting", None, new["group_counting"],
         "", True),
        ("blocks polled with interrupts off", None, new["poll_stretch"],
         "1", round(new["poll_stretch"]) == 1),
        ("accesses per poll", None, new["poll_accesses"], "", True),
        ("instructions per sample", None, new["sample"], "", True),
        ("instructions to load", old["load"], new["load"],
         f"at most {LOAD_INSTRUCTIONS:,}", new["load"] <= LOAD_INSTRUCTIONS),
        ("KiB of kernel memory", old["memory"], new["memory"],
         f"at most {LOAD_KIB}", new["memory"] <= LOAD_KIB),
        ("KiB allocated", old["allocated"], new["allocated"], "", True),
        ("  for sysfs nodes", old["sysfs"], new["sysfs"], "", True),
        ("  for the module's image", old["image"], new["image"], "", True),
        ("KiB more once every block has been used", old["first_use"], new["first_use"], "", True),
        # The core keeps its groups in a tree, which gets deeper.
        *scaled("instructions to open a disabled event", "open", 1.1),
        *scaled("instructions to read an event", "instructions", 1.05),
        *scaled("instructions a second", "counting", 1.05),
        # The core visits every event of the PMU for these two.
        *scaled("instructions to enable the last group", "enable", 10),
        *scaled("instructions per rotation", "rotation", 10),
    ]


def main() -> int:
    setup = Setup(boards.get("bf3-bench"), cpus=1, cmdline="nowatchdog")
    with Guest(setup) as guest:
        guest.sh(f"grep -q tracefs /proc/mounts || mount -t tracefs none {TRACING}\n"
                 "echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate")
        old, new = upstream(guest), ours(guest)
        rows = table(old | allocations(guest, PEER), new | allocations(guest, DRIVER))
        if problems := guest.problems():
            raise cache.Error("\n".join(problems))
        print(f"Emulated BlueField-3 with {COUNTERS} counters, Linux {guest.kernel.release}")

    print(f"{'':42}{'mlxbf-pmc':>12}{'ours':>12}  target")
    for name, theirs, figure, target, met in rows:
        shown = ["-" if n is None else f"{n:,.{0 if n >= 100 or n == int(n) else 2}f}"
                 for n in (theirs, figure)]
        print(f"{name:42}{shown[0]:>12}{shown[1]:>12}  {target}{'' if met else '  MISSED'}")
    return 0 if all(row[-1] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
