// SPDX-License-Identifier: GPL-2.0-only
/* Reading the groups of other drivers' PMUs and of network interfaces. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "events/internal.h"

/*
 * mlx5 answers a read of an uplink's statistics with those that it has, however old, and only
 * then asks the firmware for new ones. So a fresh figure takes two reads, and a wait between
 * them that is a guess. In short intervals the previous read serves as the first.
 */
#define REFRESH_US	5000
#define FRESH_NS	(100 * NSEC_PER_MSEC)

int netdev_open(struct group *group, struct error *error)
{
	const struct pmu *pmu = group->pmu;
	struct counter *counter;
	char path[PATH_MAX];

	vec_for_each(counter, &group->counters) {
		snprintf(path, sizeof(path), "%s/statistics/%s", pmu->dir,
			 (char *)vec_at(&pmu->like->events, counter->encoding.config[0]));
		counter->fd = open(path, O_RDONLY | O_CLOEXEC);
		if (counter->fd < 0 && errno != ENOENT)
			return error_system(error, errno, "cannot open %s: %m", path);
		group->closed |= counter->fd < 0;
	}
	return 0;
}

static bool read_statistic(const struct counter *counter, uint64_t *value)
{
	char text[32] = "";

	if (pread(counter->fd, text, sizeof(text) - 1, 0) <= 0)
		return false;
	*value = strtoull(text, NULL, 10);
	return true;
}

void netdevs_refresh(const struct vec *groups, bool always)
{
	const struct group *group;
	bool any = false;
	uint64_t stale;

	vec_for_each(group, groups)
		if (pmu_is_netdev(group->pmu) && !group->closed && !group->ended &&
		    (always || now_ns() - group->last_enabled > FRESH_NS))
			any |= read_statistic(group->counters.items[0], &stale);
	if (any)
		usleep(REFRESH_US);
}

/* A statistic that falls has been reset, and what it counted before that is lost. */
static bool read_netdev(const struct group *group, struct group_reading *reading)
{
	const struct counter *counter;

	reading->enabled = now_ns();
	reading->running = reading->enabled;
	vec_for_each(counter, &group->counters)
		if (!read_statistic(counter, &reading->values[counter_i]) ||
		    reading->values[counter_i] < counter->last)
			return false;
	return true;
}

/* When a CPU goes offline the kernel breaks up its groups and stops their time, for good. */
static bool read_events(const struct group *group, struct group_reading *reading)
{
	const struct counter *leader = group->counters.items[0];
	ssize_t size = offsetof(struct group_reading, values) +
		       group->counters.len * sizeof(reading->values[0]);

	return read(leader->fd, reading, size) == size &&
	       (!group->last_enabled || reading->enabled > group->last_enabled);
}

bool foreign_read(const struct group *group, struct group_reading *reading)
{
	if (pmu_is_netdev(group->pmu))
		return read_netdev(group, reading);
	return read_events(group, reading);
}
