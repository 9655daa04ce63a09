# SPDX-License-Identifier: GPL-2.0-only
"""From the systemd unit's command to the dashboard's queries, through Debian's Prometheus."""

import contextlib
import json
import re
import socket
import subprocess
import time
import urllib.parse
import urllib.request

import pytest

from emulator import debian

from .common import FAKE_RDMA, IDLE, RDMA, TOOLS, samples

PATIENCE = 180  # seconds
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def programs():
    return debian.tree("bookworm", ["prometheus", "prometheus-node-exporter"], debian.host_arch(),
                       closure=False) / "usr/bin"


def run_service(guest):
    """The file at two moments, written as the unit has it."""
    unit = (TOOLS / "monitoring/bfpmu-prometheus.service").read_text()
    settings = "\n".join(f"export {line}" for line in re.findall("^Environment=(.*)", unit, re.M))
    start, clean_up = (re.search(f"^{key}=(.*)", unit, re.M)[1]
                       for key in ("ExecStart", "ExecStopPost"))
    first, second, left = guest.sh(f"""{settings}
        folder=$(dirname $BFPMU_FILE); mkdir -p $folder
        {start} &
        sleep 6; cat $BFPMU_FILE; echo ---
        echo 5 > {FAKE_RDMA}/mlx5/1/out_of_buffer
        sleep 5; cat $BFPMU_FILE; echo ---
        kill $!; wait $!; {clean_up}; ls -A $folder""").split("---\n")
    assert not left
    return first, second


def test_counters_are_the_true_bytes(boot):
    guest = boot()
    guest.model.pause()
    before = guest.model.truth("mss1", 6)
    found = samples(guest.sh("bfpmu stat -I 7000 --format prometheus -o /tmp/x.prom bfsim run 30\n"
                             "cat /tmp/x.prom"))
    flits = guest.model.truth("mss1", 6) - before
    assert found['bfpmu_events_total{block="mss_1",event="skylib_ddn_rx_flits"}'] == flits
    assert found['bfpmu_dram_write_bytes_total{block="mss_1"}'] == pytest.approx(64 * flits, abs=1)


def test_the_file_is_replaced_whole_and_never_rewritten(boot):
    guest = boot()
    held, again, latest, mode = guest.sh("""
        bfpmu stat -I 1000 -M dram_bw --format prometheus -o /tmp/x.prom &
        sleep 1.5; ln /tmp/x.prom /tmp/held; md5sum < /tmp/held
        sleep 1; md5sum < /tmp/held; md5sum < /tmp/x.prom; stat -c %a /tmp/x.prom
        kill $!; wait $!""").splitlines()
    assert held == again != latest and mode == "644"
    assert guest.ls("/tmp") == ["held", "x.prom"]
    done = guest.run("mkfifo /tmp/pipe; bfpmu stat --format prometheus -o /tmp/pipe")
    assert done.status == 2 and "not a regular file" in done.stderr


def test_own_metrics_get_names_and_base_units(boot, programs):
    guest = boot()
    rate = {"MetricName": "My.bw", "MetricExpr": "64 * mss_0@event\\=1@ / duration_time",
            "ScaleUnit": f"{2**-20}MiB/s", "BriefDescription": 'a\\n "b"\nc 1'}
    command = "bfpmu stat --metrics /tmp/m.json --format prometheus"
    guest.write("/tmp/m.json", json.dumps([rate, {"MetricName": "load_rate", "MetricExpr": "0.5",
                                                  "ScaleUnit": "100%"}]))
    text = guest.sh(command)
    subprocess.run([programs / "promtool", "check", "metrics"], input=text, text=True, check=True)
    found = samples(text)
    assert found['bfpmu_my_bytes_total{block="mss_0"}'] == pytest.approx(
        64 * guest.model.rate("mss0", 1), rel=1e-3)
    assert found['bfpmu_load_ratio{block="all"}'] == 0.5

    guest.write("/tmp/m.json", json.dumps([{**rate, "MetricName": "dram_read"}]))
    assert "bfpmu_dram_read_bytes_total, is taken by dram_read_bw" in guest.run(command).stderr


@contextlib.contextmanager
def serving(*argv):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with subprocess.Popen([*argv, f"--web.listen-address={address}"]) as server:
        try:
            yield address
        finally:
            server.kill()


def query(address, expression, **more):
    """The values by instance, as soon as there are any."""
    url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression, **more})
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            with DIRECT.open(url, timeout=PATIENCE) as reply:
                if found := json.load(reply)["data"]["result"]:
                    return {row["metric"].get("instance"): float(row["value"][1]) for row in found}
        except OSError as error:
            assert getattr(error, "code", 503) == 503, expression
        time.sleep(0.3)
    pytest.fail(f"no result for {expression}")


def test_the_dashboard_shows_what_the_service_writes(boot, programs, tmp_path):
    modules = ["bluefield_pmu", IDLE, "fake_rdma models=mlx5", RDMA]
    files = {board: run_service(boot(board, load=modules)) for board in ("bf2", "bf3")}
    for _, text in files.values():
        subprocess.run([programs / "promtool", "check", "metrics"], input=text, text=True,
                       check=True)

    def publish(moment):
        for board, texts in files.items():
            (tmp_path / board).mkdir(exist_ok=True)
            (tmp_path / "next").write_text(texts[moment])
            (tmp_path / "next").rename(tmp_path / board / "bfpmu.prom")

    publish(0)
    with contextlib.ExitStack() as stack:
        targets = [{"labels": {"instance": board}, "targets": [stack.enter_context(serving(
            programs / "prometheus-node-exporter", "--collector.disable-defaults",
            "--collector.textfile", f"--collector.textfile.directory={tmp_path / board}"))]}
            for board in files]
        (tmp_path / "config").write_text(json.dumps({"scrape_configs": [
            {"job_name": "node", "scrape_interval": "2s", "static_configs": targets}]}))
        server = stack.enter_context(serving(
            programs / "prometheus", f"--config.file={tmp_path}/config",
            f"--storage.tsdb.path={tmp_path}/data"))
        query(server, "count(bfpmu_info) == 2")
        publish(1)
        query(server, "sum(bfpmu_rdma_errors_total) == 10")
        assert query(server, "node_textfile_scrape_error") == {"bf2": 0, "bf3": 0}

        dashboard = json.loads((TOOLS / "monitoring/grafana-dashboard.json").read_text())
        now = time.time()
        shown = {(panel["title"], target["legendFormat"].split(" ", 1)[1]): query(
            server, target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1h"),
            time=now)
            for panel in dashboard["panels"] for target in panel["targets"]}

    # Ratios, as the host's clock is not the board's.
    for board, (_, text) in files.items():
        written = samples(text)
        read, write = (sum(value for name, value in written.items() if f"dram_{way}" in name)
                       for way in ("read", "write"))
        assert shown["DRAM bandwidth", "read"][board] / shown["DRAM bandwidth", "write"][board] == \
            pytest.approx(read / write, rel=1e-3)
        assert shown["Last-level cache hit rate", "hits"][board] == pytest.approx(
            written['bfpmu_llc_hit_ratio{block="all"}'], rel=1e-3)
