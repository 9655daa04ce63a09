// SPDX-License-Identifier: GPL-2.0-only
/*
 * The example of docs/guides/memory.md: a benchmark of a flow table. Forwarding keeps to a few busy
 * flows, which fit in the cache. Expiry looks at every flow, and so streams the table from DRAM.
 * Build it with -DFIXED for the version that does not.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <bfpmu.h>

#define FLOWS		(1 << 20)	/* 64 MiB */
#define BUSY_FLOWS	(1 << 15)	/* 2 MiB */
#define PACKETS		(1 << 19)	/* in a round */
#define LIFETIME	4096		/* in rounds */
#define MAX_ROUNDS	1000000

/* One cache line. */
struct flow {
	uint8_t key[40];
	uint64_t packets, bytes;
	uint32_t port, deadline;
} __attribute__((aligned(64)));

static struct flow flows[FLOWS];

#ifdef FIXED
/* Expiry reads nothing else of most flows, and here a cache line holds sixteen of these. */
static uint32_t deadlines[FLOWS];
#define DEADLINE(i)	deadlines[i]
#else
#define DEADLINE(i)	flows[i].deadline
#endif

static void fill(void)
{
	for (uint32_t i = 0; i < FLOWS; i++) {
		flows[i].port = i % 2;
		DEADLINE(i) = i / (FLOWS / LIFETIME);
	}
}

static void forward(uint32_t *seed)
{
	for (int packet = 0; packet < PACKETS; packet++) {
		struct flow *flow;

		*seed = *seed * 1664525 + 1013904223;
		flow = &flows[(*seed >> 16) % BUSY_FLOWS];
		flow->packets++;
		flow->bytes += 64 + *seed % 1024;
	}
}

/* Returns the bytes of the flows that it ended. A new flow takes the place of each. */
static uint64_t expire(uint32_t now)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < FLOWS; i++) {
		if (DEADLINE(i) > now)
			continue;
		bytes += flows[i].bytes;
		flows[i].packets = 0;
		flows[i].bytes = 0;
		DEADLINE(i) = now + LIFETIME;
	}
	return bytes;
}

int main(int argc, char **argv)
{
	char *end = "";
	long rounds = argc > 1 ? strtol(argv[1], &end, 10) : 500;
	uint64_t bytes = 0;
	uint32_t seed = 1;

	if (argc > 2 || *end || rounds < 1 || rounds > MAX_ROUNDS) {
		fprintf(stderr, "usage: %s [ROUNDS, from 1 to %d]\n", argv[0], MAX_ROUNDS);
		return 2;
	}
	fill();

	bfpmu_begin("forward");
	for (long round = 0; round < rounds; round++)
		forward(&seed);
	bfpmu_end("forward");

	bfpmu_begin("expire");
	for (long round = 0; round < rounds; round++)
		bytes += expire(round);
	bfpmu_end("expire");

	printf("The flows that expired had carried %llu bytes.\n", (unsigned long long)bytes);
	return 0;
}
