// SPDX-License-Identifier: GPL-2.0-only
/* Reading the groups of network interfaces, whose statistics stand in for events. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "events/internal.h"

/*
 * mlx5 answers a read of an uplink's statistics in sysfs with those that it has, however old, and
 * only then asks the firmware for new ones. So a fresh figure takes two reads, and a wait between
 * them that is a guess. In short intervals the previous read serves as the first.
 */
#define REFRESH_US	5000
#define FRESH_NS	(100 * NSEC_PER_MSEC)

static struct statistic statistic_of(const struct counter *counter)
{
	return statistic_find(vec_at(&counter->pmu->like->events, counter->encoding.config[0]));
}

int netdev_open(struct group *group, struct error *error)
{
	const struct pmu *pmu = group->pmu;
	struct counter *counter;
	char path[PATH_MAX];

	vec_for_each(counter, &group->counters) {
		struct statistic statistic = statistic_of(counter);

		if (statistic.counter && !group->ethtool)
			group->ethtool = ethtool_open(pmu->block);
		if (statistic.counter &&
		    ethtool_value(group->ethtool, statistic.counter, &counter->statistic))
			continue;
		snprintf(path, sizeof(path), "%s/statistics/%s", pmu->dir,
			 statistic.file ?: statistic.name);
		counter->fd = open(path, O_RDONLY | O_CLOEXEC);
		if (counter->fd < 0 && errno != ENOENT)
			return error_system(error, errno, "cannot open %s: %m", path);
		group->closed |= counter->fd < 0;
	}
	return 0;
}

static bool read_file(const struct counter *counter, uint64_t *value)
{
	char text[32] = "";

	if (pread(counter->fd, text, sizeof(text) - 1, 0) <= 0)
		return false;
	*value = strtoull(text, NULL, 10);
	return true;
}

void netdevs_refresh(const struct vec *groups, bool always)
{
	const struct counter *counter;
	const struct group *group;
	bool any = false;
	uint64_t stale;

	vec_for_each(group, groups) {
		if (!pmu_is_netdev(group->pmu) || group->closed || group->ended ||
		    (!always && now_ns() - group->last_enabled <= FRESH_NS))
			continue;
		vec_for_each(counter, &group->counters)
			if (counter->fd >= 0 && read_file(counter, &stale))
				break;
		any |= !!counter;
	}
	if (any)
		usleep(REFRESH_US);
}

/* Add what a statistic has gained in @ns. One that falls has been reset, and its count is lost. */
static bool advance(struct counter *counter, const struct ethtool *ethtool, uint64_t ns,
		    uint64_t *total)
{
	struct statistic statistic = statistic_of(counter);
	uint64_t value, before = counter->statistic;

	if (counter->fd >= 0 ? !read_file(counter, &value) :
			       !ethtool_value(ethtool, statistic.counter, &value))
		return false;
	counter->statistic = value;
	if (statistic.kind == STATISTIC_LEVEL)
		*total += ns * value / 100;
	else if (value >= before)
		*total += value - before;
	else if (statistic.kind == STATISTIC_COUNT_32 && (uint32_t)(value - before) <= INT32_MAX)
		*total += (uint32_t)(value - before);
	else
		return false;
	return true;
}

bool netdev_read(struct group *group)
{
	struct group_reading *reading = &group->reading;
	uint64_t before = reading->enabled;
	struct counter *counter;

	if (group->ethtool && !ethtool_read(group->ethtool))
		group->lost = true;
	reading->enabled = now_ns();
	reading->running = reading->enabled;
	vec_for_each(counter, &group->counters)
		if (!advance(counter, group->ethtool, before ? reading->enabled - before : 0,
			     &reading->values[counter_i]))
			group->lost = true;
	return !group->lost;
}
