// SPDX-License-Identifier: GPL-2.0-only
/* A cheap look at what there is to count, to tell when a board must be discovered anew. */
#include <limits.h>
#include <sys/stat.h>

#include "board/board.h"

#define CPU_ROOT	"/sys/devices/system/cpu"

static void add_cores(struct vec *texts, const char *which)
{
	char list[SYSFS_TEXT_SIZE];

	if (!sysfs_read(list, CPU_ROOT "/%s", which))
		return;
	vec_add_text(texts, "%s", list);
}

/*
 * A device may go and another take its name, but sysfs gives that one a new inode. An RDMA PMU
 * instead stays, and changes its port.
 */
static void add_device(struct vec *texts, const char *root, const char *name)
{
	char path[PATH_MAX], port[SYSFS_TEXT_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s", root, name);
	if (lstat(path, &status))
		return;
	if (!glob_matches(PMU_PREFIX "rdma_*", name) || !sysfs_read(port, "%s/rdma_port", path))
		*port = '\0';
	vec_add_text(texts, "%s %lu %s", name, status.st_ino, port);
}

static void add_devices(struct vec *texts, const char *root, const char *pattern)
{
	struct vec names = {};
	const char *name;

	sysfs_list(root, pattern, &names);
	vec_for_each(name, &names)
		add_device(texts, root, name);
	vec_free_items(&names);
}

static void list_own(struct vec *texts)
{
	add_cores(texts, "present");
	add_device(texts, STATE_DIR, basename(REACHED_FILE));
	add_devices(texts, PMU_ROOT, PMU_PREFIX "*");
}

static void list_foreign(struct vec *texts)
{
	add_cores(texts, "online");
	add_devices(texts, PMU_ROOT, "*");
}

static void list_netdevs(struct vec *texts)
{
	add_devices(texts, NET_ROOT, "*");
}

void census_take(struct census *census)
{
	list_own(&census->own);
	list_foreign(&census->foreign);
	list_netdevs(&census->netdevs);
}

static bool has_changed(const struct vec *before, void (*list)(struct vec *texts))
{
	struct vec now = {};
	bool changed;
	size_t i;

	list(&now);
	changed = now.len != before->len;
	for (i = 0; !changed && i < now.len; i++)
		changed = strcmp(now.items[i], before->items[i]);
	vec_free_items(&now);
	return changed;
}

/* Interfaces come and go with every container, which matters only if a formula wanted one. */
bool census_is_outdated(const struct census *census, const struct board *board)
{
	const struct foreign *foreign = board->foreign;

	return has_changed(&census->own, list_own) ||
	       (foreign && foreign->has_pmus && has_changed(&census->foreign, list_foreign)) ||
	       (foreign && foreign->has_netdevs && has_changed(&census->netdevs, list_netdevs));
}

void census_free(struct census *census)
{
	vec_free_items(&census->own);
	vec_free_items(&census->foreign);
	vec_free_items(&census->netdevs);
}

/* A core that cannot go offline has no such file. */
bool core_is_online(const char *core)
{
	char online[SYSFS_TEXT_SIZE];

	return !sysfs_read(online, CPU_ROOT "/%s/online", core) || strcmp(online, "0");
}
