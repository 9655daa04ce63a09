# SPDX-License-Identifier: GPL-2.0-only
# What the kernel builds is listed in Kbuild. docs/reference/install.md explains the variables.

KDIR ?= /lib/modules/$(shell uname -r)/build
RELEASE = $(shell cut -sd'"' -f2 $(KDIR)/include/generated/utsrelease.h)
OFED_DIR ?= $(firstword $(wildcard $(addprefix /usr/src/ofa_kernel/,aarch64/$(RELEASE) $(RELEASE))))

# All that building the modules takes.
LAYERS = chip compat extras hw legacy owner perf pool
DRIVER_FILES = Kbuild compat/features bluefield_pmu.c bluefield_pmu_hw.c bluefield_pmu.h \
	       $(wildcard $(LAYERS:=/*.[ch]))

.PHONY: modules clean kernel-headers

modules: kernel-headers
	+@packaging/build-modules '$(KDIR)' '$(OFED_DIR)' $(DRIVER_FILES)

clean: kernel-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean
	$(MAKE) -C tools clean

kernel-headers:
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }
	@grep -qsx CONFIG_ARM64=y $(KDIR)/.config || { \
		echo "$(KDIR) is not configured for arm64: build on the BlueField's own cores," \
		     "or set KDIR, ARCH and CROSS_COMPILE." >&2; exit 1; }

include $(wildcard tests/targets.mk tests/*/targets.mk tools/targets.mk packaging/targets.mk)
