# SPDX-License-Identifier: GPL-2.0-only
"""The commands of docs/guides/ give what those show, and make demo leaves its report."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from emulator import cache
from emulator.kernels import CROSS
from emulator.session import DRIVER

from .scenes import NVME
from .test_drops import UPLINK

pytestmark = pytest.mark.once

GUIDES = {path.stem: path.read_text() for path in (cache.CHECKOUT / "docs/guides").iterdir()}
CALM = re.search(r"`(bfsim calm \d+)`", GUIDES["memory"])[1]
NUMBER = r"[+-]?\d+(?:\.\d+)?"
# Times of day, and figures that are near zero, vary by any factor.
NOISY = r"\d{8}T\d{6}Z|\+- ?[\d.]+%|(?<=[ +-])0\.00\d+"


def steps(name):
    """The commands that have their output shown, and that output."""
    return re.findall(r"^```sh\n([^`]*)```\n\n```\n([^`]*)```$", GUIDES[name], re.M)


def assert_shows(output, excerpt):
    """Its lines come in this order, with about these numbers."""
    lines = iter(re.sub(NOISY, "0", output).splitlines())
    for shown in filter(None, re.sub(NOISY, "0", excerpt).splitlines()):
        words = re.sub(NUMBER, "0", shown).split()
        line = next((line for line in lines if re.sub(NUMBER, "0", line).split() == words), None)
        assert line, f"no line like {shown!r} in:\n{output}"
        assert list(map(float, re.findall(NUMBER, line))) == pytest.approx(
            list(map(float, re.findall(NUMBER, shown))), rel=0.25, abs=0.02), output


def follow(guest, name):
    outputs = [guest.sh(f"cd /tmp; exec 2>&1; {commands.replace('sudo ', '')}")
               for commands, _ in steps(name)]
    print(*outputs, sep="\n")  # for whoever has to bring the guide up to date
    assert outputs
    for output, (_, excerpt) in zip(outputs, steps(name)):
        assert_shows(output, excerpt)
    return "".join(outputs)


@pytest.mark.parametrize("name", ["memory", "compare", "burst"])
def test_a_guide_with_a_program_is_true(boot, tmp_path, name):
    (tmp_path / "tools").symlink_to(cache.CHECKOUT / "tools")
    for line in re.findall("^cc (.*)", GUIDES[name], re.M):
        cache.run(f"{CROSS}gcc", "-Wall", "-Wextra", "-Werror", *line.split(), cwd=tmp_path)
    guest = boot(perf="6.1")  # whose C library is the one that the guide's reader gets
    for program in filter(Path.is_file, tmp_path.iterdir()):
        guest.write(f"/tmp/{program.name}", program.read_bytes())
    guest.set_online(1, False)
    guest.sh(f"chmod +x /tmp/*; {CALM}")
    guest.model.follow_memory()
    output = follow(guest, name)
    # Each version does the same work.
    assert len(set(re.findall(r"carried (\d+)", output))) == (name != "burst")


def test_the_guide_to_drops_is_true(boot):
    guest = boot(load=[DRIVER, "fake_uplink"])
    guest.start(f"""sleep 1.3; bfsim burst mss0 skylib_ddn_rx_flits 0 0.5 900000000
        for n in 1 2 3 4; do sleep 0.1; echo $((n * 2250)) >{UPLINK}/rx_discards_phy; done""")
    follow(guest, "drops")


def test_the_guide_to_cliffs_is_true(boot):
    guest = boot("bf2")
    rates = "; ".join(f"bfsim rate {block.name} {event}_bank{bank} ${event}"
                      for block in guest.board.counting("l3cache")
                      for event in ("hits", "misses") for bank in (0, 1))
    cases = "".join(f"{depth}) bw={result} hits={hits * 1e5:.0f} misses={1e7 - hits * 1e5:.0f};;"
                    for depth, result, hits in NVME)
    guest.write("/tmp/bench", f"""#!/bin/sh
        case $2 in {cases} esac
        if [ "$3" ]; then {rates}; else sleep 0.5; echo "BW: $bw Gbit/s"; fi""")
    guest.sh("chmod +x /tmp/bench")
    follow(guest, "cliff")


def test_the_guide_to_fleets_is_true(boot):
    follow(boot(), "fleet")


def test_every_guide_is_run_and_quotes_its_example():
    assert set(GUIDES) == {"memory", "compare", "burst", "drops", "cliff", "fleet"}
    [quoted] = re.findall("```c\n([^`]*)", GUIDES["memory"])
    source = (cache.CHECKOUT / "tools/examples/flows.c").read_text()
    assert " ".join(quoted.split()) in " ".join(source.split())


@pytest.mark.slow
def test_a_guide_without_a_card(tmp_path):
    [emulate] = re.findall("^make .*", GUIDES["memory"], re.M)
    commands, excerpt = steps("memory")[-1]
    with subprocess.Popen(f"{emulate} INTO={tmp_path}", shell=True, cwd=cache.CHECKOUT,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        assert any("Leave with" in line for line in shell.stdout)
        typed = f"{CALM}\n{commands}exit\n".replace("sudo ", "")
        output = shell.communicate(typed, timeout=1800)[0]
    assert_shows(output, excerpt)
    assert [path.name for path in tmp_path.iterdir()] == ["slow.html"]


@pytest.mark.slow
def test_the_demo_ends_on_a_page_that_goes_from_a_burst_to_its_function():
    output = cache.run("make", "--no-print-directory", "demo", cwd=cache.CHECKOUT)
    page = Path(output.splitlines()[-1]).read_text()
    report = json.loads(re.search(r'id="report"[^>]*>(.*?)</script>', page, re.S)[1])
    assert report["bursts"][0]["code"]["functions"][0]["function"] == "rebuild_index"
