// SPDX-License-Identifier: GPL-2.0-only
/* A set of perf events that are opened together and read over the same windows. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/internal.h"

/* The process has other files open too: inherited ones, the output, sysfs. */
#define SPARE_FILES	64
#define MOST_PASSES	4
/* A level of ethtool's covers this long, and its 32-bit counters take far longer to wrap. */
#define CHECK_PERIOD_NS	NSEC_PER_SEC
/* Looking at the slots in each of those would be over a third of the service's work. */
#define ALL_DAY_CHECKS	5

static bool is_alike(const struct counter *counter, const struct encoding *encoding,
		     const char *name)
{
	if (!counter->pmu->like)
		return !strcasecmp(counter->name, name);
	/* An event in bytes needs a counter of its own here, though not in the hardware. */
	return counter->encoding.scale == encoding->scale &&
	       !memcmp(counter->encoding.config, encoding->config, sizeof(encoding->config));
}

int session_counter(struct session *session, const struct pmu *pmu, const char *terms,
		    const struct counter **found, struct error *error)
{
	const char *name = pmu_find_event(pmu, terms) ?: terms;
	size_t name_size = strlen(name) + 1;
	struct encoding encoding;
	struct counter *counter;
	int ret;

	ret = encode_event(pmu, terms, &encoding, error);
	if (ret)
		return ret;
	vec_for_each(counter, &session->counters)
		if (counter->pmu == pmu && is_alike(counter, &encoding, name))
			break;
	if (!counter) {
		counter = vec_add_new(&session->counters, sizeof(*counter) + name_size);
		counter->pmu = pmu;
		counter->encoding = encoding;
		counter->fd = -1;
		counter->role = pmu->port ? rdma_role(name) : RDMA_NO_ERROR;
		memcpy(counter->name, name, name_size);
	}
	*found = counter;
	return 0;
}

static void bundle_pmus(struct session *session, const struct vec *pmus, const struct vec *counters)
{
	const struct counter *counter;
	const struct pmu *pmu;

	vec_for_each(pmu, pmus) {
		struct vec *bundle = NULL;

		vec_for_each(counter, counters) {
			if (counter->pmu != pmu || (bundle && vec_has(bundle, counter)))
				continue;
			if (!bundle)
				bundle = vec_add_new(&session->bundles, sizeof(*bundle));
			vec_add(bundle, counter);
		}
	}
}

void session_bundle(struct session *session, const struct board *board, const struct vec *counters)
{
	bundle_pmus(session, &board->pmus, counters);
	bundle_pmus(session, &board->foreign->pmus, counters);
}

static int open_event(const struct pmu *pmu, const struct encoding *encoding, int leader)
{
	struct perf_event_attr attr = {
		.type = pmu->type,
		.size = sizeof(attr),
		.config = encoding->config[0],
		.config1 = encoding->config[1],
		.config2 = encoding->config[2],
		.disabled = leader < 0,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return syscall(SYS_perf_event_open, &attr, -1, pmu->cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

int session_probe(const struct pmu *pmu)
{
	struct encoding encoding;
	struct error error = {};
	int fd;

	/* Any event will do, so terms that cannot be encoded are no reason to stop. */
	if (encode_event(pmu, vec_at(&pmu->events, 0) ?: "event=0", &encoding, &error))
		error_clear(&error);
	fd = open_event(pmu, &encoding, -1);
	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

int session_sample(const struct pmu *pmu, const char *terms, unsigned int us, uint64_t *count)
{
	struct group_reading reading;
	struct encoding encoding;
	struct error error = {};
	int fd, ret;

	ret = encode_event(pmu, terms, &encoding, &error);
	error_clear(&error);
	if (ret)
		return ret;
	fd = open_event(pmu, &encoding, -1);
	if (fd < 0)
		return -errno;
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) || usleep(us) ||
	    read(fd, &reading, sizeof(reading)) <= 0)
		ret = -EIO;
	else if (!reading.running)
		ret = -EBUSY;
	else
		*count = reading.values[0];
	close(fd);
	return ret;
}

static void allow_files(struct session *session)
{
	/* To follow the system, the next session is opened before this one is closed. */
	size_t events = session->counters.len * (session->all_day ? 2 : 1);
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	/* Only root may raise the hard limit; for others, open_group() reports the shortage. */
	if (limit.rlim_max < events + SPARE_FILES) {
		limit.rlim_max = events + SPARE_FILES;
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static const char *remedy(int code)
{
	switch (code) {
	case EACCES:
	case EPERM:
		return "; run as root, or see 'bfpmu doctor'";
	case EMFILE:
		return "; each event takes a file, so ask for fewer or raise 'ulimit -Hn'";
	default:
		return "";
	}
}

static int open_group(const struct session *session, struct group *group, struct error *error)
{
	/* Our driver gives ENXIO for a closed block, and perf gives ENODEV for an offline CPU. */
	int absent = group->pmu->origin == PMU_OURS ? ENXIO : ENODEV;
	struct counter *counter;
	int leader = -1;

	group->closed = group->pmu->absence;
	if (group->closed)
		return 0;
	if (pmu_is_netdev(group->pmu))
		return netdev_open(group, error);
	vec_for_each(counter, &group->counters) {
		counter->fd = open_event(group->pmu, &counter->encoding, leader);
		if (counter->fd < 0 && errno == absent && session->partial) {
			group->closed = true;
			return 0;
		}
		if (counter->fd < 0)
			return error_system(error, errno, "cannot open %s/%s/: %m%s",
					    group->pmu->name, counter->name, remedy(errno));
		if (leader < 0)
			leader = counter->fd;
	}
	return 0;
}

static int enable_group(const struct group *group, struct error *error)
{
	const struct counter *leader = group->counters.items[0];

	if (!group->closed && !group->crowded_out && !pmu_is_netdev(group->pmu) &&
	    ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0))
		return error_system(error, errno, "cannot start %s: %m", group->pmu->name);
	return 0;
}

enum { PORTS = 1, OTHERS = 2 };

static bool is_read(const struct group *group, unsigned int which)
{
	return !group->closed && !group->ended && which & (group->pmu->port ? PORTS : OTHERS);
}

/*
 * The driver adds the answer to a query to one event after another, and a read in between would
 * see errors without the flushes that explain them. So read a port until its counts stand.
 */
static int read_port(struct group *group, struct error *error)
{
	size_t size = group->counters.len * sizeof(group->reading.values[0]);
	uint64_t before[GROUP_MAX_COUNTERS];
	int ret, reads = 0;

	do {
		memcpy(before, group->reading.values, size);
		ret = own_read(group, error);
	} while (!ret && memcmp(before, group->reading.values, size) && ++reads < MOST_PASSES);
	return ret;
}

/* When a CPU goes offline the kernel breaks up its groups and stops their time, for good. */
static bool read_foreign(struct group *group)
{
	const struct counter *leader = group->counters.items[0];
	struct group_reading *reading = &group->reading;
	ssize_t size = offsetof(struct group_reading, values) +
		       group->counters.len * sizeof(reading->values[0]);

	if (pmu_is_netdev(group->pmu))
		return netdev_read(group);
	return read(leader->fd, reading, size) == size &&
	       (!group->last_enabled || reading->enabled > group->last_enabled);
}

/* Returns 1 if a read was held up, 0 if none was, or a negative errno. */
static int read_pass(struct session *session, unsigned int which, struct error *error)
{
	struct group *group;
	int ret = 0;

	if (which & OTHERS)
		session->read_ns = now_ns();
	vec_for_each(group, &session->groups) {
		if (!is_read(group, which))
			continue;
		if (group->pmu->origin == PMU_OURS) {
			int held_up = (group->pmu->port ? read_port : own_read)(group, error);

			if (held_up < 0)
				return held_up;
			ret |= held_up;
		} else if (!read_foreign(group)) {
			group_end(group);
		}
	}
	return ret;
}

/*
 * Groups are read one after another, each a little later than the last. Keeping to the same
 * order gives all of them windows of the same length. But CPU hotplug can hold up a read for
 * several intervals, and then all are read again.
 */
static int read_groups(struct session *session, unsigned int which,
		       void (*take)(struct group *group), struct error *error)
{
	struct group *group;
	int ret, passes = 0;

	do
		ret = read_pass(session, which, error);
	while (ret > 0 && ++passes < MOST_PASSES);
	if (ret < 0)
		return ret;
	vec_for_each(group, &session->groups)
		if (is_read(group, which))
			take(group);
	return 0;
}

int session_start(struct session *session, struct error *error)
{
	struct group *group;
	int ret = 0;

	group_counters(&session->counters, &session->bundles, &session->groups);
	allow_files(session);
	rdma_set_periods(&session->counters, session->all_day);
	vec_for_each(group, &session->groups) {
		ret = open_group(session, group, error);
		if (ret)
			return ret;
		group->accrues = session->accrues;
		group->crowded_out = slots_crowd_out(group);
		if (group->ethtool || has_few_counters(group->pmu))
			session->check_ns = now_ns() + CHECK_PERIOD_NS;
	}
	rdma_await(&session->groups);
	netdevs_refresh(&session->groups, true);
	vec_for_each(group, &session->groups)
		ret = ret ?: enable_group(group, error);

	ret = ret ?: read_groups(session, PORTS | OTHERS, group_skip, error);
	session->start_ns = session->read_ns;
	session->previous_ns = session->read_ns;
	return ret;
}

/* Where a total starts or ends, the interfaces must be @exact however short the interval. */
static void end_interval(struct session *session, bool exact)
{
	netdevs_refresh(&session->groups, exact);
	session->previous_ns = session->read_ns;
}

int session_read(struct session *session, struct error *error)
{
	end_interval(session, false);
	return read_groups(session, PORTS | OTHERS, group_update, error);
}

int session_read_last(struct session *session, struct error *error)
{
	int ret;

	end_interval(session, true);
	ret = read_groups(session, OTHERS, group_update, error);
	if (ret)
		return ret;
	rdma_refresh(&session->groups);
	return read_groups(session, PORTS, group_update, error);
}

int session_skip(struct session *session, struct error *error)
{
	int ret;

	end_interval(session, true);
	ret = read_groups(session, PORTS | OTHERS, group_skip, error);
	session->start_ns += session_length_ns(session, WINDOW_INTERVAL);
	return ret;
}

/*
 * The kernel stops scheduling a block's groups at the first that does not fit. So a group that can
 * never fit is disabled, or it would make estimates of those that share their counters with slots.
 */
static void follow_slots(struct group *group)
{
	const struct counter *leader = group->counters.items[0];

	if (group->crowded_out == slots_crowd_out(group))
		return;
	group->crowded_out = !group->crowded_out;
	group->clock.reopened = true;
	ioctl(leader->fd, group->crowded_out ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void session_check(struct session *session)
{
	uint64_t now = now_ns();
	struct group *group;

	if (!session->check_ns || now < session->check_ns)
		return;
	session->check_ns = now + CHECK_PERIOD_NS;
	session->checks++;
	vec_for_each(group, &session->groups) {
		if (group->closed || group->ended)
			continue;
		if (group->ethtool && now > group->reading.enabled + CHECK_PERIOD_NS / 2)
			netdev_read(group);
		if (!session->all_day || session->checks % ALL_DAY_CHECKS == 0)
			follow_slots(group);
	}
}

/* A PMU moves only once all its events are closed, so there is a gap, which is kept short. */
static int reopen_groups(const struct session *session, const struct vec *groups,
			 struct error *error)
{
	struct group *group;
	int ret;

	rdma_refresh(groups);
	vec_for_each(group, groups) {
		ret = own_read(group, error);
		if (ret < 0)
			return ret;
		own_close(group);
	}
	vec_for_each(group, groups) {
		ret = open_group(session, group, error) ?: enable_group(group, error);
		if (ret)
			return ret;
	}
	return 0;
}

static int follow_pmu(const struct session *session, const struct pmu *pmu, struct error *error)
{
	struct vec groups = {};
	struct group *group;
	size_t events = 0;
	int ret = 0;

	vec_for_each(group, &session->groups) {
		if (group->pmu != pmu || group->closed)
			continue;
		events += group->counters.len;
		vec_add(&groups, group);
	}
	if (events && own_pmu_would_move(pmu, events))
		ret = reopen_groups(session, &groups, error);
	vec_free(&groups);
	return ret;
}

int session_follow_owner(const struct session *session, const struct board *board,
			 struct error *error)
{
	const struct pmu *pmu;
	int ret = 0;

	vec_for_each(pmu, &board->pmus)
		ret = ret ?: follow_pmu(session, pmu, error);
	return ret;
}

void session_free(struct session *session)
{
	const struct counter *counter;
	struct group *group;

	vec_for_each(counter, &session->counters)
		if (counter->fd >= 0)
			close(counter->fd);
	vec_free_items(&session->counters);
	vec_for_each(group, &session->groups) {
		ethtool_close(group->ethtool);
		vec_free(&group->counters);
	}
	vec_free_items(&session->groups);
	vec_free_vecs(&session->bundles);
}

uint64_t session_length_ns(const struct session *session, enum window window)
{
	if (window == WINDOW_INTERVAL)
		return session->read_ns - session->previous_ns;
	return session->read_ns - session->start_ns;
}

uint64_t session_next_tick(const struct session *session, uint64_t interval_ns)
{
	uint64_t late = session_length_ns(session, WINDOW_TOTAL) % interval_ns;

	return session->read_ns - late + interval_ns;
}
