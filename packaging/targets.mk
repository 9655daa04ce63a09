# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging. docs/reference/install.md explains the targets and their variables.

PREFIX ?= /usr/local
# Not under PREFIX: these are the places where every release of kmod looks.
MODULE_ROOT = $(DESTDIR)/lib/modules
MODULE_DIR = extra/bluefield-pmu
MODPROBE_CONF = $(DESTDIR)/usr/lib/modprobe.d/bluefield-pmu-first.conf

PACKAGE_VERSION = $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
PACKAGE = bluefield-pmu-$(PACKAGE_VERSION)
DKMS_FILES = $(DRIVER_FILES) Makefile dkms.conf \
	     $(addprefix packaging/,targets.mk build-modules how-to-switch \
				    placeholder/Kbuild placeholder/placeholder.c)
MAKE_TOOLS = $(MAKE) -C tools PREFIX='$(PREFIX)'

# For bfpmu. The kernel's build takes no CC from the environment.
ifdef CROSS_COMPILE
export CC = $(CROSS_COMPILE)gcc
endif

# rpmbuild works in another directory.
key_path = $(if $(filter pkcs11:% /%,$(firstword $1)),$1,$(if $1,$(CURDIR)/$1))
SIGNING = SIGN_KEY='$(call key_path,$(SIGN_KEY))' SIGN_CERT='$(call key_path,$(SIGN_CERT))'

.PHONY: signing-key install install-modules install-tools install-dkms-source uninstall \
	dkms-modules tarball deb rpm copy-to-kernel

signing-key:
	@test '$(if $(SIGN_KEY),y)' = '$(if $(SIGN_CERT),y)' || { \
		echo "Signing takes both SIGN_KEY and SIGN_CERT." >&2; exit 1; }

# Everything is built before anything is installed.
install: signing-key modules tools
	@$(MAKE) --no-print-directory --assume-old=modules install-modules
	+$(MAKE_TOOLS) install
	@test -n '$(DESTDIR)' || test $(RELEASE) != "$$(uname -r)" || \
		packaging/how-to-switch bluefield_pmu

install-modules: signing-key modules
	@$(SIGNING) packaging/install-modules '$(KDIR)' '$(MODULE_ROOT)/$(RELEASE)/$(MODULE_DIR)'
	install -D -m 644 packaging/bluefield-pmu-first.conf '$(MODPROBE_CONF)'
	$(if $(DESTDIR),,depmod $(RELEASE))

install-tools:
	+$(MAKE_TOOLS) install

install-dkms-source:
	install -d '$(DESTDIR)/usr/src/$(PACKAGE)'
	cp --parents $(DKMS_FILES) '$(DESTDIR)/usr/src/$(PACKAGE)'
	install -D -m 644 packaging/bluefield-pmu-first.conf '$(MODPROBE_CONF)'

# From every kernel, whose headers may be gone by now.
uninstall:
	rm -f '$(MODPROBE_CONF)'
	@set -e; for kernel in '$(MODULE_ROOT)'/*; do \
		test -d "$$kernel/$(MODULE_DIR)" || continue; \
		rm -rv "$$kernel/$(MODULE_DIR)"; \
		rmdir --ignore-fail-on-non-empty "$$kernel/$(dir $(MODULE_DIR))"; \
		test -n '$(DESTDIR)' || ! test -f "$$kernel/modules.dep" || depmod "$${kernel##*/}"; \
	done
	+$(MAKE_TOOLS) uninstall
	@test -n '$(DESTDIR)' || packaging/how-to-switch mlxbf_pmc

dkms-modules: modules
	@set -e; for name in bluefield_pmu_idle bluefield_pmu_rdma bluefield_pmu_ib; do \
		test ! -f $$name.ko || continue; \
		echo "$$name is not built for this kernel: a placeholder takes its name."; \
		$(MAKE) -C $(KDIR) M=$(CURDIR)/packaging/placeholder PLACEHOLDER=$$name modules; \
		cp packaging/placeholder/$$name.ko .; \
	done

tarball:
	@mkdir -p dist
	tar -czf dist/$(PACKAGE).tar.gz --transform='s,^,$(PACKAGE)/,S' --owner=0 --group=0 \
		--exclude='*.o' --exclude='*.ko' --exclude=tools/bfpmu \
		$(DRIVER_FILES) Kconfig Makefile dkms.conf LICENSE CHANGELOG.md \
		debian docs packaging tools

deb: tarball
	rm -rf dist/$(PACKAGE)
	tar -C dist -xf dist/$(PACKAGE).tar.gz
	cd dist/$(PACKAGE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign $(DEB_FLAGS)
	rm -r dist/$(PACKAGE)

rpm: signing-key kernel-headers tarball
	$(SIGNING) MAKEFLAGS= rpmbuild -ta dist/$(PACKAGE).tar.gz --target aarch64 \
		--define '_topdir $(CURDIR)/dist/rpmbuild' --define '_rpmdir $(CURDIR)/dist' \
		--define '_srcrpmdir $(CURDIR)/dist' --define 'kdir $(abspath $(KDIR))' \
		--define 'kver $(RELEASE)' $(RPM_FLAGS)
	rm -r dist/rpmbuild

copy-to-kernel:
	@packaging/copy-to-kernel '$(KERNEL_TREE)' $(DRIVER_FILES) Kconfig \
		$(wildcard .kunitconfig tests/kunit/.kunitconfig tests/kunit/K*) \
		$(filter-out %.mod.c,$(wildcard tests/kunit/*.[ch]))
