// SPDX-License-Identifier: GPL-2.0-only
/* A set of perf events that are opened together and read over the same windows. */
#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/grouping.h"
#include "lib/session.h"

/* For whatever else is open: inherited files, the output, sysfs. */
#define SPARE_FILES	64

struct group_reading {
	uint64_t nr;
	uint64_t enabled;
	uint64_t running;
	uint64_t values[PACK_MAX_GROUP];
};

struct counter *session_counter(struct session *session, const struct pmu *pmu,
				const char *terms)
{
	struct encoding encoding;
	struct counter *counter;
	char *error = pmu_encode(pmu, terms, &encoding);

	if (error)
		die_usage("%s", error);
	vec_for_each(counter, &session->counters)
		if (counter->pmu == pmu &&
		    !memcmp(counter->encoding.config, encoding.config, sizeof(encoding.config)))
			return counter;

	counter = zalloc(sizeof(*counter));
	counter->pmu = pmu;
	counter->name = pmu_find_event(pmu, terms) ?: format("%s", terms);
	counter->encoding = encoding;
	vec_add(&session->counters, counter);
	return counter;
}

void session_bundle(struct session *session, const struct vec *counters)
{
	const struct counter *counter;
	const struct pmu *pmu;

	vec_for_each(pmu, pmus()) {
		struct vec bundle = {};

		vec_for_each(counter, counters)
			if (counter->pmu == pmu)
				vec_add_once(&bundle, counter);
		if (bundle.len)
			vec_add(&session->bundles,
				memcpy(zalloc(sizeof(bundle)), &bundle, sizeof(bundle)));
	}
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
	int fd;

	free(pmu_encode(pmu, vec_at(&pmu->events, 0) ?: "event=0", &encoding));
	fd = open_event(pmu, &encoding, -1);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static void allow_files(struct session *session)
{
	size_t events = session->counters.len;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	session->file_limit = limit;
	/* Only root may raise the hard limit; for others, open_group() reports the shortage. */
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_max < events + SPARE_FILES) {
		limit.rlim_max = events + SPARE_FILES;
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static const char *remedy(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return "; run as root, or see 'bfpmu doctor'";
	case EMFILE:
		return "; each event takes a file, so ask for fewer or raise 'ulimit -Hn'";
	default:
		return "";
	}
}

static void open_group(const struct group *group)
{
	struct counter *counter;
	int leader = -1;

	vec_for_each(counter, &group->counters) {
		counter->fd = open_event(group->pmu, &counter->encoding, leader);
		if (counter->fd < 0)
			die("cannot open %s/%s/: %s%s", group->pmu->name, counter->name,
			    strerror(errno), remedy(errno));
		if (leader < 0)
			leader = counter->fd;
	}
}

static int leader_fd(const struct group *group)
{
	const struct counter *leader = group->counters.items[0];

	return leader->fd;
}

double group_counted(const struct group *group, enum window window)
{
	if (!group->enabled[window])
		return 0;
	return fmin(1, (double)group->running[window] / group->enabled[window]);
}

static long double scaled(uint64_t count, const struct group *group, enum window window)
{
	if (!group->running[window])
		return NAN;
	if (group->running[window] >= group->enabled[window])
		return count;
	return roundl((long double)count * group->enabled[window] / group->running[window]);
}

static void update_counter(struct counter *counter, uint64_t value)
{
	const struct group *group = counter->group;
	uint64_t delta = value - counter->last;
	int window;

	counter->last = value;
	if (counter->encoding.snapshot) {
		for (window = 0; window < NR_WINDOWS; window++)
			counter->count[window] = value;
		return;
	}
	counter->sum += delta;
	counter->count[WINDOW_INTERVAL] = scaled(delta, group, WINDOW_INTERVAL);
	counter->count[WINDOW_TOTAL] = scaled(counter->sum, group, WINDOW_TOTAL);
	if (group->running[WINDOW_INTERVAL])
		counter->count[WINDOW_ACCRUED] += counter->count[WINDOW_INTERVAL];
}

static void advance(uint64_t *windows, uint64_t *last, uint64_t now)
{
	windows[WINDOW_INTERVAL] = now - *last;
	windows[WINDOW_TOTAL] += now - *last;
	windows[WINDOW_ACCRUED] += now - *last;
	*last = now;
}

static void read_group(struct group *group, bool first)
{
	struct group_reading reading;
	ssize_t size = offsetof(struct group_reading, values) +
		       group->counters.len * sizeof(reading.values[0]);
	ssize_t got = read(leader_fd(group), &reading, size);
	size_t i;

	if (got != size)
		die("cannot read %s: %s", group->pmu->name,
		    got < 0 ? strerror(errno) : "the kernel has broken up a group");
	if (first) {
		group->last_enabled = reading.enabled;
		group->last_running = reading.running;
	}
	advance(group->enabled, &group->last_enabled, reading.enabled);
	advance(group->running, &group->last_running, reading.running);
	for (i = 0; i < group->counters.len; i++) {
		struct counter *counter = group->counters.items[i];

		if (first)
			counter->last = reading.values[i];
		update_counter(counter, reading.values[i]);
	}
}

/* Always in the same order, so that every group's window has the same length. */
static void read_groups(struct session *session, bool first)
{
	struct group *group;

	vec_for_each(group, &session->groups)
		read_group(group, first);
}

void session_start(struct session *session)
{
	const struct group *group;

	pack_groups(session);
	allow_files(session);
	vec_for_each(group, &session->groups)
		open_group(group);
	vec_for_each(group, &session->groups)
		if (ioctl(leader_fd(group), PERF_EVENT_IOC_ENABLE, 0))
			die("cannot start %s: %s", group->pmu->name, strerror(errno));
	session->start_ns = now_ns();
	session->read_ns = session->start_ns;
	read_groups(session, true);
}

void session_read(struct session *session)
{
	advance(session->length_ns, &session->read_ns, now_ns());
	read_groups(session, false);
}

uint64_t session_next_tick(const struct session *session, uint64_t interval_ns)
{
	return session->read_ns + interval_ns - session->length_ns[WINDOW_TOTAL] % interval_ns;
}

void session_flush(const struct session *session)
{
	const struct group *group;

	/* An RDMA port is queried ten times a second, and whenever an event is opened. */
	vec_for_each(group, &session->groups)
		if (group->pmu->port)
			session_probe(group->pmu);
}

void session_close(struct session *session)
{
	const struct counter *counter;

	vec_for_each(counter, &session->counters)
		close(counter->fd);
}
