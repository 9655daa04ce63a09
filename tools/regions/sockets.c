// SPDX-License-Identifier: GPL-2.0-only
/* The sockets at which programs find the recorder. */
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "regions/internal.h"

/* Returns the socket, or a negative errno. */
static int listen_at(const char *name, bool abstract)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), ret;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name) + 1;

	if (fd < 0)
		return -errno;
	strcpy(address.sun_path + abstract, name);
	if (!bind(fd, (struct sockaddr *)&address, size) && !listen(fd, MARKER_BACKLOG))
		return fd;
	ret = -errno;
	close(fd);
	return ret;
}

/*
 * An abstract name holds in one network namespace, and for one recorder. A path holds in all.
 * It is under /tmp, since another user may be unable to enter root's TMPDIR.
 */
static int listen_in_folder(struct marker_sockets *sockets)
{
	int fd;

	strcpy(sockets->folder, "/tmp/bfpmu-XXXXXX");
	if (!mkdtemp(sockets->folder)) {
		*sockets->folder = '\0';
		return -errno;
	}
	sprintf(sockets->path, "%s/markers", sockets->folder);
	fd = listen_at(sockets->path, false);
	if (fd >= 0) {
		/* The program may run as any user. */
		chmod(sockets->path, 0666);
		chmod(sockets->folder, 0711);
	}
	return fd;
}

int marker_sockets_open(struct marker_sockets *sockets, struct vec *warnings, struct error *error)
{
	int own = listen_in_folder(sockets), public = listen_at(BFPMU_SOCKET, true);
	const char *cause = public == -EADDRINUSE ? "another recording is under way" :
						    strerror(-public);

	sockets->fds[MARKER_SOCKET_OWN] = own < 0 ? -1 : own;
	sockets->fds[MARKER_SOCKET_PUBLIC] = public < 0 ? -1 : public;
	sprintf(sockets->environment, BFPMU_VARIABLE "=%s", own < 0 ? "" : sockets->path);
	if (own < 0 && public < 0)
		return error_system(error, -own, "cannot make a socket for markers in /tmp: %s",
				    strerror(-own));
	if (public < 0)
		vec_add_text(warnings, "only programs that inherit %s can mark regions: %s",
			     BFPMU_VARIABLE, cause);
	return 0;
}

static void interrupt(int number)
{
}

void marker_alarm_start(struct marker_alarm *saved)
{
	const struct itimerval often = { .it_interval.tv_usec = 1000, .it_value.tv_usec = 1000 };
	const struct sigaction action = { .sa_handler = interrupt };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	sigaction(SIGALRM, &action, &saved->action);
	sigprocmask(SIG_UNBLOCK, &signals, &saved->mask);
	setitimer(ITIMER_REAL, &often, &saved->timer);
}

void marker_alarm_stop(const struct marker_alarm *saved)
{
	setitimer(ITIMER_REAL, &saved->timer, NULL);
	sigprocmask(SIG_SETMASK, &saved->mask, NULL);
	sigaction(SIGALRM, &saved->action, NULL);
}

void marker_socket_close(int fd)
{
	struct marker_alarm saved;

	marker_alarm_start(&saved);
	close(fd);
	marker_alarm_stop(&saved);
}

void marker_sockets_close(struct marker_sockets *sockets)
{
	int i;

	for (i = 0; i < NR_MARKER_SOCKETS; i++)
		if (sockets->fds[i] >= 0)
			marker_socket_close(sockets->fds[i]);
	if (*sockets->folder) {
		unlink(sockets->path);
		rmdir(sockets->folder);
	}
}
