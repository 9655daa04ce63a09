# SPDX-License-Identifier: GPL-2.0-only
# The slow tests of installing, which test-slow also runs.

.PHONY: test-install test-debian

test-install: all-deps
	@$(PYTEST) --dist=loadfile -m '' tests/install --ignore=tests/install/test_debian.py

test-debian: all-deps
	@$(PYTEST) -m slow tests/install/test_debian.py
