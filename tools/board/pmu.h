/* SPDX-License-Identifier: GPL-2.0-only */
/* One PMU, as sysfs or a recording describes it. */
#ifndef BFPMU_LIB_PMU_H
#define BFPMU_LIB_PMU_H

#include <stdint.h>

#include "board/block_table.h"

#define PMU_ROOT	"/sys/bus/event_source/devices"
#define NET_ROOT	"/sys/class/net"
#define NET_PREFIX	"net:"
#define PMU_PREFIX	"bf_pmc_"
#define PMU_CLOSED	"the firmware keeps it closed"

struct json_object;

/* Another driver's PMU has a struct pmu for each CPU on which it must be counted. */
enum pmu_origin {
	PMU_OURS,
	PMU_CORE,		/* armv8_pmuv3_0:cpu3, of the kind "cpu" */
	PMU_UNCORE,		/* arm_dsu_0; with the CPU as well if its cpumask has several */
	PMU_KERNEL,		/* software:cpu3 */
	/* These are network interfaces, whose statistics stand in for events. */
	PMU_UPLINK,		/* net:p0, of the kind "net" */
	PMU_INTERFACE,		/* net:oob_net0, of the kind "netdev" */
	NR_PMU_ORIGINS
};

struct pmu {
	enum pmu_origin origin;
	char *dir;
	char *name;		/* bf_pmc_llt_3; no two PMUs have the same */
	const char *device;	/* the name of its folder */
	const char *block;	/* llt_3, cpu3 or p0 */
	char *kind;		/* llt */
	struct json_object *files;	/* by path, if it is from a recording; not owned */
	char *chip;		/* bf1, bf2 or bf3; NULL for idle and rdma */
	char *port;		/* mlx5_0/1; NULL but for rdma */
	uint32_t type;
	int cpu;
	unsigned int counters;	/* 0 if there is no limit */
	unsigned int width;
	uint64_t clock_hz;	/* 0 if unknown, and until board_read_clocks() */
	struct vec events;	/* names */
	struct vec scaled;	/* those of them that are another event in other units */
	struct vec idle_states;	/* names; empty but for idle */
	const struct block_entry *entry;	/* NULL if it is in no table */
	/* A block that the driver left out has a stand-in, with a name and no more. */
	char *absence;		/* why; NULL for a real PMU */
	const struct pmu *like;	/* whose events it has: itself, or a real one of its kind if any */
};

/* Fill a zeroed @pmu from its folder. It must be freed even if that fails. */
__must_check int pmu_read(struct pmu *pmu, const char *name, struct error *error);
/* The same for the stand-in of an entry that names a PMU. */
__must_check int pmu_stand_in(struct pmu *pmu, const struct block_entry *entry);
/* The two steps that every PMU takes, for those that are filled in elsewhere. */
__must_check int pmu_set_name(struct pmu *pmu, enum pmu_origin origin, const char *name);
__must_check int pmu_read_events(struct pmu *pmu);
/* Free each PMU of a list, and empty it. */
void pmus_free(struct vec *pmus);

/* As sysfs_read() and sysfs_list() within its folder, or within the recording's copy of that. */
__printf(3, 4) bool pmu_file(const struct pmu *pmu, char *text, const char *fmt, ...);
__must_check int pmu_list(const struct pmu *pmu, const char *folder, struct vec *names);

/* Match a glob against the name, with or without the prefix and the instance's number. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* Add those of @pmus that match to @found. Returns 0 or -ENOMEM. */
__must_check int pmus_match(const struct vec *pmus, const char *pattern, struct vec *found);
/* The event's name as sysfs spells it, or NULL if there is none. */
const char *pmu_find_event(const struct pmu *pmu, const char *name);
/* Whether its events take a term such as "chain". */
bool pmu_has_field(const struct pmu *pmu, const char *field);
/* What goes before its kind in the name of an event: PMU_PREFIX, if it is ours. */
const char *pmu_prefix(const struct pmu *pmu);
bool pmu_is_netdev(const struct pmu *pmu);
bool pmu_is_pcie(const struct pmu *pmu);
/* What users know it by: an RDMA PMU's port, or any other's block. */
const char *pmu_label(const struct pmu *pmu);

#endif
