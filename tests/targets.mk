# SPDX-License-Identifier: GPL-2.0-only
# The emulated board and the tests. docs/development/emulator.md explains the variables.

given = $(if $(filter-out undefined,$(origin $2)),--$1='$(subst ','\'',$($2))')
GUEST = $(call given,kernel,KERNEL) $(call given,perf,PERF)
EMULATE = tests/emulate $(call given,board,BOARD) $(GUEST) \
	  $(call given,cpus,CPUS) $(call given,memory,MEMORY) $(call given,icount,ICOUNT) \
	  $(call given,cmdline,CMDLINE) $(call given,load,LOAD) $(if $(PEER),--peer)
# A $ in a file's name is no variable, and names as common as these may be in the environment.
typed = $(if $(filter command,$(origin $2)),--$1='$(subst ','\'',$(value $2))')
TRANSFER = $(call typed,put,PUT) $(call typed,get,GET) $(call typed,into,INTO)
unexport PUT GET INTO
BUILD_EXAMPLE = aarch64-linux-gnu-gcc -O2 -pthread -Itools/include
DEMO_FILES = bfpmu.rec report.html
JOBS ?= auto
PARALLEL = --numprocesses=$(JOBS) --dist=loadfile
PYTEST = /usr/bin/python3 -m pytest $(PARALLEL)

.PHONY: board-deps test-deps all-deps example demo report-picture shell run lint prepare
.PHONY: check test test-debug test-all test-slow

board-deps:
	@tests/install-deps board

test-deps:
	@tests/install-deps

all-deps:
	@tests/install-deps all

# The programs of docs/guides/.
example: board-deps
	@mkdir -p dist
	@$(BUILD_EXAMPLE) -o dist/flows tools/examples/flows.c
	@$(BUILD_EXAMPLE) -o dist/flows-fixed -DFIXED tools/examples/flows.c
	@$(BUILD_EXAMPLE) -o dist/poller tools/examples/poller.c

# With one CPU, since the emulator runs them in turn, and a busy one would delay the recorder.
demo: CPUS ?= 1
demo: example
	@rm -f $(DEMO_FILES:%=dist/demo/%)
	@$(EMULATE) --script tests/demo.sh --put=dist/poller --get='$(DEMO_FILES)' --into=dist/demo
	@printf '\n# Open the report on ./poller in a browser:\n%s\n' "$$PWD/dist/demo/report.html"

report-picture: demo test-deps
	PYTHONPATH=tests /usr/bin/python3 -m bfpmu.browser dist/demo/report.html docs/report.png

shell: board-deps
	@$(EMULATE) $(TRANSFER) --shell

# The command is for the guest's shell to expand, not for make or the host's.
unexport CMD
run: export GUEST_COMMAND = $(value CMD)
run: board-deps
	@test -n "$$GUEST_COMMAND" || { echo "usage: make run CMD='command'" >&2; exit 2; }
	@$(EMULATE) $(TRANSFER) --follow --command="$$GUEST_COMMAND"

lint: test-deps
	@tests/lint

prepare: test-deps
	@PYTHONPATH=tests /usr/bin/python3 -m emulator.prepare $(GUEST)

check: test-deps
	@$(PYTEST) -m "not (slow or board or browser)" $(or $(TESTS),tests/bfpmu)

# Side by side, as each spends time waiting for downloads. Chosen tests prepare what they need.
test:
	@$(MAKE) --no-print-directory -j2 lint $(if $(TESTS),,prepare)
	@$(PYTEST) $(GUEST) $(TESTS)

test-debug: override KERNEL = debug
test-debug: prepare
	@$(PYTEST) $(GUEST) -m "checked and not slow" $(TESTS)

test-all: lint
	@tests/matrix $(PARALLEL) $(TESTS)

test-slow: all-deps
	@$(PYTEST) -m slow $(TESTS)
