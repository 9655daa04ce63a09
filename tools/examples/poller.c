// SPDX-License-Identifier: GPL-2.0-only
/*
 * The example of docs/guides/burst.md. One thread polls a queue all the time, as a data plane does,
 * and so tops any plain profile. The other rebuilds an index once, for 5% of the run.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <bfpmu.h>

#define RECORDS		(1 << 20)	/* 64 MiB, which outgrows the cache */
#define QUIET_US	475000
#define REBUILD_NS	50000000

static struct record {
	uint64_t key;
	char value[56];
} records[RECORDS];

static atomic_bool stopping;

static void *poll_queue(void *unused)
{
	while (!stopping)
		;
	return unused;
}

static int64_t time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noinline)) uint64_t rebuild_index(void)
{
	int64_t end = time_ns() + REBUILD_NS;
	uint64_t sum = 0;

	while (time_ns() < end)
		for (int i = 0; i < RECORDS; i++)
			sum += records[i].key;
	return sum;
}

int main(void)
{
	pthread_t poller;
	uint64_t sum;

	memset(records, 1, sizeof(records));
	if (pthread_create(&poller, NULL, poll_queue, NULL))
		return 1;
	usleep(QUIET_US);
	bfpmu_begin("maintenance");
	sum = rebuild_index();
	bfpmu_end("maintenance");
	usleep(QUIET_US);
	stopping = 1;
	pthread_join(poller, NULL);
	printf("The index has the checksum %#llx.\n", (unsigned long long)sum);
	return 0;
}
