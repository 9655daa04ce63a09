/* SPDX-License-Identifier: GPL-2.0-only */
/* Control of the counter model from a guest program, which must start as root. */
#ifndef BFSIM_H
#define BFSIM_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "bfsim_abi.h"

#define BFSIM_SECOND 1000000000ULL

struct bfsim_reply {
	int64_t status;
	uint64_t value[4];
};

/* The control page, or NULL if /dev/mem is closed. */
static inline void *bfsim_page(void)
{
	static void *page;
	void *mapped;
	int fd;

	if (page)
		return page;
	fd = open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	mapped = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, BFSIM_CONTROL);
	close(fd);
	if (mapped != MAP_FAILED)
		page = mapped;
	return page;
}

/* @word holds the operation and its arguments. */
static inline struct bfsim_reply bfsim_call(const uint64_t word[8])
{
	struct bfsim_reply reply = { .status = -1 };
	void *page = bfsim_page();

	if (!page)
		err(1, "cannot map the model's control page");
	asm volatile("ldp x0, x1, [%1]\n"
		     "ldp x2, x3, [%1, #16]\n"
		     "ldp x4, x5, [%1, #32]\n"
		     "ldp x6, x7, [%1, #48]\n"
		     "str xzr, [%0]\n"
		     "stp x0, x1, [%2]\n"
		     "stp x2, x3, [%2, #16]\n"
		     "str x4, [%2, #32]\n"
		     : : "r" (page), "r" (word), "r" (&reply)
		     : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "memory");
	return reply;
}

static inline struct bfsim_reply bfsim_checked(const uint64_t word[8])
{
	struct bfsim_reply reply = bfsim_call(word);

	if (reply.status)
		errx(1, "the model refuses these arguments");
	return reply;
}

/* For example bfsim(BFSIM_TRUTH, block, code).value[0]. Exits on bad arguments. */
#define bfsim(...) bfsim_checked((const uint64_t[8]) { __VA_ARGS__ })

/* The index of a block such as "llt0", or -1. */
static inline int bfsim_block(const char *name)
{
	for (int block = 0; ; block++) {
		const uint64_t word[8] = { BFSIM_NAME, block };
		struct bfsim_reply reply = bfsim_call(word);

		if (reply.status)
			return -1;
		if (!strncmp((char *)reply.value, name, BFSIM_NAME_SIZE))
			return block;
	}
}

/* Sleep while exactly @ns of model time pass, and leave the model paused. */
static inline void bfsim_run(uint64_t ns)
{
	struct timespec left = { ns / BFSIM_SECOND, ns % BFSIM_SECOND };

	if (ns)
		bfsim(BFSIM_RESUME, ns);
	while (nanosleep(&left, &left))
		;
	bfsim(BFSIM_PAUSE);
}

#endif
