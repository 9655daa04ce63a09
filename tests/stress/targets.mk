# SPDX-License-Identifier: GPL-2.0-only
# docs/development/emulator.md explains both targets.

.PHONY: stress coverage

stress: board-deps
	@PYTHONPATH=tests /usr/bin/python3 -m stress $(call given,seed,SEED) $(call given,ops,OPS) \
		$(call given,board,BOARD) $(call given,kernel,KERNEL)

# The tests of the model and of the harness never load the driver.
COVERED = tests/e2e tests/stress --ignore-glob='*/test_model*' --ignore-glob='*/test_harness.py'

coverage: test-deps
	@PYTHONPATH=tests $(PYTEST) -p stress.coverage --kernel=debug \
		-m "not slow or shortage" $(or $(TESTS),$(COVERED))
