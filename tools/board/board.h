/* SPDX-License-Identifier: GPL-2.0-only */
/* What this machine has: PMUs, blocks, ports, cores and memory. */
#ifndef BFPMU_BOARD_H
#define BFPMU_BOARD_H

#include <sys/utsname.h>

#include "util/util.h"

/*
 * block_table.c: the firmware's table of blocks, with what the driver made of each. Reading it
 * touches none.
 */

/* One KEY=value line. */
struct block_field {
	const char *value;
	char key[];
};

struct block_entry {
	char *path;		/* of its file; NULL if it is from a recording */
	struct vec fields;	/* of struct block_field, in the file's order */
	/* The values of these keys. The first two are never NULL. */
	const char *name;	/* as ACPI has it: l3cachehalf1 */
	const char *status;	/* unused, open, closed, fused-off, excluded, ignored or skipped */
	const char *pmu;	/* that it has or would have had: bf_pmc_l3cache_1 */
	const char *reason;	/* why it was skipped */
};

struct block_table {
	char *dir;		/* NULL if the driver is not bound */
	struct vec properties;	/* of struct block_field */
	struct vec entries;	/* of struct block_entry, in the firmware's order */
};

/*
 * Fill a zeroed @table, and call block_table_free() even if that fails. To find no table is no
 * error. An entry changes when its block is first used or surveyed, so read it anew after that.
 */
__must_check int block_table_read(struct block_table *table, struct error *error);
/* Add an entry from its lines, which are taken apart. */
struct block_entry *block_table_add(struct block_table *table, char *text);
void block_table_free(struct block_table *table);

/* The value of a key among @fields, or NULL. */
const char *block_fields_find(const struct vec *fields, const char *key);

/* pmu.c: one PMU, as sysfs or a recording describes it. */

#define PMU_ROOT	"/sys/bus/event_source/devices"
#define NET_ROOT	"/sys/class/net"
#define NET_PREFIX	"net:"
#define PMU_PREFIX	"bf_pmc_"
#define PMU_CLOSED	"the firmware keeps it closed"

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
	const char *device;	/* the name of its directory */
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

/* Fill a zeroed @pmu from its directory. It must be freed even if that fails. */
__must_check int pmu_read(struct pmu *pmu, const char *name, struct error *error);
/* The same for the stand-in of an entry that names a PMU. */
void pmu_stand_in(struct pmu *pmu, const struct block_entry *entry);
/* The two steps that every PMU takes, for those that are filled in elsewhere. */
void pmu_set_name(struct pmu *pmu, enum pmu_origin origin, const char *name);
void pmu_read_events(struct pmu *pmu);
/* Free each PMU of a list, and empty it. */
void pmus_free(struct vec *pmus);

/* As sysfs_read() and sysfs_list() within its directory, or within the recording's copy of that. */
__printf(3, 4) bool pmu_file(const struct pmu *pmu, char *text, const char *fmt, ...);
void pmu_list(const struct pmu *pmu, const char *subdir, struct vec *names);

/* Match a glob against the name, with or without the prefix and the instance's number. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* Add those of @pmus that match to @found. */
void pmus_match(const struct vec *pmus, const char *pattern, struct vec *found);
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

/* foreign.c: the PMUs of other drivers, and the network interfaces. */

/*
 * A card has hundreds of interfaces, and asking one for its port takes the kernel's lock on all
 * networking. So each list is filled only when it is first needed. All zeroes is an empty one.
 */
struct foreign {
	struct vec pmus, netdevs;
	bool has_pmus, has_netdevs;
};

/* Both do nothing if their list has been filled. @cores has names such as "cpu2". */
void foreign_read_pmus(struct foreign *foreign, const struct vec *cores);
void foreign_read_netdevs(struct foreign *foreign);
void foreign_free(struct foreign *foreign);

/* ethtool.c: the counters that a network driver keeps for "ethtool -S". */

/* Where a statistic of an uplink comes from, if not from the file of its own name in sysfs. */
struct statistic {
	const char *name;
	const char *counter;	/* ethtool's */
	const char *file;	/* in place of that, if the driver lacks it; may be NULL */
	enum {
		STATISTIC_COUNT,
		STATISTIC_COUNT_32,	/* which wraps */
		STATISTIC_LEVEL,	/* a percentage of the last second, added up as ns */
	} kind;
};

struct statistic statistic_find(const char *name);
/* Add the statistics that an uplink has beyond those of sysfs to its events. */
void statistics_add(struct pmu *uplink);

struct ethtool;

/* NULL if the interface has no such counters. */
struct ethtool *ethtool_open(const char *interface);
/* Have the driver fetch them all, which takes milliseconds. Returns false if it has gone. */
bool ethtool_read(struct ethtool *ethtool);
/* Returns whether there is such a counter. Both of these take NULL too. */
bool ethtool_value(const struct ethtool *ethtool, const char *name, uint64_t *value);
void ethtool_close(struct ethtool *ethtool);

/* dram_peak.c: the most that the DRAM can carry, and how that is known. */

#define DRAM_PEAK_MIN_GB	0.1
#define DRAM_PEAK_MAX_GB	10000.0

struct dram_peak {
	double bytes_per_s;	/* 0 if it is not known */
	char origin[16];	/* smbios, option or doctor; empty if it is not known */
	char basis[160];	/* for people: the peak and its origin, or why there is none */
};

/* channels.c: how many of the @listed channels have memory. */
unsigned int populated_channels(const struct block_table *table, unsigned int listed);
/* From the speed in SMBIOS. To find none is no error. */
void dram_peak_discover(struct dram_peak *peak, unsigned int channels);
/* From the argument of --dram-peak, in GB/s. */
__must_check int dram_peak_parse(struct dram_peak *peak, const char *text, struct error *error);

/* dram_reached.c: the peak that bfpmu doctor has measured, which is kept on the card. */

#define STATE_DIR	"/var/lib/bfpmu"
#define REACHED_FILE	STATE_DIR "/dram-reached.json"

struct board;

/* Set @board->reached. To find none is no error. */
void dram_reached_read(struct board *board);
__must_check int dram_reached_save(const struct board *board, double bytes_per_s,
				   struct error *error);

/* board.c: discovering the PMUs and cores of this machine. */

struct board {
	struct vec pmus;	/* in natural order */
	struct vec stand_ins;	/* for the blocks that the firmware lists and the driver left out */
	struct vec listed;	/* both of these, in natural order */
	struct block_table table;
	struct vec cores;	/* names, such as cpu2; offline ones too, as they may return */
	const char *chip;	/* bf1, bf2 or bf3; NULL if no counter block is registered */
	struct dram_peak peak, reached;	/* the rated one, and the measured one */
	struct foreign *foreign;	/* filled on demand, even in a const board */
	struct json_object *saved;	/* what it was restored from; NULL for this machine */
};

/*
 * Fill a zeroed @board, and call board_free() even if that fails. To find no PMU is no error.
 * This touches no block.
 */
__must_check int board_discover(struct board *board, struct error *error);
/* Set the PMUs' clock_hz. The driver reads the block clock_measure for that. */
__must_check int board_read_clocks(struct board *board, struct error *error);
/* Give each PMU its entry of the table, and fill @stand_ins and @listed. */
void board_list_blocks(struct board *board);
void board_free(struct board *board);

/* The first PMU for which pmu_matches(), or NULL. */
const struct pmu *board_find(const struct board *board, const char *pattern);
/* The PMU, stand-in or foreign PMU with just that name, or NULL. */
const struct pmu *board_pmu(const struct board *board, const char *name);
/* Add the PMUs of other drivers that match to @found, or else the network interfaces that do. */
void board_find_foreign(const struct board *board, const char *pattern,
			struct vec *found);

/* telemetry.c: NVIDIA's telemetry service, which takes counters through the bfperf files. */

#define TELEMETRY	"NVIDIA's DOCA Telemetry Service"
#define TELEMETRY_CONFIG "/opt/mellanox/doca/services/telemetry/config/dts_config.ini"
#define TELEMETRY_ADVICE TELEMETRY " takes counters by default. To free them, add " \
	"disable-provider=sysfs.hwmon to " TELEMETRY_CONFIG " and reboot"

/* Whether it is installed, and has not been told to leave them alone. */
bool telemetry_takes_counters(void);

/* machine.c: the kernel, card and driver that bfpmu runs on. */

#define DRIVER_MODULE	"bluefield_pmu"
#define DEVICES		"/sys/bus/platform/devices"

/* A text that is not known is empty. */
struct machine {
	struct utsname system;	/* its nodename and version name hosts */
	long page_size, cpus;
	char product[SYSFS_TEXT_SIZE], firmware[SYSFS_TEXT_SIZE];
	char device[32];	/* MLNXBFD2:00 */
	char driver[SYSFS_TEXT_SIZE];	/* its version */
	char skip[SYSFS_TEXT_SIZE];	/* its parameter */
};

void machine_read(struct machine *machine);

/*
 * census.c: a cheap look at what there is to count, to tell when a board must be discovered anew.
 */

/* All zeroes is an empty one. The lists are of texts. */
struct census {
	struct vec own;		/* our PMUs, their ports, the present cores, the measured peak */
	struct vec foreign;	/* all PMUs, and the cores that are online */
	struct vec netdevs;
};

/* Take it before the board is discovered, so that no change can fall between the two unseen. */
void census_take(struct census *census);
/* Whether a census taken now would differ in anything that was looked for on @board. */
bool census_is_outdated(const struct census *census, const struct board *board);
void census_free(struct census *census);

/* The name is one of a board's cores. */
bool core_is_online(const char *core);

#endif
