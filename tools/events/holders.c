// SPDX-License-Identifier: GPL-2.0-only
/* What keeps a block's counters from our events, and the command that frees them. */
#include <limits.h>
#include <unistd.h>

#include "events/internal.h"

#define HWMON		"/sys/class/hwmon"
#define MAX_SLOTS	64
#define EVENT_CODE	0xff

/* The parts of struct holders' two texts. */
struct phrases {
	struct vec who, remedy;
};

bool bfperf_dir(const struct pmu *pmu, char *dir)
{
	char name[SYSFS_TEXT_SIZE];
	struct vec devices = {};
	const char *device = NULL;
	bool found;

	if (pmu->entry)
		sysfs_list(HWMON, "hwmon*", &devices);
	vec_for_each(device, &devices)
		if (sysfs_read(name, HWMON "/%s/name", device) && !strcmp(name, "bfperf"))
			break;
	found = device;
	if (found)
		snprintf(dir, PATH_MAX, HWMON "/%s/%s", device, pmu->entry->name);
	vec_free_items(&devices);
	return found;
}

/* A bit for each slot of a list such as "0-2,5". */
static uint64_t slots_of(const char *list)
{
	unsigned long slot, last;
	uint64_t slots = 0;
	char *end;

	for (; *list; list = end + !!*end) {
		slot = strtoul(list, &end, 10);
		last = *end == '-' ? strtoul(end + 1, &end, 10) : slot;
		for (; slot <= last && slot < MAX_SLOTS; slot++)
			slots |= UINT64_C(1) << slot;
	}
	return slots;
}

bool slots_crowd_out(const struct group *group)
{
	char text[SYSFS_TEXT_SIZE], dir[PATH_MAX];
	const struct pmu *pmu = group->pmu;
	bool held[EVENT_CODE + 1] = {};
	const struct counter *counter;
	unsigned int code, needed = 0;
	uint64_t slots;

	if (!has_few_counters(pmu) || !sysfs_read(text, "%s/held_by_slots", pmu->dir) || !*text ||
	    !bfperf_dir(pmu, dir))
		return false;
	for (slots = slots_of(text); slots; slots &= slots - 1)
		if (sysfs_read(text, "%s/event%d", dir, __builtin_ctzll(slots)))
			held[strtoul(text, NULL, 16) & EVENT_CODE] = true;
	vec_for_each(counter, &group->counters)
		held[counter->encoding.config[0] & EVENT_CODE] = true;
	for (code = 0; code <= EVENT_CODE; code++)
		needed += held[code];
	return needed > pmu->counters;
}

static void add_slots(const struct pmu *pmu, struct phrases *phrases, bool telemetry)
{
	char list[SYSFS_TEXT_SIZE], dir[PATH_MAX], enable[PATH_MAX + 8], numbers[3 * MAX_SLOTS + 1];
	char *end = numbers;
	uint64_t slots;

	if (!sysfs_read(list, "%s/held_by_slots", pmu->dir) || !*list)
		return;
	vec_add_text(&phrases->who, "bfperf slot%s %s%s", strpbrk(list, ",-") ? "s" : "", list,
		     telemetry ? " (probably " TELEMETRY ")" : "");
	/* The service would not notice that its slots are gone, and would export zeroes. */
	if (telemetry || !bfperf_dir(pmu, dir))
		return;

	snprintf(enable, sizeof(enable), "%s/enable", dir);
	for (slots = slots_of(list); slots; slots &= slots - 1)
		end += sprintf(end, " %d", __builtin_ctzll(slots));
	if (access(enable, F_OK))
		vec_add_text(&phrases->remedy, "for n in%s; do echo DISABLE >%s/event$n; done",
			     numbers, dir);
	else
		vec_add_text(&phrases->remedy, "echo 0 >%s", enable);
}

static void add_process(int pid, struct phrases *phrases)
{
	char name[SYSFS_TEXT_SIZE];

	/* To kill(1), 0 would mean the caller's own process group. */
	if (pid <= 0) {
		vec_add_text(&phrases->who, "pinned events of the kernel or a hidden task");
		return;
	}
	if (sysfs_read(name, "/proc/%d/comm", pid))
		vec_add_text(&phrases->who, "pinned events of process %d (%s)", pid, name);
	else
		vec_add_text(&phrases->who, "pinned events of process %d", pid);
	vec_add_text(&phrases->remedy, "kill %d", pid);
}

void holders_find(const struct pmu *pmu, struct holders *holders)
{
	char list[SYSFS_TEXT_SIZE], *rest = list;
	bool telemetry = telemetry_takes_counters();
	struct phrases phrases = {};

	holders_free(holders);
	add_slots(pmu, &phrases, telemetry);
	if (telemetry && phrases.who.len)
		holders->advice = TELEMETRY_ADVICE;
	if (sysfs_read(list, "%s/held_by_pinned", pmu->dir) && *list)
		while (rest)
			add_process(atoi(strsep(&rest, " ")), &phrases);
	if (phrases.who.len)
		holders->who = vec_join(&phrases.who, " and ");
	if (phrases.remedy.len)
		holders->remedy = vec_join(&phrases.remedy, "; ");
	vec_free_items(&phrases.who);
	vec_free_items(&phrases.remedy);
}

void holders_free(struct holders *holders)
{
	free(holders->who);
	free(holders->remedy);
	*holders = (struct holders){};
}

char *describe_holders(const struct holders *holders)
{
	return xasprintf("counters are held by %s%s", holders->who,
			 holders->remedy ? HOLDERS_TO_FREE : "");
}
