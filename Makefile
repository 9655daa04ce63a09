# SPDX-License-Identifier: GPL-2.0-only
# What the kernel builds is listed in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules clean kernel-headers

modules: kernel-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean: kernel-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) clean

kernel-headers:
	@test -f $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install them, or set KDIR." >&2; exit 1; }

include $(wildcard tests/targets.mk tests/*/targets.mk tools/targets.mk packaging/targets.mk)
