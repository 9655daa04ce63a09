// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checking that the weights of the driver's samples add up to the count. The kernel gives a module
 * no proper way to emit a sample, so a vendor's changes could break this and leave counting whole.
 */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor/internal.h"

#define SUBJECT		"samples"
#define SAMPLE_HZ	100
/* A power of two, with room for the samples of over a second. */
#define DATA_PAGES	1

struct weighted_sample {
	struct perf_event_header header;
	uint64_t weight;
	uint64_t count;		/* of the event, when the sample was taken */
};

struct weights {
	uint64_t samples, sum;
	uint64_t count;		/* at the last sample */
};

/* Nothing has been taken out of the ring, so its records lie in one piece from the start. */
static void add_up(const struct perf_event_mmap_page *ring, struct weights *weights)
{
	const char *at = (const char *)ring + ring->data_offset, *end = at + ring->data_head;

	while (at < end) {
		const struct weighted_sample *sample = (const void *)at;

		if (!sample->header.size)
			return;
		at += sample->header.size;
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		weights->samples++;
		weights->sum += sample->weight;
		weights->count = sample->count;
	}
}

/* Returns 0, -EBUSY if the event got no counter, or another negative errno. */
static int take_samples(int fd, struct weights *weights)
{
	size_t size = (1 + DATA_PAGES) * getpagesize();
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint64_t count;
	int ret = 0;

	if (ring == MAP_FAILED)
		return -errno;
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) || usleep(1000 * CHECK_SAMPLES_MS) ||
	    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) || read(fd, &count, sizeof(count)) < 0)
		ret = -errno;
	else if (!count)
		ret = -EBUSY;
	else
		add_up(ring, weights);
	munmap(ring, size);
	return ret;
}

static int sample_clock(const struct pmu *pmu, struct weights *weights, struct error *error)
{
	struct perf_event_attr attr = {
		.type = pmu->type,
		.size = sizeof(attr),
		.disabled = true,
		.freq = true,
		.sample_freq = SAMPLE_HZ,
		.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ,
	};
	struct encoding encoding;
	int fd, ret;

	ret = encode_event(pmu, "clock_cycles", &encoding, error);
	if (ret)
		return ret;
	attr.config = encoding.config[0];
	fd = syscall(SYS_perf_event_open, &attr, -1, pmu->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;
	ret = take_samples(fd, weights);
	close(fd);
	return ret;
}

static void judge_weights(struct findings *findings, const struct pmu *pmu,
			  const struct weights *weights)
{
	if (!weights->samples)
		findings_add(findings, VERDICT_FAILED, SUBJECT,
			     "%s counts, but gives no samples: perf record does not work on this kernel",
			     pmu->block);
	else
		findings_add(findings,
			     weights->sum == weights->count ? VERDICT_PASSED : VERDICT_FAILED,
			     SUBJECT, "%lu of %s weigh %lu cycles, of %lu counted",
			     weights->samples, pmu->block, weights->sum, weights->count);
}

int check_samples(struct findings *findings, struct error *error)
{
	const struct patient *patient;
	struct weights weights = {};
	int ret;

	vec_for_each(patient, &findings->patients) {
		if (!(patient->clock_hz > 0))
			continue;
		ret = sample_clock(patient->pmu, &weights, error);
		if (ret == -EBUSY)
			continue;
		if (ret && ret != -EOPNOTSUPP)
			return error_system(error, -ret, "cannot sample %s: %s", patient->pmu->name,
					    strerror(-ret));
		if (ret)
			findings_add(findings, VERDICT_NOTE, SUBJECT,
				     "the driver was built without sampling");
		else
			judge_weights(findings, patient->pmu, &weights);
		return 0;
	}
	findings_add(findings, VERDICT_NOTE, SUBJECT,
		     "were not checked, as no block's clock could be counted");
	return 0;
}
