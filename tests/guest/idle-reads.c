// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints /proc/interrupts before and after reading inherited perf events many
 * times. A shell would disturb the other CPUs by starting processes.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TABLE_SIZE 8192

static void note(int interrupts, char *table)
{
	if (pread(interrupts, table, TABLE_SIZE - 1, 0) <= 0)
		err(1, "/proc/interrupts");
}

int main(int argc, char **argv)
{
	static char before[TABLE_SIZE], after[TABLE_SIZE], reading[256];
	int interrupts = open("/proc/interrupts", O_RDONLY);

	if (argc < 3)
		errx(2, "usage: idle-reads TIMES FD...");

	/* Let the work that starting this program left behind finish. */
	sleep(1);
	note(interrupts, before);
	for (int times = atoi(argv[1]); times > 0; times--)
		for (int i = 2; i < argc; i++)
			if (read(atoi(argv[i]), reading, sizeof(reading)) <= 0)
				err(1, "event %s", argv[i]);
	note(interrupts, after);

	printf("%s%s", before, after);
	return 0;
}
