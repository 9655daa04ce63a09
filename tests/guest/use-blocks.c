// SPDX-License-Identifier: GPL-2.0-only
/* Gets each counter block's first use over with, by opening an event on it and closing it. */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	glob_t found = { };

	/* The idle and RDMA PMUs have no caps. */
	glob("/sys/bus/event_source/devices/bf_pmc_*/caps/../type", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = fopen(found.gl_pathv[i], "r");
		int fd;

		if (!file || fscanf(file, "%u", &attr.type) != 1)
			err(1, "%s", found.gl_pathv[i]);
		fclose(file);

		/* A block that is closed has had its first use too. */
		fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
		if (fd >= 0)
			close(fd);
		else if (errno != ENXIO)
			err(1, "%s", found.gl_pathv[i]);
	}
	return 0;
}
