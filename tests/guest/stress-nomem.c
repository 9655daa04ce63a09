// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes one system call while the kernel fails its nth allocation. Prints how many
 * allocations it fell short of that, and the call's errno. The call's later allocations
 * fail as failslab is set to fail them for marked tasks.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_file(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 1000000 };
	int control, mark, fd = -1, error;
	char text[64] = "";
	long result;

	if (argc != 5)
		errx(2, "give N, then: write FILE TEXT, read|load FILE - or sample TYPE CONFIG");
	control = open_file("/proc/thread-self/fail-nth", O_RDWR);
	mark = open_file("/proc/thread-self/make-it-fail", O_WRONLY);
	if (!strcmp(argv[2], "sample")) {
		attr.type = strtoul(argv[3], NULL, 0);
		attr.config = strtoul(argv[4], NULL, 0);
	} else {
		fd = open_file(argv[3], *argv[2] == 'w' ? O_WRONLY : O_RDONLY);
	}

	if (write(control, argv[1], strlen(argv[1])) < 0 || write(mark, "1", 1) < 0)
		err(1, "cannot arm the fault");
	if (fd < 0)
		result = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	else if (*argv[2] == 'w')
		result = write(fd, argv[4], strlen(argv[4]));
	else if (*argv[2] == 'l')
		result = syscall(SYS_finit_module, fd, "", 0);
	else
		result = read(fd, text, sizeof(text));
	error = result < 0 ? errno : 0;

	if (write(mark, "0", 1) < 0 || pread(control, text, sizeof(text), 0) < 0 ||
	    write(control, "0", 1) < 0)
		err(1, "cannot disarm the fault");
	printf("%d %d\n", atoi(text), error);
	return 0;
}
