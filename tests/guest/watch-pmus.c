// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays udev while a command runs: for each PMU that the kernel announces, prints its name and
 * whether it has its events by then. On a guest with one CPU, it preempts the command to look.
 *
 *   watch-pmus COMMAND...
 */
#define _GNU_SOURCE
#include <err.h>
#include <limits.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADDED	"add@"

static void look(int uevents)
{
	char message[2048] = "", path[PATH_MAX];
	const char *name;

	if (recv(uevents, message, sizeof(message) - 1, 0) < 0)
		err(1, "recv");
	name = strstr(message, "/bf_pmc_");
	if (strncmp(message, ADDED, strlen(ADDED)) || !name)
		return;
	snprintf(path, sizeof(path), "/sys%s/events", message + strlen(ADDED));
	printf("%s %s\n", name + 1, access(path, F_OK) ? "bare" : "complete");
}

int main(int argc, char **argv)
{
	const struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	const struct sched_param urgent = { .sched_priority = 99 };
	struct pollfd uevents = { .events = POLLIN };
	int status;

	if (argc < 2)
		errx(2, "usage: watch-pmus COMMAND...");
	uevents.fd = socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT);
	if (uevents.fd < 0 || bind(uevents.fd, (const struct sockaddr *)&kernel, sizeof(kernel)))
		err(1, "cannot listen to the kernel");
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent))
		err(1, "sched_setscheduler");
	if (!fork()) {
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	for (;;) {
		if (poll(&uevents, 1, 100) > 0)
			look(uevents.fd);
		else if (waitpid(-1, &status, WNOHANG))
			return !!status;
	}
}
