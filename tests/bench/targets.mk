# SPDX-License-Identifier: GPL-2.0-only

.PHONY: bench

bench: board-deps
	@PYTHONPATH=tests /usr/bin/python3 tests/bench/compare.py
