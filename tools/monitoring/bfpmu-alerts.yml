# SPDX-License-Identifier: GPL-2.0-only
# Alert rules for Prometheus. Name this file under rule_files in its configuration.

groups:
  - name: bfpmu
    rules:
      - alert: BfpmuExporterStalled
        # By the card's own clock, which may be far from the server's.
        expr: >
          node_time_seconds - on (instance, job) group_right ()
          node_textfile_mtime_seconds{file=~"(.*/)?bfpmu.prom"} > 60
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: bfpmu on {{ $labels.instance }} has stopped updating its file
          description: >-
            Its series stand still, and read as no traffic.
            See 'systemctl status bfpmu-prometheus'.

      - alert: BfpmuExporterGone
        # The service removes its file when it stops or cannot write.
        expr: >
          group by (instance, job) (last_over_time(bfpmu_info[1d]))
          unless on (instance, job) bfpmu_info
          and on (instance, job) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: bfpmu on {{ $labels.instance }} has no series any more
          description: >-
            The service has stopped, its disk is full or its directory is missing.
            See 'journalctl -u bfpmu-prometheus'.

      - alert: BfpmuNoDriver
        expr: bfpmu_info{chip=""}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: bfpmu on {{ $labels.instance }} finds no BlueField counters
          description: "'bfpmu doctor' tells why."

      - alert: BfpmuIncident
        # A port goes at each restart of OFED, which falsifies nothing.
        expr: increase(bfpmu_incidents_total{kind!="device_gone"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} in {{ $labels.block }} of {{ $labels.instance }}"
          description: The block's figures of the last 10 minutes may be wrong.

      - alert: BfpmuBlockLacking
        expr: bfpmu_block_missing + bfpmu_block_still > 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.block }} of {{ $labels.instance }} is missing or stands still"
          description: Sums over the blocks lack it. 'bfpmu stat' gives the reason.

      - alert: BfpmuNotCounted
        # A block may count the events that it shares with their holder, and lack the others.
        expr: >
          (bfpmu_counted_ratio == 0 unless on (instance, job, block) bfpmu_events_total)
          or on (instance, job) max by (instance, job, block) (bfpmu_doubt{kind="not_counted"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.block }} of {{ $labels.instance }} has no counter for bfpmu"
          description: >-
            Scripts or pinned perf events hold them. 'journalctl -u bfpmu-prometheus'
            tells how to free them.

      - alert: BfpmuDramNearPeak
        # No real load gets near the rated peak, so it serves only where none has been measured.
        expr: >
          avg_over_time(bfpmu_dram_saturation_ratio[5m]) > 0.8
          or (avg_over_time(bfpmu_dram_utilization_ratio[5m]) > 0.7
          unless on (instance, job) bfpmu_dram_reached_bytes_per_second)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: DRAM traffic on {{ $labels.instance }} is near the card's peak
          description: Programs there wait for memory. 'bfpmu top' shows the traffic.

      - alert: BfpmuRdmaErrors
        # A closing connection flushes its requests, and cqe_error includes those. The second line
        # has the failed completions that are no flushes and have no counter of their own.
        expr: >
          increase(bfpmu_rdma_errors_total{error!~".*cqe_(flush_)?error|.*_wrfe|vport_out_of_buffer"}[10m]) > 0
          or on (instance, job, port) increase(bfpmu_rdma_faults_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.error "A failed completion" }} on {{ $labels.port }} of
            {{ $labels.instance }}
          description: The port has counted this error in the last 10 minutes.

      - alert: BfpmuRdmaStale
        expr: bfpmu_rdma_stale == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The firmware does not answer for {{ $labels.port }} of {{ $labels.instance }}
          description: Errors on this port go unseen until it does.
