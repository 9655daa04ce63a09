// SPDX-License-Identifier: GPL-2.0-only
/*
 * Having the perf tool sample every core's stack, and name its functions.
 *
 * "perf record" feeds "perf script" through a pipe, so symbols are resolved while their programs
 * run, and nothing is written to the card's flash. perf starts its own command only once it is
 * sampling, and ends with it. So that command tells us when to begin, and ends when we do.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/internal.h"

/* A poller that spins in its cache causes none of these. */
#define REFILLS		"l2d_cache_refill"
#define MOST_HZ		999
#define ALL_CORES_HZ	4000
/* It holds what comes while perf script is loading a program's symbols. */
#define PIPE_SIZE	(1 << 20)

#define NO_PERF	\
	"-g needs the perf tool: install linux-tools-$(uname -r) on Ubuntu, linux-perf on Debian, or perf on RHEL"

static void make_pipe(int *ends)
{
	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %m");
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
}

/* It gets @files as its first four, and none of the signals that are meant for us. */
static pid_t spawn(const char *const *argv, const int *files)
{
	int i, copies[4];
	pid_t pid = fork();
	sigset_t none;

	if (pid < 0)
		die("cannot start perf: %m");
	if (pid)
		return pid;
	for (i = 0; i < 4; i++)
		copies[i] = fcntl(files[i], F_DUPFD_CLOEXEC, 4);
	for (i = 0; i < 4; i++)
		dup2(copies[i], i);
	setsid();
	signal(SIGUSR1, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* A user's settings could change its output, or have it fetch symbols from the network. */
	setenv("PERF_CONFIG", "/dev/null", 1);
	setenv("LC_ALL", "C", 1);
	unsetenv("DEBUGINFOD_URLS");
	execvp(argv[0], (char **)argv);
	_exit(EXIT_FAILURE);
}

/* Ubuntu's perf is a script, which fails if the package for the running kernel is missing. */
static void check_installed(void)
{
	int status, null = open("/dev/null", O_RDWR | O_CLOEXEC);
	pid_t pid = spawn((const char *[]){ "perf", "--version", NULL },
			  (int []){ null, null, null, null });

	close(null);
	if (waitpid(pid, &status, 0) < 0 || status)
		die(NO_PERF);
}

/* Returns what it prints. */
static int start_script(struct perf_tool *perf, int data)
{
	static const char *const argv[] = {
		"perf", "script", "-i", "-", "-F", "comm,pid,tid,time,period,ip,sym,dso", "--ns",
		"--no-inline", "--show-lost-events", NULL,
	};
	int text[2];

	make_pipe(text);
	perf->own[1] = spawn(argv, (int []){ data, text[1], perf->messages, perf->messages });
	close(data);
	close(text[1]);
	fcntl(text[0], F_SETFL, O_NONBLOCK);
	return text[0];
}

/* Returns false if it cannot sample on that event. */
static bool start_record(struct perf_tool *perf, const char *event, bool promptly)
{
	char hz[FIELD_SIZE], byte;
	const char *const argv[] = {
		"perf", "record", "--all-cpus", "-g", "--clockid=monotonic", "--no-bpf-event",
		"--period", promptly ? "--no-buffering" : "--timestamp", "-e", event, "-F", hz,
		"-o", "-", "--", "/bin/sh", "-c", "echo >&3; read -r line; true", NULL,
	};
	int lifeline[2], data[2], ready[2];
	bool is_sampling;

	snprintf(hz, sizeof(hz), "%ld", MIN(MOST_HZ, ALL_CORES_HZ / sysconf(_SC_NPROCESSORS_ONLN)));
	make_pipe(lifeline);
	make_pipe(data);
	make_pipe(ready);
	perf->own[0] = spawn(argv, (int []){ lifeline[0], data[1], perf->messages, ready[1] });
	close(lifeline[0]);
	close(data[1]);
	close(ready[1]);
	perf->lifeline = lifeline[1];
	perf->samples = start_script(perf, data[0]);
	is_sampling = read(ready[0], &byte, 1) > 0;
	close(ready[0]);
	if (!is_sampling) {
		close(perf->lifeline);
		close(perf->samples);
	}
	return is_sampling;
}

void perf_tool_start(struct perf_tool *perf, const struct board *board, bool promptly)
{
	struct encoding encoding;
	struct error error = {};
	const struct pmu *core;
	struct vec cores = {};
	char *refills = NULL;

	check_installed();
	perf->own[2] = getpid();
	perf->messages = memfd_create("perf", MFD_CLOEXEC);
	if (perf->messages < 0)
		die("cannot make a file for perf's messages: %m");
	board_find_foreign(board, "cpu", &cores);
	core = vec_at(&cores, 0);
	/*
	 * Given the event by its PMU's name, perf 6.1 fails if a core is offline, and prints no
	 * stacks from a pipe. So it gets the raw code.
	 */
	if (core && !encode_event(core, REFILLS, &encoding, &error))
		refills = xasprintf("r%lx", encoding.config[0]);
	error_clear(&error);
	perf->event = refills && start_record(perf, refills, promptly) ? REFILLS :
		      start_record(perf, STACKS_CLOCK, promptly) ? STACKS_CLOCK : NULL;
	if (!perf->event)
		die("perf cannot sample: %s", perf_tool_messages(perf));
	free(refills);
	vec_free(&cores);
}

void perf_tool_stop(struct perf_tool *perf)
{
	close(perf->lifeline);
	fcntl(perf->samples, F_SETFL, 0);
}

char *perf_tool_messages(const struct perf_tool *perf)
{
	char *c, text[400] = "";

	if (pread(perf->messages, text, sizeof(text) - 1, 0) <= 0)
		return xstrdup("it gives no reason");
	for (c = text; (c = strchr(c, '\n'));)
		*c = ' ';
	return xstrdup(text);
}
