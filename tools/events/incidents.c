// SPDX-License-Identifier: GPL-2.0-only
/* The driver's record of trouble that may have falsified a block's counts. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "events/events.h"

/* Counts that are lost for less than one part in this many of an interval cast no doubt on it. */
#define NEGLIGIBLE	200

static const struct block_incidents *find_block(const struct incidents *incidents,
						const struct pmu *pmu)
{
	const struct block_incidents *block;

	vec_for_each(block, &incidents->blocks)
		if (block->pmu == pmu)
			return block;
	return NULL;
}

/*
 * Reading the files of every block at every interval would cost more than reading the
 * counters. The driver also sums them over the chip, so they are read only when that sum moves.
 */
static int read_chip_total(struct incidents *incidents, bool audit, struct error *error)
{
	char text[32] = "";
	ssize_t len = pread(audit ? incidents->audit_fd : incidents->chip_fd, text,
			    sizeof(text) - 1, 0);

	if (len <= 0) {
		int code = len ? errno : ENODATA;

		return error_system(error, code, "cannot read the chip's incidents: %s",
				    strerror(code));
	}
	incidents->chip_total = strtoull(text, NULL, 10);
	return 0;
}

/* Returns the file, or a negative errno. */
static int open_file(const struct pmu *pmu, const char *name, struct error *error)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", pmu->dir, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	return error_system(error, errno, "cannot open %s: %m%s", path,
			    errno == ENOENT ? "; after an upgrade, load the driver again" : "");
}

static int open_chip_total(struct incidents *incidents, const struct pmu *pmu, struct error *error)
{
	incidents->chip_fd = open_file(pmu, "chip_incidents", error);
	if (incidents->chip_fd < 0)
		return incidents->chip_fd;
	incidents->audit_fd = open_file(pmu, "chip_audit", error);
	if (incidents->audit_fd < 0) {
		close(incidents->chip_fd);
		return incidents->audit_fd;
	}
	incidents->has_chip = true;
	return read_chip_total(incidents, false, error);
}

static bool device_is_gone(const struct pmu *pmu)
{
	char port[SYSFS_TEXT_SIZE];

	return !sysfs_read(port, "%s/rdma_port", pmu->dir) || !strcmp(port, "none");
}

/* An RDMA port is never polled for wraps, a block is never removed, and idle has no hardware. */
bool incident_applies(const struct pmu *pmu, int kind)
{
	if (pmu->port)
		return kind != DOUBT_LATE_POLLS;
	if (pmu->chip)
		return kind < DOUBT_DEVICE_GONE;
	return kind == DOUBT_STRANDED_EVENTS;
}

int incidents_since_load(const struct pmu *pmu, uint64_t counts[NR_INCIDENT_KINDS],
			 struct error *error)
{
	int kind, ret;

	/* The other kinds each have a file of their name. */
	for (kind = 0; kind < DOUBT_DEVICE_GONE; kind++) {
		counts[kind] = 0;
		if (!incident_applies(pmu, kind))
			continue;
		ret = sysfs_read_number(pmu->dir, doubt_kinds[kind].name, 0, &counts[kind],
					error);
		if (ret)
			return ret;
	}
	counts[DOUBT_DEVICE_GONE] = pmu->port && device_is_gone(pmu);
	counts[DOUBT_STALE] = !counts[DOUBT_DEVICE_GONE] && rdma_is_stale(pmu);
	return 0;
}

int incidents_watch(struct incidents *incidents, const struct pmu *pmu, struct error *error)
{
	struct block_incidents *block;
	int ret;

	if (pmu->absence || pmu->origin != PMU_OURS || find_block(incidents, pmu))
		return 0;
	if (pmu->chip && !incidents->has_chip) {
		ret = open_chip_total(incidents, pmu, error);
		if (ret)
			return ret;
	}
	block = vec_add_new(&incidents->blocks, sizeof(*block));
	block->pmu = pmu;
	return incidents_since_load(pmu, block->since_load, error);
}

static unsigned int noticed(const struct block_incidents *block, enum window window)
{
	unsigned int kind, mask = 0;

	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		if (block->count[window][kind])
			mask |= BIT(kind);
	return mask;
}

/*
 * The kinds that reach from the interval before into this one. After a failed access, the next
 * good one catches up or repairs. Interference is repaired as it is found, after the counts.
 */
static unsigned int lasting_kinds(const struct incidents *incidents, const struct session *session)
{
	bool late = incidents->lag_ns * NEGLIGIBLE > session_length_ns(session, WINDOW_INTERVAL);

	if (session->previous_ns != incidents->read_ns)
		return 0;
	return BIT(DOUBT_ACCESS_ERRORS) | (late ? BIT(DOUBT_INTERFERENCE) : 0);
}

static void update_block(struct block_incidents *block, const uint64_t *since_load,
			 unsigned int lasting)
{
	unsigned int reaching = noticed(block, WINDOW_INTERVAL) & lasting;
	int kind, window;

	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
		uint64_t count = since_load[kind];

		/* A state holds in every interval until it ends, and then the totals catch up. */
		if (INCIDENT_STATES & BIT(kind)) {
			block->count[WINDOW_TOTAL][kind] = count;
		} else {
			count -= block->since_load[kind];
			block->count[WINDOW_TOTAL][kind] += count;
		}
		block->since_load[kind] = since_load[kind];
		block->count[WINDOW_INTERVAL][kind] = count;
		block->count[WINDOW_ACCRUED][kind] = block->count[WINDOW_TOTAL][kind];
	}
	for (window = 0; window < NR_WINDOWS; window++)
		block->doubts[window] = noticed(block, window);
	block->doubts[WINDOW_INTERVAL] |= reaching;
}

int incidents_read(struct incidents *incidents, const struct session *session, bool last,
		   struct error *error)
{
	uint64_t audited_ns = incidents->audited_ns ?: session->previous_ns;
	bool audit = last || session->read_ns - audited_ns >= incidents->audit_period_ns;
	unsigned int lasting = lasting_kinds(incidents, session);
	uint64_t old_total = incidents->chip_total;
	struct block_incidents *block;
	int ret;

	if (incidents->has_chip) {
		ret = read_chip_total(incidents, audit, error);
		if (ret)
			return ret;
	}
	vec_for_each(block, &incidents->blocks) {
		uint64_t since_load[NR_INCIDENT_KINDS];

		/* Idle and RDMA are not in the chip's sum, so their files are always read. */
		if (block->pmu->chip && incidents->chip_total == old_total &&
		    !block->doubts[WINDOW_INTERVAL])
			continue;
		ret = incidents_since_load(block->pmu, since_load, error);
		if (ret)
			return ret;
		update_block(block, since_load, lasting);
	}
	incidents->unaudited_ns = session->previous_ns - audited_ns;
	incidents->audited_ns = audit ? session->read_ns : audited_ns;
	incidents->read_ns = session->read_ns;
	incidents->lag_ns = now_ns() - session->read_ns;
	return 0;
}

void incidents_free(struct incidents *incidents)
{
	if (incidents->has_chip) {
		close(incidents->chip_fd);
		close(incidents->audit_fd);
	}
	incidents->has_chip = false;
	vec_free_items(&incidents->blocks);
}

unsigned int incidents_mask(const struct incidents *incidents, const struct pmu *pmu,
			    enum window window)
{
	const struct block_incidents *block = find_block(incidents, pmu);

	return block ? block->doubts[window] : 0;
}
