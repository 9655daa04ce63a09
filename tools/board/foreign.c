// SPDX-License-Identifier: GPL-2.0-only
/* The PMUs of other drivers, and the network interfaces. */
#include <limits.h>

#include "board/board.h"

/*
 * sysfs does not tell how many counters a PMU has, and the kernel refuses a group that needs
 * more. Arm's cores have six, and few PMUs have less than this.
 */
#define ASSUMED_COUNTERS	4

/* Add an instance, which has the events of @like unless that is NULL. */
static struct pmu *add_instance(struct vec *list, enum pmu_origin origin, const char *name,
				const struct pmu *like)
{
	struct pmu *pmu = vec_add_new(list, sizeof(*pmu));

	pmu_set_name(pmu, origin, name);
	pmu->like = like;
	pmu->width = 64;
	if (!like)
		pmu_read_events(pmu);
	return pmu;
}

/* Whether a list such as "0-3,8" has the CPU. */
static bool list_has(const char *list, unsigned long cpu)
{
	unsigned long first, last;
	char *end;

	do {
		first = strtoul(list, &end, 10);
		if (end == list)
			return false;
		last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
		if (cpu >= first && cpu <= last)
			return true;
		list = end + 1;
	} while (*end == ',');
	return false;
}

/* As for perf, a PMU that names no CPUs is counted on all. */
static enum pmu_origin read_cpus(const char *device, char *cpus)
{
	if (sysfs_read(cpus, PMU_ROOT "/%s/cpumask", device))
		return PMU_UNCORE;
	if (sysfs_read(cpus, PMU_ROOT "/%s/cpus", device))
		return PMU_CORE;
	return PMU_KERNEL;
}

static void add_device(struct vec *list, const char *device, const struct vec *cores)
{
	char text[SYSFS_TEXT_SIZE], cpus[SYSFS_TEXT_SIZE], name[2 * NAME_MAX];
	enum pmu_origin origin = read_cpus(device, cpus);
	struct pmu *pmu = NULL;
	const char *core;
	uint64_t type;

	/* Its driver may have been unloaded since the directory was listed. */
	if (!sysfs_read(text, PMU_ROOT "/%s/type", device) || !parse_number(text, 10, &type))
		return;
	vec_for_each(core, cores) {
		int cpu = atoi(core + strlen("cpu"));

		if (origin != PMU_KERNEL && !list_has(cpus, cpu))
			continue;
		if (origin == PMU_UNCORE && !strpbrk(cpus, ",-"))
			snprintf(name, sizeof(name), "%s", device);
		else
			snprintf(name, sizeof(name), "%s:%s", device, core);
		pmu = add_instance(list, origin, name, pmu ? pmu->like : NULL);
		pmu->type = type;
		pmu->cpu = cpu;
		pmu->counters = ASSUMED_COUNTERS;
	}
}

void foreign_read_pmus(struct foreign *foreign, const struct vec *cores)
{
	struct vec devices = {};
	const char *device;

	if (foreign->has_pmus)
		return;
	foreign->has_pmus = true;
	sysfs_list(PMU_ROOT, "*", &devices);
	vec_for_each(device, &devices)
		if (!glob_matches(PMU_PREFIX "*", device))
			add_device(&foreign->pmus, device, cores);
	vec_free_items(&devices);
}

static bool names_a_port(const char *name)
{
	uint64_t number;

	return *name == 'p' && parse_number(name + 1, 10, &number);
}

/*
 * The kernel calls a physical port p0, and a representor pf0 or pf0vf1, whose traffic is not on
 * the wire. NVIDIA's images give the interfaces of the ports those same names.
 */
static bool is_uplink(const char *interface)
{
	char port[SYSFS_TEXT_SIZE];

	return names_a_port(interface) ||
	       (sysfs_read(port, NET_ROOT "/%s/phys_port_name", interface) && names_a_port(port));
}

void foreign_read_netdevs(struct foreign *foreign)
{
	char text[SYSFS_TEXT_SIZE], name[2 * NAME_MAX];
	const struct pmu *plain = NULL;
	struct vec interfaces = {};
	const char *interface;

	if (foreign->has_netdevs)
		return;
	foreign->has_netdevs = true;
	sysfs_list(NET_ROOT, "*", &interfaces);
	vec_for_each(interface, &interfaces) {
		/* The directory also has the file bonding_masters. */
		if (!sysfs_read(text, NET_ROOT "/%s/ifindex", interface))
			continue;
		snprintf(name, sizeof(name), NET_PREFIX "%s", interface);
		if (is_uplink(interface))
			statistics_add(add_instance(&foreign->netdevs, PMU_UPLINK, name, NULL));
		else
			plain = add_instance(&foreign->netdevs, PMU_INTERFACE, name, plain)->like;
	}
	vec_free_items(&interfaces);
}

void foreign_free(struct foreign *foreign)
{
	pmus_free(&foreign->pmus);
	pmus_free(&foreign->netdevs);
}
