// SPDX-License-Identifier: GPL-2.0-only
/* What keeps a block's counters from our events, and the command that frees them. */
#include <limits.h>
#include <unistd.h>

#include "events/events.h"

#define HWMON		"/sys/class/hwmon"
#define MAX_SLOTS	64

/* The parts of struct holders' two texts. */
struct phrases {
	struct vec who, remedy;
};

bool bfperf_folder(const struct pmu *pmu, char *dir)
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

/* "0-2,5" becomes " 0 1 2 5". */
static void spell_out(char *list, char *numbers)
{
	unsigned int slot, last, written = 0;
	const char *range;

	*numbers = '\0';
	while ((range = strsep(&list, ","))) {
		int fields = sscanf(range, "%u-%u", &slot, &last);

		if (fields < 1)
			continue;
		if (fields == 1)
			last = slot;
		for (; slot <= last && slot < MAX_SLOTS && written < MAX_SLOTS; slot++, written++)
			numbers += sprintf(numbers, " %u", slot);
	}
}

static void add_slots(const struct pmu *pmu, struct phrases *phrases)
{
	char list[SYSFS_TEXT_SIZE], dir[PATH_MAX], enable[PATH_MAX + 8], numbers[3 * MAX_SLOTS + 1];

	if (!sysfs_read(list, "%s/held_by_slots", pmu->dir) || !*list)
		return;
	vec_add_text(&phrases->who, "bfperf slot%s %s", strpbrk(list, ",-") ? "s" : "", list);
	if (!bfperf_folder(pmu, dir))
		return;

	snprintf(enable, sizeof(enable), "%s/enable", dir);
	spell_out(list, numbers);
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
	struct phrases phrases = {};

	holders_free(holders);
	add_slots(pmu, &phrases);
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
			 holders->remedy ? "; to free them, run as root:" : "");
}
