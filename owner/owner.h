/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The owner: the CPU that a module's system-wide PMUs do their work on. Each PMU keeps
 * its counting events together on one CPU, whichever they were opened for. That is the
 * owner, unless the owner has changed since the PMU last had no event open.
 */
#ifndef BLUEFIELD_PMU_OWNER_H
#define BLUEFIELD_PMU_OWNER_H

#include <linux/cpuhotplug.h>
#include <linux/device.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>

#define BF_PMC_ANY_CPU		(-1)

/* How often to ask again whether PMUs must stay. */
#define BF_PMC_STAY_JIFFIES	(HZ / 10)

struct bf_pmc_owner {
	struct mutex lock;		/* for @pmus, @wanted, changing @cpu, and migrations */
	struct list_head pmus;
	unsigned int cpu;
	int wanted;			/* the operator's choice, which may be offline */
	unsigned long incidents;	/* stranded and stopped events of all @pmus */
	enum cpuhp_state state;
	struct hlist_node node;
	/* Optional. Called for the first @cpu and after each change, with CPU hotplug held off. */
	void (*settled)(struct bf_pmc_owner *owner);
};

struct bf_pmc_owned {
	struct pmu pmu;
	struct bf_pmc_owner *owner;
	struct list_head node;
	struct mutex lock;		/* for @events and changing @cpu; ranks below the core's */
	struct list_head events;	/* of struct bf_pmc_open_event, oldest first */
	unsigned int cpu;		/* of its counting events */
	struct mutex free_lock;		/* keeps @events from being freed; ranks above the core's */
	/* While the core deletes the events on one CPU and adds them on the next: the former. */
	int leaving;
	unsigned long stopped;		/* sampling events that had to leave their CPU */
	unsigned long stranded;		/* events that went offline with their CPU */
	bool awaited;			/* the log has said that it is waited for */
	/* Optional. Called after its events have migrated, with CPU hotplug held off. */
	void (*migrated)(struct bf_pmc_owned *owned, unsigned int from);
	/* Optional. Makes the core see that @cpu, which has no events, needs no rotation. */
	void (*end_rotation)(struct bf_pmc_owned *owned, unsigned int cpu);
};

#define to_bf_pmc_owned(p)	container_of(p, struct bf_pmc_owned, pmu)

/* Part of what a PMU keeps for each event. perf_event.pmu_private points to it. */
struct bf_pmc_open_event {
	struct perf_event *event;
	struct list_head node;
	struct pid *thread, *process;	/* that opened it */
	unsigned long opened;		/* in jiffies */
	unsigned int first_cpu;		/* the only one that may write to its ring buffer */
	/* The core may have enabled it by mistake, so add succeeds but counts nothing. */
	bool held;

	/* The rest is migrate.c's. */
	struct list_head migrating;
	bool was_off, leader_was_off;
	bool stranded;
};

/* The files that each PMU has at its top. */
extern const struct attribute_group bf_pmc_owner_group;

/* owner.c */
int bf_pmc_owner_init(struct bf_pmc_owner *owner, const char *name, int wanted);
void bf_pmc_owner_exit(struct bf_pmc_owner *owner);
int bf_pmc_owner_register(struct bf_pmc_owner *owner, struct bf_pmc_owned *owned,
			  const char *name);
bool bf_pmc_owner_must_stay(struct bf_pmc_owner *owner);
void bf_pmc_owner_unregister(struct bf_pmc_owned *owned);

/* events.c */
int bf_pmc_owner_event_init(struct perf_event *event);
int bf_pmc_owner_place(struct perf_event *event);
void bf_pmc_owner_forget(struct perf_event *event);
bool bf_pmc_owner_may_add(const struct perf_event *event);
bool bf_pmc_owned_has_events(struct bf_pmc_owned *owned, unsigned int cpu);

/* migrate.c */
void bf_pmc_owned_migrate(struct bf_pmc_owned *owned, unsigned int from);
void bf_pmc_owned_await_rotation(struct bf_pmc_owned *owned, unsigned int cpu);

#endif
