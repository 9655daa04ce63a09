// SPDX-License-Identifier: GPL-2.0-only
/* The driver's record of trouble that may have falsified a block's counts. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/incidents.h"

const struct incident_kind incident_kinds[NR_INCIDENT_KINDS] = {
	{ "late_polls", "read too late to rule out a missed wrap" },
	{ "access_errors", "a register access or a firmware query failed" },
	{ "interference", "something else cleared, stopped or retargeted the counters" },
	{ "device_gone", "the RDMA device was removed" },
};

static const struct block_incidents *find_block(const struct incidents *incidents,
						const struct pmu *pmu)
{
	const struct block_incidents *block;

	vec_for_each(block, &incidents->blocks)
		if (block->pmu == pmu)
			return block;
	return NULL;
}

/* One number tells whether any block's three files need reading. */
static uint64_t read_chip_total(const struct incidents *incidents)
{
	char text[32] = "";

	if (pread(incidents->chip_fd, text, sizeof(text) - 1, 0) <= 0)
		die("cannot read chip_incidents: %s", strerror(errno));
	return strtoull(text, NULL, 10);
}

uint64_t incidents_since_load(const struct pmu *pmu, int kind)
{
	char *port;
	bool gone;

	if (kind != INCIDENT_DEVICE_GONE)
		return read_number(pmu->dir, incident_kinds[kind].name, 0);
	if (!pmu->port)
		return 0;
	port = read_text(pmu->dir, "rdma_port");
	gone = !port || !strcmp(port, "none");
	free(port);
	return gone;
}

void incidents_watch(struct incidents *incidents, const struct pmu *pmu)
{
	struct block_incidents *block;
	int kind;

	if (!(pmu->chip || pmu->port) || find_block(incidents, pmu))
		return;
	if (pmu->chip && !incidents->has_chip) {
		char *path = format("%s/chip_incidents", pmu->dir);

		incidents->chip_fd = open(path, O_RDONLY | O_CLOEXEC);
		if (incidents->chip_fd < 0)
			die("cannot open %s: %s", path, strerror(errno));
		incidents->has_chip = true;
		incidents->chip_total = read_chip_total(incidents);
		free(path);
	}
	block = zalloc(sizeof(*block));
	block->pmu = pmu;
	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		block->since_load[kind] = incidents_since_load(pmu, kind);
	vec_add(&incidents->blocks, block);
}

static void update_block(struct block_incidents *block, bool may_have_changed)
{
	int kind;

	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
		uint64_t last = block->since_load[kind];
		uint64_t now = may_have_changed ? incidents_since_load(block->pmu, kind) : last;
		/* A device that has gone spoils every later interval too. */
		uint64_t count = kind == INCIDENT_DEVICE_GONE ? now : now - last;

		block->since_load[kind] = now;
		block->count[WINDOW_INTERVAL][kind] = count;
		block->count[WINDOW_TOTAL][kind] += count;
		block->count[WINDOW_ACCRUED][kind] += count;
	}
}

void incidents_read(struct incidents *incidents)
{
	uint64_t total = incidents->has_chip ? read_chip_total(incidents) : 0;
	struct block_incidents *block;

	vec_for_each(block, &incidents->blocks)
		update_block(block, block->pmu->port || total != incidents->chip_total);
	incidents->chip_total = total;
}

unsigned int incidents_mask(const struct incidents *incidents, const struct pmu *pmu,
			    enum window window)
{
	const struct block_incidents *block = find_block(incidents, pmu);
	unsigned int kind, mask = 0;

	for (kind = 0; block && kind < NR_INCIDENT_KINDS; kind++)
		if (block->count[window][kind])
			mask |= 1U << kind;
	return mask;
}

char *incidents_names(unsigned int mask, const char *separator)
{
	char *names = zalloc(1);
	int kind;

	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		if (mask & 1U << kind)
			append(&names, separator, incident_kinds[kind].name);
	return names;
}
