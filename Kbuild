# SPDX-License-Identifier: GPL-2.0-only

# Outside the kernel's tree no Kconfig is read, so its defaults stand here.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_BLUEFIELD_PMU := m
CONFIG_BLUEFIELD_PMU_SAMPLING ?= y
CONFIG_BLUEFIELD_PMU_HWMON ?= $(if $(CONFIG_HWMON),y)
CONFIG_BLUEFIELD_PMU_IDLE ?= $(if $(CONFIG_TRACEPOINTS),m)
CONFIG_BLUEFIELD_PMU_RDMA ?= $(if $(CONFIG_INFINIBAND),m)
CONFIG_BLUEFIELD_PMU_IB ?= $(CONFIG_BLUEFIELD_PMU_RDMA)
ifeq ($(CONFIG_BLUEFIELD_PMU_SAMPLING),y)
subdir-ccflags-y += -DCONFIG_BLUEFIELD_PMU_SAMPLING=1
endif
ifeq ($(CONFIG_BLUEFIELD_PMU_HWMON),y)
subdir-ccflags-y += -DCONFIG_BLUEFIELD_PMU_HWMON=1
endif
endif

# Kernels before 5.18 are compiled as C89.
subdir-ccflags-y += -I$(obj) -std=gnu11

obj-$(CONFIG_BLUEFIELD_PMU) += bluefield_pmu.o
bluefield_pmu-y := chip/probe.o chip/acpi.o chip/names.o chip/events.o chip/listing.o \
		   bluefield_pmu-main.o perf/first_use.o perf/parking.o perf/sysfs.o \
		   perf/event_files.o perf/precedence.o \
		   pool/pool.o pool/layout.o pool/lock.o pool/totals.o pool/interference.o \
		   pool/program.o pool/open.o pool/poll.o pool/timers.o \
		   bluefield_pmu_hw.o hw/chain.o hw/io.o hw/survey.o
bluefield_pmu-$(CONFIG_BLUEFIELD_PMU_SAMPLING) += perf/sample.o compat/overflow.o
bluefield_pmu-$(CONFIG_BLUEFIELD_PMU_HWMON) += legacy/hwmon.o legacy/slots.o

obj-$(CONFIG_BLUEFIELD_PMU_IDLE) += bluefield_pmu_idle.o
bluefield_pmu_idle-y := extras/idle.o

# This order makes the first start before the second where they are built in.
obj-$(CONFIG_BLUEFIELD_PMU_IB) += bluefield_pmu_ib.o
bluefield_pmu_ib-y := extras/rdma_ib.o compat/rdma_stats.o

obj-$(CONFIG_BLUEFIELD_PMU_RDMA) += bluefield_pmu_rdma.o
bluefield_pmu_rdma-y := extras/rdma.o extras/rdma_poll.o extras/rdma_device.o extras/rdma_module.o

# Each module must load alone, so it gets its own copy of the code that they share, under an
# object name that ends in -main, -idle or -rdma. Whatever is built in uses a single copy.
owner := owner/owner.o owner/events.o owner/migrate.o compat/perf_core.o compat/shims.o
soft := $(owner) extras/soft.o

obj-$(filter y,$(CONFIG_BLUEFIELD_PMU)) += $(owner)
obj-$(filter y,$(CONFIG_BLUEFIELD_PMU_IDLE)) += $(soft)
obj-$(filter y,$(CONFIG_BLUEFIELD_PMU_RDMA)) += $(soft)
bluefield_pmu-y += $(if $(filter m,$(CONFIG_BLUEFIELD_PMU)),$(owner:.o=-main.o))
bluefield_pmu_idle-y += $(if $(filter m,$(CONFIG_BLUEFIELD_PMU_IDLE)),$(soft:.o=-idle.o))
bluefield_pmu_rdma-y += $(if $(filter m,$(CONFIG_BLUEFIELD_PMU_RDMA)),$(soft:.o=-rdma.o))

# This also serves bluefield_pmu.c, whose usual object name is taken by the whole module.
define copy_rule
$(obj)/%-$1.o: $(src)/%.c FORCE
	$$(call if_changed_rule,cc_o_c)
	$$(call cmd,force_checksrc)
endef
$(foreach module,main idle rdma,$(eval $(call copy_rule,$(module))))

quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $< $(KERNELRELEASE) $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		     $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DKBUILD_MODNAME='"probe"' > $@

targets += bluefield_pmu_features.h
$(obj)/bluefield_pmu_features.h: $(src)/compat/features FORCE
	$(call if_changed,features)

probed := $(bluefield_pmu-y) $(bluefield_pmu_idle-y) $(bluefield_pmu_rdma-y) \
	  $(bluefield_pmu_ib-y) $(soft)
$(addprefix $(obj)/,$(probed)): $(obj)/bluefield_pmu_features.h

ifeq ($(BLUEFIELD_PMU_TESTS),y)
export CONFIG_BLUEFIELD_PMU_IDLE CONFIG_BLUEFIELD_PMU_RDMA
obj-m += tests/modules/
$(obj)/tests/modules: $(obj)/bluefield_pmu_features.h
export CONFIG_BLUEFIELD_PMU_KUNIT_TEST := $(if $(CONFIG_KUNIT),m)
endif

obj-$(CONFIG_BLUEFIELD_PMU_KUNIT_TEST) += tests/kunit/
$(obj)/tests/kunit: $(obj)/bluefield_pmu_features.h
