# SPDX-License-Identifier: GPL-2.0-only
"""Reading recordings on the host: whole, cut off, damaged and foreign ones, and new metrics."""

import gzip
import json
import random
from pathlib import Path

import pytest

from .synthetic import SIGNATURE, Take, chunk, chunks, numbers

VERSION_1 = Path(__file__).parent / "recording-v1.rec"


@pytest.fixture
def take():
    take = Take()
    take.play(0.1, take.traffic(read=8e9, write=2e9))
    return take


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(data, *options):
        (tmp_path / "x.rec").write_bytes(data)
        return bfpmu("report", "--format=json", *options, "x.rec", cwd=tmp_path)
    return run


def whole(take):
    return take.head() + b"".join(take.chunks) + chunk("DONE", numbers(0)) + chunk("TAIL")


def figures(done):
    assert done.returncode == 0, done.stderr
    return {row["name"]: row["value"] for row in json.loads(done.stdout)["metrics"]}


def test_a_recording_of_version_1_always_opens(bfpmu):
    """The file is from bfpmu record on an emulated BlueField-2. Never write it anew."""
    done = bfpmu("report", "--format=json", VERSION_1)
    report = json.loads(done.stdout)
    assert (done.stderr, report["chip"], len(report["runs"])) == ("", "bf2", 2)
    rows = {row["name"]: row for row in report["metrics"]}
    assert rows["dram_read_bw"]["value"] == pytest.approx(2.4930855092, rel=1e-9)
    assert rows["bf_pmc_tile/memory_reads/"]["value"] == 10612221.5
    assert rows["dram_read_bw"]["counted"] < 60 and rows["llc_read_bw"]["missing"] == ["tile_3"]
    assert [(region["name"], region["parent"], region["calls"]) for region in report["regions"]] \
        == [("outer", None, 2), ("größe", "outer", 2)]
    assert [(found["block"], found["kind"]) for found in report["incidents"]] \
        == [("tile_0", "interference")]
    for style in "text", "csv", "html", "trace":
        assert "größe" in bfpmu("report", "--format", style, VERSION_1).stdout


def test_a_file_that_is_cut_anywhere_opens_up_to_its_last_whole_interval(take, report):
    three = take.head() + b"".join(take.chunks[:3])
    fourth, chance = take.chunks[3], random.Random(1)
    tails = [b"", fourth[:3], fourth[:8], fourth[:40], fourth[:-1],
             # A power cut may leave the file's length without its data.
             bytes(8192), fourth[:50] + bytes(8192), fourth[:50] + chance.randbytes(8192)]
    for tail in tails:
        done = report(three + tail)
        found = json.loads(done.stdout)
        assert (found["cut_off"], found["intervals"], found["seconds"]) == (True, 3, 0.03)
        assert figures(done)["dram_read_bw"] == pytest.approx(8)
        assert "cut off" in done.stderr and "3 whole intervals" in found["notes"][0]
    assert "was cut off" in report(three, "--format=text").stdout
    done = report(whole(take))
    assert (json.loads(done.stdout)["cut_off"], done.stderr) == (False, "")


def test_a_file_without_a_whole_interval_is_refused(take, report):
    for data, cause in [(b"", "is empty"), (SIGNATURE[:4], "cut off within its header"),
                        (take.head()[:-1], "cut off within its header"),
                        (take.head() + take.chunks[0][:-1], "before its first interval ended")]:
        done = report(data)
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_damage_is_never_taken_for_an_end(take, report):
    """Not even a length that now points beyond the end of the file."""
    sound = len(take.head()) + len(take.chunks[0])
    for offset in 1, 3, 5, 30, len(take.chunks[1]) - 1:
        data = bytearray(take.head() + b"".join(take.chunks))
        data[sound + offset] ^= 0x10
        done = report(bytes(data))
        assert (done.returncode, done.stdout) == (2, "")
        assert f"damaged: the chunk at byte {sound} " in done.stderr
    assert f"'head -c {sound}'" in done.stderr and figures(report(bytes(data[:sound])))


def test_a_foreign_file_is_refused(take, report, bfpmu, tmp_path):
    data = whole(take)
    for foreign, cause in [
        *((other, "lacks the signature") for other in (
            b"PERFILE2" + bytes(100), gzip.compress(data), data.replace(b"\r\n", b"\n"),
            data.replace(b"\n", b"\r\n"), data.decode(errors="replace").encode(),
            b'{"format": "bfpmu-report"}', b"hello")),
        (data + data, "is damaged"), (data + take.chunks[0], "comes after the end"),
    ]:
        done = report(foreign)
        assert done.returncode == 2 and cause in done.stderr
    assert "is a directory" in bfpmu("report", tmp_path).stderr
    assert "not a regular file" in bfpmu("report", "/dev/null").stderr
    assert "cannot read bfpmu.rec" in bfpmu("report", cwd=tmp_path).stderr


def test_what_a_later_release_may_add(take, report):
    take.header |= {"novelty": [1], "incidents": [*take.header["incidents"], "gremlins"]}
    take.chunks[1:1] = [chunk("newS", b"may be passed over"), chunk("INCI", numbers(0, 6, 1))]
    done = report(whole(take))
    assert figures(done)["dram_read_bw"] == pytest.approx(8) and "gremlins" in done.stderr
    take.chunks[1] = chunk("NEWS")
    assert "chunk NEWS that this bfpmu does not know" in report(whole(take)).stderr
    take.header |= {"version": 2, "tool": "9.0.0", "groups": None}
    assert "of format 2, from bfpmu 9.0.0" in report(whole(take)).stderr


def test_content_that_is_wrong_under_a_right_checksum(take, report):
    good = take.chunks[0][8:-4]
    for bad in [chunk("INTV", good[:-1]), chunk("INTV", good + b"\0"), chunk("INTV", bytes(200)),
                chunk("INCI", numbers(999, 0, 1)), chunk("MARK", numbers(0, 9)),
                chunk("REGN", numbers(0, 5, 1, 1, 0, 0)), chunk("NAME", numbers(1000)),
                chunk("PACE", numbers(0))]:
        done = report(take.head() + take.chunks[0] + bad + chunk("TAIL"))
        assert done.returncode == 2 and f"damaged: the chunk {bad[4:8].decode()}" in done.stderr
    take.header["groups"] = [{"pmu": "bf_pmc_mss_0", "closed": False, "counters": [{}]}]
    assert "header has no valid 'name'" in report(whole(take)).stderr


def mutate(value, chance):
    if isinstance(value, (dict, list)) and value and chance.random() < 0.85:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutate(value[key], chance)
        return value
    return chance.choice([None, 0, -1, 2**63 - 1, 1.5, "", "bf_pmc_llt_0", "x" * 300, [], {}, True])


@pytest.mark.parametrize("rounds", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_no_content_crashes_it(report, rounds):
    chance = random.Random(rounds)
    for _ in range(rounds):
        parts = list(chunks(VERSION_1.read_bytes()))
        index = 0 if chance.random() < 0.4 else chance.randrange(len(parts))
        kind, data = parts[index]
        if kind == "HEAD":
            data = json.dumps(mutate(json.loads(data), chance)).encode()
        else:
            at = chance.randrange(len(data) + 1)
            number = numbers(chance.choice([0, 1, 2**31, 2**61, 2**64 - 1]))
            data = data[:at] + number + data[at + 1:]
        parts[index] = kind, data
        if chance.random() < 0.3:
            parts.insert(chance.randrange(1, len(parts)), parts.pop(chance.randrange(len(parts))))
        style = chance.choice(["text", "csv", "json", "html", "trace"])
        done = report(SIGNATURE + b"".join(chunk(*part) for part in parts), f"--format={style}")
        assert done.returncode in (0, 2), done.stderr


def metrics_file(folder, **formulas):
    (folder / "my.json").write_text(json.dumps([{"MetricName": name, "MetricExpr": formula}
                                                for name, formula in formulas.items()]))
    return "--metrics=my.json"


def test_new_metrics_apply_to_an_old_recording(take, report, tmp_path):
    option = metrics_file(tmp_path, share="dram_write_bw / dram_bw", flits="mss@event\\=1@",
                          mesh="hnf0_mem_reads")
    done = report(whole(take), option)
    found = figures(done)
    assert [found[name] for name in ("dram_read_bw", "share", "flits")] \
        == pytest.approx([8, 0.2, 8e9 / 64 * 0.1])
    assert "leaving out mesh: bf_pmc_llt_0/hnf0_mem_reads/ was not recorded" in done.stderr
    assert figures(report(whole(take), "-M", "dram_bw", "-e", "mss_1/skylib_ddn_rx_flits/")) \
        == pytest.approx({"dram_bw": 10, "bf_pmc_mss/skylib_ddn_rx_flits/": 1562500})
    done = report(whole(take), "-M", "dram_bw,hnf_read_bw")
    assert done.returncode == 2 and "hnf_read_bw needs bf_pmc_llt_0/hnf0_mem_reads/" in done.stderr


def test_a_sum_is_not_made_of_the_few_blocks_that_were_recorded(report):
    take = Take()
    take.groups = [group for group in take.groups if group.block != "mss_1"]
    take.play(0.1, take.traffic(read=8e9))
    assert "bf_pmc_mss_1/skylib_ddn_tx_flits/, which was not recorded" \
        in report(whole(take), "-M", "dram_read_bw").stderr


def test_the_recorded_formulas_hold_until_the_user_replaces_them(take, report, tmp_path):
    take.header["catalogue"]["builtin"][0]["MetricExpr"] = \
        "32 * skylib_ddn_tx_flits / duration_time"
    take.header["catalogue"]["own"] = [{"MetricName": "mine", "MetricExpr": "1 + 0 * dram_bw"}]
    take.header["metrics"].append("mine")
    found = figures(report(whole(take)))
    assert (found["dram_read_bw"], found["mine"]) == pytest.approx((4, 1))
    option = metrics_file(tmp_path, mine="2 + 0 * dram_bw")
    assert figures(report(whole(take), option))["mine"] == 2


def test_the_peak_of_dram_can_be_given_later(report):
    take = Take(peak=0)
    take.play(0.1, take.traffic(read=8e9, write=2e9))
    assert "dram_utilization" not in figures(report(whole(take)))
    assert figures(report(whole(take), "--dram-peak=40"))["dram_utilization"] == pytest.approx(25)


def test_a_report_writes_over_no_recording_nor_over_anything_if_it_fails(take, report, tmp_path):
    kept = whole(take)
    (tmp_path / "base.rec").write_bytes(kept)
    assert "base.rec is a recording" in report(whole(take), "-o", "base.rec").stderr
    assert (tmp_path / "base.rec").read_bytes() == kept
    (tmp_path / "old.json").write_text("kept")
    for style in "json", "trace":
        assert report(b"hello", f"--format={style}", "-o", "old.json").returncode == 2
    assert (tmp_path / "old.json").read_text() == "kept"
    done = report(whole(take), "-o", "/dev/full")
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize("options", [["--format=trace"], ["--format=csv", "--timeline"]])
def test_damage_that_shows_late_leaves_the_old_report(take, report, tmp_path, options):
    old = tmp_path / "old"
    old.write_text("kept")
    old.chmod(0o660)
    (tmp_path / "link").symlink_to("old")
    good = whole(take)
    take.chunks.insert(5, chunk("INCI", numbers(999, 0, 1)))
    for name in "old", "link", "new":
        assert "damaged" in report(whole(take), *options, "-o", name).stderr
        assert old.read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "old", "x.rec"]
    assert report(good, *options, "-o", "link").returncode == 0
    assert (old.read_text(), old.stat().st_mode & 0o777) == (report(good, *options).stdout, 0o660)


def test_a_report_goes_to_dev_stdout_be_it_a_pipe_or_a_file(take, bfpmu, tmp_path):
    path = take.save(tmp_path / "x.rec")
    text = bfpmu("report", path).stdout
    assert "dram_read_bw" in text and bfpmu("report", "-o", "/dev/stdout", path).stdout == text
    with open(tmp_path / "out", "w") as file:
        bfpmu("report", "-o", "/dev/stdout", path, stdout=file)
    assert (tmp_path / "out").read_text() == text
