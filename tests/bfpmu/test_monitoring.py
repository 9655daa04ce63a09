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

from .common import FAKE_RDMA, IDLE, RDMA, TOOLS, keep_measured_peak, samples

RULES = TOOLS / "monitoring/bfpmu-alerts.yml"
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
    keep_measured_peak(guest, 30e9)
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


def test_each_alert_fires_on_its_fault_alone(programs, tmp_path):
    """Half an hour of a healthy card, at a sample a minute, and then with each fault."""
    mtime = 'node_textfile_mtime_seconds{file="/var/lib/prometheus/node-exporter/bfpmu.prom"}'
    info = 'bfpmu_info{chip="bf3"}'
    incidents = 'bfpmu_incidents_total{block="mss_0",kind="interference"}'
    errors = 'bfpmu_rdma_errors_total{port="mlx5_0/1",error="vport_out_of_sequence"}'
    faults = 'bfpmu_rdma_faults_total{port="mlx5_0/1"}'
    rated, measured = (f'bfpmu_dram_{share}_ratio{{block="all"}}'
                       for share in ("utilization", "saturation"))
    known = {'bfpmu_dram_reached_bytes_per_second{source="doctor"}': "5e10x30"}
    events = 'bfpmu_events_total{block="mss_0",event="x"}'
    still, stale = 'bfpmu_block_still{block="mss_0"}', 'bfpmu_rdma_stale{port="mlx5_0/1"}'
    steady, rising, late, lost = "0x30", "0+9x30", "3x25 4x4", "1x15 stale"
    healthy = {
        "up{}": "1x30", info: "1x30", events: rising, still: steady, stale: steady,
        # The card's clock is a day ahead, and another program's file is old.
        "node_time_seconds{}": "86405+60x30", mtime: "86400+60x30",
        'node_textfile_mtime_seconds{file="apt.prom"}': steady,
        'bfpmu_block_missing{block="mss_0"}': steady,
        # Between turns; long ago; OFED restarting; connections closing.
        'bfpmu_counted_ratio{block="mss_0"}': steady,
        incidents: "0 3x29", errors: "0 3x29",
        'bfpmu_incidents_total{block="mlx5_0/1",kind="device_gone"}': late,
        **{f'bfpmu_rdma_errors_total{{port="mlx5_0/1",error="{name}"}}': rising for name in (
            "req_cqe_flush_error", "req_cqe_error", "vport_resp_cqe_error", "sq_num_wrfe",
            "vport_out_of_buffer")},
        faults: steady, rated: "0.5x30",
    }
    cases = [
        (None, {}),
        (None, {info: "1x27 stale 1 1", errors: "3x25 0x4", stale: "0x28 1 1"}),  # a restart
        (None, {info: lost, "up{}": "1x15 0x14"}),  # the card is down, which others report
        ("BfpmuExporterStalled", {mtime: "86400+60x20 87600x9"}),
        ("BfpmuExporterGone", {info: lost}),
        ("BfpmuNoDriver", {info: lost, 'bfpmu_info{chip=""}': "_x16 1x14"}),
        ("BfpmuIncident", {incidents: late}),
        ("BfpmuBlockLacking", {still: "0x15 1x14"}),
        ("BfpmuNotCounted", {events: lost}),
        ("BfpmuNotCounted", {'bfpmu_doubt{block="all",kind="not_counted"}': "_x16 1x14"}),
        ("BfpmuRdmaErrors", {errors: late, faults: late}),
        ("BfpmuRdmaErrors", {faults: late}),
        ("BfpmuDramNearPeak", {rated: "0.75x30"}),
        ("BfpmuDramNearPeak", known | {measured: "0.85x30"}),
        (None, known | {rated: "0.75x30", measured: "0.78x30"}),
        ("BfpmuRdmaStale", {stale: "0x15 1x14"}),
    ]
    assert {alert for alert, _ in cases} == {None, *re.findall("alert: (.*)", RULES.read_text())}
    (tmp_path / "tests").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
        "name": f"{alert}: {fault}", "interval": "1m",
        "input_series": [{"series": name.replace("{", '{instance="card",job="node",'),
                          "values": values} for name, values in (healthy | fault).items()],
        "promql_expr_test": [{
            "expr": 'count by (alertname, instance) (ALERTS{alertstate="firing"})',
            "eval_time": "30m",
            "exp_samples": [{"labels": f'{{alertname="{alert}",instance="card"}}', "value": 1}]
            if alert else []}],
    } for alert, fault in cases]}))
    subprocess.run([programs / "promtool", "check", "rules", "--lint-fatal", RULES], check=True)
    subprocess.run([programs / "promtool", "test", "rules", tmp_path / "tests"], check=True)


def test_the_dashboard_shows_what_the_service_writes(boot, programs, tmp_path):
    modules = ["bluefield_pmu", IDLE, "fake_rdma models=mlx5", RDMA, "fake_uplink"]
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
            "--collector.time", "--collector.textfile",
            f"--collector.textfile.directory={tmp_path / board}"))]}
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

        # The rules' own test makes its series up, so see that the real ones are called so.
        for name in set(re.findall(r"\bbfpmu_\w+", RULES.read_text())):
            assert len(query(server, f"group by (instance) ({name})")) >= 1
        age = re.search(r"node_time_seconds.*?(?= > 60)", RULES.read_text(), re.S)[0]
        assert query(server, age).keys() == {"bf2", "bf3"}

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
        traffic = sum(shown["DRAM bandwidth", way][board] for way in ("read", "write"))
        for line, peak in {
            "of the rated peak, by {{source}}":
                written['bfpmu_dram_peak_bytes_per_second{source="smbios"}'],
            "of the measured peak": 30e9,
        }.items():
            assert traffic / shown["DRAM traffic as a share of the peak", line][board] == \
                pytest.approx(peak)
