// SPDX-License-Identifier: GPL-2.0-only
/* Carries out the requests of agent.py, which arrive on standard input. */
#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "bfsim.h"

enum agent_op {
	AGENT_SYSCALL,	/* number, six arguments, mask of those that are offsets into the data */
	AGENT_READ,	/* data: path */
	AGENT_WRITE,	/* data: path, NUL, contents */
	AGENT_SHELL,	/* uid; data: script */
	AGENT_START,	/* the same, without waiting */
	AGENT_MODEL,	/* the model's eight words */
	AGENT_RUN,	/* nanoseconds */
};

struct request {
	uint32_t op, size;
	uint64_t arg[8];
};

/* Stream 0 ends a request. Before that, 1 and 2 carry output. */
struct reply {
	uint32_t stream, size;
	int64_t result;
};

static bool spin;

static void wait_for_port(short events)
{
	struct pollfd port = { .fd = STDIN_FILENO, .events = events };

	/* Under icount, idling while the host thinks would let hours go by. */
	if (spin)
		asm volatile("yield");
	else
		poll(&port, 1, -1);
}

static void receive(void *data, size_t size)
{
	while (size) {
		ssize_t done = read(STDIN_FILENO, data, size);

		if (done > 0) {
			data += done;
			size -= done;
		} else {
			wait_for_port(POLLIN);
		}
	}
}

static void transmit(const void *data, size_t size)
{
	while (size) {
		ssize_t done = write(STDIN_FILENO, data, size);

		if (done > 0) {
			data += done;
			size -= done;
		} else {
			wait_for_port(POLLOUT);
		}
	}
}

static void reply(int stream, int64_t result, const void *data, size_t size)
{
	struct reply head = { stream, size, result };

	transmit(&head, sizeof(head));
	transmit(data, size);
}

static int64_t or_errno(int64_t result)
{
	return result < 0 ? -errno : result;
}

/* Pass on all that can be read now. Returns what the last read did. */
static int64_t forward(int fd, int stream)
{
	static char chunk[65536];
	ssize_t size;

	while ((size = read(fd, chunk, sizeof(chunk))) > 0)
		reply(stream, 0, chunk, size);
	return or_errno(size);
}

static int64_t read_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	int64_t result;

	if (fd < 0)
		return -errno;
	result = forward(fd, 1);
	close(fd);
	return result;
}

static int64_t write_file(const char *path, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	size_t skip = strlen(path) + 1;
	int64_t result;

	if (fd < 0)
		return -errno;
	result = or_errno(write(fd, path + skip, size - skip));
	close(fd);
	return result;
}

static pid_t start(const char *script, uid_t uid, int out, int error)
{
	int started[2];
	pid_t pid;
	char none;

	if (pipe2(started, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid) {
		/* Its process group must exist before the host can signal it. */
		close(started[1]);
		read(started[0], &none, 1);
		close(started[0]);
		return pid;
	}
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(error, STDERR_FILENO);
	if (uid && (setgroups(0, NULL) || setgid(uid) || setuid(uid)))
		err(126, "uid %u", uid);
	execl("/bin/sh", "sh", "-c", script, NULL);
	err(127, "/bin/sh");
}

static int64_t shell(const char *script, uid_t uid)
{
	struct pollfd fds[3] = { };
	int out[2], error[2], status;
	pid_t pid;

	if (pipe2(out, O_CLOEXEC) || pipe2(error, O_CLOEXEC))
		return -errno;
	pid = start(script, uid, out[1], error[1]);

	/* Wait for the shell, not for the pipes, which its daemons may keep open. */
	fds[0].fd = syscall(SYS_pidfd_open, pid, 0);
	fds[1].fd = out[0];
	fds[2].fd = error[0];
	for (int i = 0; i < 3; i++) {
		fds[i].events = POLLIN;
		if (fcntl(fds[i].fd, F_SETFL, O_NONBLOCK))
			err(1, "watching the shell");
	}
	while (!fds[0].revents) {
		poll(fds, 3, -1);
		forward(out[0], 1);
		forward(error[0], 2);
	}
	for (int i = 0; i < 3; i++)
		close(fds[i].fd);
	close(out[1]);
	close(error[1]);
	return waitpid(pid, &status, 0) < 0 ? -errno : status;
}

static int64_t call_model(const uint64_t *word)
{
	struct bfsim_reply answer;
	struct timespec now;

	if (!bfsim_page())
		return -errno;
	clock_gettime(CLOCK_MONOTONIC, &now);
	answer = bfsim_call(word);
	reply(1, 0, answer.value, sizeof(answer.value));
	return answer.status ? -EINVAL : (int64_t)(now.tv_sec * BFSIM_SECOND + now.tv_nsec);
}

static void serve(struct request *request, char *data)
{
	uint64_t *arg = request->arg;
	int64_t result = 0;

	switch (request->op) {
	case AGENT_SYSCALL:
		for (int i = 0; i < 6; i++)
			if (arg[7] >> i & 1)
				arg[i + 1] += (uintptr_t)data;
		result = or_errno(syscall(arg[0], arg[1], arg[2], arg[3], arg[4], arg[5], arg[6]));
		reply(0, result, data, request->size);
		return;
	case AGENT_READ:
		result = read_file(data);
		break;
	case AGENT_WRITE:
		result = write_file(data, request->size);
		break;
	case AGENT_SHELL:
		result = shell(data, arg[0]);
		break;
	case AGENT_START:
		result = start(data, arg[0], STDOUT_FILENO, STDERR_FILENO);
		break;
	case AGENT_MODEL:
		result = call_model(arg);
		break;
	case AGENT_RUN:
		bfsim_run(arg[0]);
		break;
	}
	reply(0, result, NULL, 0);
}

int main(int argc, char **argv)
{
	spin = argc > 1 && !strcmp(argv[1], "spin");
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	/* Map it now, as a test may lock the kernel down. */
	bfsim_page();
	reply(0, 0, NULL, 0);

	for (;;) {
		struct request request;
		char *data;

		receive(&request, sizeof(request));
		data = calloc(1, request.size + 1);
		if (!data)
			err(1, "request");
		receive(data, request.size);
		serve(&request, data);
		free(data);
	}
}
