# SPDX-License-Identifier: GPL-2.0-only
# bfpmu, and the patch that gives perf the same metrics.

.PHONY: tools perf-patch perf-check top-picture

tools:
	$(MAKE) -C tools

perf-patch:
	mkdir -p dist
	tools/perf_patch.py > dist/perf-bluefield-metrics.patch

perf-check: all-deps
	/usr/bin/python3 -m pytest -m slow -s tests/bfpmu/test_perf.py

top-picture: test-deps
	PYTHONPATH=tests /usr/bin/python3 -m bfpmu.picture docs/top.png
