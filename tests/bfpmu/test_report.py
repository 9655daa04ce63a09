# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu doctor --report, and the board that the emulator makes of its file."""

import gzip
import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from emulator import acpi, blob, cache, report
from emulator.boards import BF1, BF2, BF3, BOARDS, CRSPACE, PROGRAMMABLE, Block, crspace
from emulator.session import DRIVER, NOBODY

# Written by the first release with reports. Never write it anew: all later ones must open it.
VERSION_1 = Path(__file__).parent / "report-v1.json"
HOSTILE = 'x"), Foo\x1b[2J\n/*\\'


def write_report(guest, options="", **more):
    done = guest.run(f"rm -f /tmp/r.json; bfpmu doctor --report /tmp/r.json {options}", **more)
    assert "The report is in /tmp/r.json" in done.stdout, done.stdout + done.stderr
    return guest.read("/tmp/r.json")


def timeless(text):
    """A report without what depends on time, and apart from it the figures that are measured."""
    found = json.loads(text)
    measured = {block["name"]: block.pop("clock_hz") for block in found["acpi"]["blocks"]
                if "clock_hz" in block}
    for name in ("access_ns", "select_spike"):
        answers = found["questions"][name].get("answers", {})
        measured |= {(name, block): answers[block] for block in answers if name != "access_ns"}
        answers.update(dict.fromkeys(answers))
    for check in found["checks"]:
        check["text"] = re.sub(r"-?[\d.]+", "N", check["text"])
    # Surveys run side by side, and ACPI numbers the device anew when the board changes.
    found["log"].sort()
    return found, measured


def odd_bf3():
    blocks = (*crspace("llt", 2, 8), *crspace("llt_miss", 2, 32), *crspace("mss", 2),
              BF3.block("clock_measure"), *crspace("gga", 2), *crspace("prnf", 3),
              Block("msn_rx", 4, 0x40, PROGRAMMABLE), Block("future0", 16, 2**64 - 1, 7),
              Block(HOSTILE, 16, 0x6c, CRSPACE), Block("gga" + "x" * 40, 2, 24, CRSPACE,
                                                       forbidden=True))
    board = replace(BF3, name="odd-bf3", blocks=blocks, llt_enable=1, skip=("gga1",),
                    monitors=(("pll_n1", 1_300_000_000), ("pll_g1", 0)))
    for name in ("mss0", "mss1"):
        board = board.with_block(name, clock_hz=1_300_000_000)
    board = board.with_block("prnf0", closed=True).with_block("gga1", fatal=True)
    return board.with_properties(
        gga0=(board.base(board.block("gga0")), 0x20, 16, CRSPACE), prnf1=(0, 0x6c, 16, CRSPACE),
        prnf2=None, block_name=(*(block.name for block in blocks), "mss0"), block_num=99,
    ).with_switches(chain_odd_low=True, chain_bit_2n=True, latched=True, latch_sticks=True,
                    reserved_bits=True, value_write_zeroes=True, select_spike=10**8)


ODD_BF2 = (replace(BF2, name="odd-bf2", write_unit=64).with_block("tile1", closed=True)
           .with_block("tile2", still=True).with_block("pcie0", closed=True)
           .with_block("pcie1", refused=-4).with_block("l3cachehalf0", clock_hz=750_000_000)
           .with_switches(strict=True, perfmon_lags=False, l3_high_junk=True, latched=True))
SLOW = [
    BF1.with_switches(perfmon_32bit=True, perfmon_lags=True, perfmon_stop_zeroes=True,
                      perfmon_start_count=2**32 - 5, enable_zeroes=True),
    BOARDS["bf3-fused"].with_switches(strict=True, chain_absent=True),
    BOARDS["bf3-old"].with_switches(chain_absent=True, enable_zeroes=True),
    BOARDS["bf3-mmio"],
]


@pytest.mark.parametrize("board, options", [
    (odd_bf3(), "--all-blocks"), (ODD_BF2, ""),
    *(pytest.param(board, "", marks=pytest.mark.slow) for board in SLOW)], ids=str)
def test_a_report_boots_a_board_that_gives_the_same_report(boot, tmp_path, board, options):
    guest = boot(board, used=False)
    guest.model.follow_memory(board.generation < 3)
    first = write_report(guest, options)
    (tmp_path / "card.json").write_text(first)
    twin = report.read(str(tmp_path / "card.json"))
    assert replace(twin.switches, select_spike=0) == replace(board.switches, select_spike=0)
    assert twin.switches.select_spike == pytest.approx(board.switches.select_spike, rel=0.01)
    assert (twin.write_unit, twin.skip) == (board.write_unit, board.skip)

    guest.recycle()
    guest.become(twin)
    guest.forget()
    guest.load()
    guest.model.follow_memory(board.generation < 3)
    (before, measured), (after, again) = timeless(first), timeless(write_report(guest, options))
    assert after == before
    assert again == pytest.approx(measured, rel=0.001)
    assert before["complete"] and before["questions"]["access_ns"]["answers"]
    for question in before["questions"].values():
        assert len(question.keys() & {"answers", "see", "not_asked"}) == 1


def test_a_report_says_why_the_driver_is_not_bound_and_names_no_host(boot, tmp_path):
    guest = boot(switches={"wrong_uid": 1}, load=None)
    guest.load()
    host = guest.kernel.release.split("-")[-1]
    guest.write("/tmp/secrets.sh", f"""
        hostname {host}.example.org
        device=$(basename /sys/bus/platform/devices/MLNXBFD*)
        echo "<3>{DRIVER} $device: SECRET at 192.0.2.1" >/dev/kmsg
        mkdir -p /tmp/dmi/dmi/id; cd /tmp/dmi/dmi/id
        echo SECRET | tee product_serial product_uuid board_serial; echo Card >product_name
        mount --bind /tmp/dmi /sys/class
        bfpmu doctor --report /tmp/r.json""")
    assert guest.run("unshare -mu sh -e /tmp/secrets.sh").status == 1
    text = guest.read("/tmp/r.json")
    found = json.loads(text)
    assert found["card"] == {"product": "Card"} and found["acpi"] == {"hid": "MLNXBFD2"}
    assert found["kernel"]["release"] == guest.kernel.release.replace(host, "HOST")
    assert "the secure firmware is not BlueField's" in "".join(found["log"])
    for secret in ("SECRET", host, "example.org", guest.sh("uname -v").strip(), "@"):
        assert secret not in text
    assert all("not_asked" in question for question in found["questions"].values())
    (tmp_path / "r").write_text(text)
    with pytest.raises(cache.Error, match="driver was not bound: bluefield_pmu is loaded but"):
        report.read(str(tmp_path / "r"))


def test_a_run_that_is_cut_short_leaves_the_table_and_no_address(boot, tmp_path, capsys):
    guest = boot("bf2")
    guest.run("timeout -s KILL 2 bfpmu doctor --report /tmp/r.json")
    text = guest.read("/tmp/r.json")
    for base in map(guest.board.base, guest.board.blocks):
        assert str(base) not in text and f"{base:x}" not in text
    (tmp_path / "r").write_text(text)
    assert len(report.read(str(tmp_path / "r")).blocks) == len(guest.board.blocks)
    assert "doctor did not finish it" in capsys.readouterr().err

    done = guest.run("mkdir /tmp/full; unshare -m sh -c 'mount -t tmpfs -o size=4k none /tmp/full; "
                     "bfpmu doctor --report /tmp/full/r; ls /tmp/full'")
    assert done.stdout == "" and "No space left on device" in done.stderr


@pytest.mark.slow
def test_a_question_that_cannot_be_put_says_why(boot):
    guest = boot("bf2")
    guest.perf.open("bf_pmc_tile_0/memory_reads/")
    questions = json.loads(write_report(guest))["questions"]
    assert "another program" in questions["perfmon_lags"]["not_asked"]
    assert "no block that was checked" in questions["chain_absent"]["not_asked"]
    guest.sh("rm /tmp/r.json; chmod 1777 /tmp; sysctl kernel.perf_event_paranoid=0")
    questions = json.loads(write_report(guest, uid=NOBODY))["questions"]
    assert "only root" in questions["perfmon_lags"]["not_asked"]


@pytest.mark.parametrize("name, complaint", [
    ("old", "old exists"), ("link", "link exists"), (".", ". exists"), ("", "needs the name"),
    ("--all-blocks", "needs the name"), ("none/r", "none/r: its directory does not exist")])
def test_a_bad_path_is_refused_first_and_nothing_is_lost(bfpmu, tmp_path, name, complaint):
    (tmp_path / "old").write_text("precious")
    (tmp_path / "link").symlink_to("nowhere")
    done = bfpmu("doctor", "--report", name, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "old"]
    assert (tmp_path / "old").read_text() == "precious"


def read(tmp_path, data):
    path = tmp_path / VERSION_1.name
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return report.read(str(path))


def edited(*path_and_value):
    *path, key, value = path_and_value
    root = node = json.loads(VERSION_1.read_text())
    for step in path:
        node = node[step]
    node[key] = value
    return json.dumps(root)


def test_version_1_still_opens():
    board, card = report.read(str(VERSION_1)), odd_bf3()
    assert (board.generation, board.smc_table, board.skip) == (3, 0, ("gga1",))
    assert [block.pmu for block in board.counting()] == [
        f"bf_pmc_{name}" for name in "llt_0 lltmiss_0 mss_0 mss_1 gga_0 msn_0".split()]
    assert replace(board.switches, select_spike=10**8) == card.switches
    assert board.block("mss0").clock_hz == pytest.approx(1.3e9, rel=1e-5)
    assert board.properties()["gga0"][1:] == (0x20, 16, CRSPACE)
    assert board.block("prnf0").closed and dict(board.monitors)["pll_g1"] == 0


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16"),
    lambda text: json.dumps(json.loads(text), sort_keys=True),
    lambda text: edited("a_later_key", [1])], ids=["notepad", "powershell", "sorted", "new key"])
def test_a_file_that_was_saved_again_gives_the_same_board(tmp_path, save):
    board, usual = read(tmp_path, save(VERSION_1.read_text())), report.read(str(VERSION_1))
    assert (blob.describe(board), board.properties()) == (blob.describe(usual), usual.properties())


DAMAGE = {
    "it is empty": lambda text: "",
    "it is cut short": lambda text: text[:len(text) // 2],
    "pasted into a mail": lambda text: text.replace("a chained pair", "a chained\npair"),
    "begins with '> {": lambda text: re.sub("(?m)^", "> ", text),
    "begins with 'bfpmu  ": lambda text: "bfpmu     1.0.0\nkernel",
    "unpack it": lambda text: gzip.compress(text.encode()),
    "Extra data": lambda text: text + text,
    "larger than 1 MiB": lambda text: text + " " * 2**20,
    "nested too deep": lambda text: "[" * 100_000,
    "not a report": lambda text: '[{"MetricName": "x"}]',
    "'version' is there twice": lambda text: text.replace("{", '{"version": 1,', 1),
    "version 2, and this checkout reads up to 1": lambda text: edited("version", 2),
    "acpi.hid is 'MLNXBFD3'": lambda text: edited("acpi", "hid", "MLNXBFD3"),
    "acpi.blocks is missing": lambda text: edited("acpi", "blocks", None),
    "129 blocks": lambda text: edited("acpi", "blocks", [{}] * 129),
    "blocks[0].size is -1": lambda text: edited("acpi", "blocks", 0, "size", -1),
    "blocks[0].counters is True": lambda text: edited("acpi", "blocks", 0, "counters", True),
    "blocks[0].counters is 7": lambda text: edited("acpi", "blocks", 0, "counters", 7),
    "must be a plain name": lambda text: edited("acpi", "blocks", 0, "name", "llt0\\nswitch"),
    "name is '\\x1b[2J'": lambda text: edited("acpi", "blocks", 1, "name", "\x1b[2J"),
    "must be fused-off": lambda text: edited("acpi", "properties", "llt_enable", 0),
    "answers.\\x1b is 2": lambda text: edited("questions", "latched", "answers", {"\x1b": 2}),
    "must be 32 or 64": lambda text: edited("dram_write_unit", 48),
}


@pytest.mark.parametrize("complaint", DAMAGE)
def test_a_damaged_file_gets_an_error_that_names_the_cause(tmp_path, complaint):
    with pytest.raises(cache.Error, match=re.escape(complaint)) as error:
        read(tmp_path, DAMAGE[complaint](VERSION_1.read_text()))
    assert VERSION_1.name in str(error.value) and str(error.value).isprintable()


def test_text_from_a_file_stays_text(tmp_path):
    board = read(tmp_path, edited("driver", "skip", "gga1,x\\ninstall y; reboot,a b"))
    assert blob.modprobe_options(board) == f"options {DRIVER} skip=gga1\n"
    assert HOSTILE.encode() + b"\0" in acpi.device_table(board)
    assert b"\x1b[2J" not in blob.describe(board) and "Foo" not in blob.names(board)


@pytest.mark.parametrize("target", ["run", "stress"])
def test_make_passes_a_file_on(tmp_path, target):
    path = tmp_path / "Ann's card (1).json"
    path.write_text(edited("version", 2))
    done = subprocess.run(["make", "-C", cache.CHECKOUT, "-o", "board-deps", target, "CMD=true",
                           f"BOARD={path}"], capture_output=True, text=True, timeout=120)
    assert done.returncode and f"{path}: it is a report of version 2" in done.stdout + done.stderr
