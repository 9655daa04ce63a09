// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu stat: when to read the counters, and where the values go. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/output.h"
#include "output/prometheus.h"
#include "lib/selection.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNAL	128
#define NEVER		UINT64_MAX

struct run {
	const struct options *options;
	struct report report;
	struct output output;
	struct prometheus prometheus;
	sigset_t signals, old_signals;
	pid_t child;
	bool interrupted;
	bool output_failed;
	int status;
};

static FILE *open_temporary(const char *path, char **name)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	/* The name does not end in .prom, so node_exporter passes it over. */
	*name = format("%s.XXXXXX", path);
	fd = mkstemp(*name);
	if (fd < 0)
		return NULL;
	fchmod(fd, 0666 & ~mask);
	return must(fdopen(fd, "w"));
}

/* A reader sees the old text or the new, never a part. Sets errno on failure. */
static bool replace_file(const struct run *run)
{
	char *name;
	FILE *file = open_temporary(run->options->output, &name);
	bool ok = file;
	int error;

	if (file) {
		prometheus_write(&run->prometheus, file);
		ok = !(ferror(file) | fclose(file)) && !rename(name, run->options->output);
	}
	error = errno;
	if (file && !ok)
		unlink(name);
	free(name);
	errno = error;
	return ok;
}

static void check_replaceable(const char *path)
{
	struct stat status;
	char *name;
	FILE *file;

	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		die_usage("%s is not a regular file, and each update would replace it", path);
	file = open_temporary(path, &name);
	if (!file)
		die("cannot create a file beside %s: %s", path, strerror(errno));
	fclose(file);
	unlink(name);
	free(name);
}

static void open_output(struct run *run)
{
	const struct options *options = run->options;
	FILE *file = stdout;

	if (options->format == FORMAT_PROMETHEUS) {
		if (options->output)
			check_replaceable(options->output);
	} else if (options->output) {
		file = fopen(options->output, "we");
		if (!file)
			die("cannot write %s: %s", options->output, strerror(errno));
	}
	output_begin(&run->output, file, options, &run->report);
}

static void emit(struct run *run, enum window window)
{
	const struct options *options = run->options;
	FILE *file = run->output.file;
	bool ok = true;

	if (run->output_failed)
		return;
	if (options->format != FORMAT_PROMETHEUS)
		output_window(&run->output, window);
	else if (options->output)
		ok = replace_file(run);
	else
		prometheus_write(&run->prometheus, file);
	if (ok && !fflush(file) && !ferror(file))
		return;

	/* The command may be hours into its work, so it is left to finish. */
	warning("cannot write %s: %s", options->output ?: "the output", strerror(errno));
	clearerr(file);
	run->output_failed = true;
}

static void hold_signals(struct run *run)
{
	struct sigaction hangup;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&run->signals);
	sigaddset(&run->signals, SIGINT);
	sigaddset(&run->signals, SIGTERM);
	sigaddset(&run->signals, SIGCHLD);
	/* Even an ignored signal is delivered if it is held, which would defeat nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&run->signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &run->signals, &run->old_signals);
}

static void start_command(struct run *run)
{
	char **argv = run->options->arguments;
	int failure[2], error;

	if (pipe2(failure, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	run->child = fork();
	if (run->child < 0)
		die("cannot start %s: %s", argv[0], strerror(errno));
	if (!run->child) {
		sigprocmask(SIG_SETMASK, &run->old_signals, NULL);
		setrlimit(RLIMIT_NOFILE, &run->report.session.file_limit);
		execvp(argv[0], argv);
		error = errno;
		_exit(write(failure[1], &error, sizeof(error)) < 0 ? EXIT_CANNOT_RUN : 0);
	}
	close(failure[1]);
	if (read(failure[0], &error, sizeof(error)) > 0) {
		warning("cannot run %s: %s", argv[0], strerror(error));
		exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	close(failure[0]);
}

/* Returns whether the measurement is over. */
static bool take_signal(struct run *run, const siginfo_t *info)
{
	int status;

	if (info->si_signo == SIGCHLD) {
		if (!run->child || waitpid(run->child, &status, WNOHANG) <= 0)
			return false;
		run->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						  EXIT_SIGNAL + WTERMSIG(status);
		return true;
	}
	if (!run->child)
		return true;
	/* The terminal's Ctrl-C has reached the command already. */
	if (info->si_signo != SIGINT || info->si_code != SI_KERNEL)
		kill(run->child, info->si_signo);
	/* A second Ctrl-C gives up on a command that ignores it. */
	if (info->si_code == SI_KERNEL && run->interrupted) {
		run->status = EXIT_SIGNAL + info->si_signo;
		return true;
	}
	run->interrupted = true;
	return false;
}

/* Returns false if the measurement ended first. */
static bool wait_until(struct run *run, uint64_t deadline)
{
	for (;;) {
		uint64_t now = now_ns(), left = deadline > now ? deadline - now : 0;
		struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
		siginfo_t info;

		if (sigtimedwait(&run->signals, &info, deadline == NEVER ? NULL : &timeout) > 0) {
			if (take_signal(run, &info))
				return false;
		} else if (errno == EAGAIN) {
			return true;
		}
	}
}

/* Returns when the last interval is due to be read. */
static void run_intervals(struct run *run)
{
	const struct session *session = &run->report.session;
	uint64_t done;

	for (done = 1; wait_until(run, session_next_tick(session, run->options->interval_ns)) &&
	     done != run->options->count; done++) {
		report_read(&run->report);
		emit(run, WINDOW_INTERVAL);
		if (run->output_failed && !run->child)
			return;
	}
}

int cmd_stat(const struct options *options)
{
	struct run run = { .options = options };
	bool has_command = options->arguments[0];

	if (options->count && (!options->interval_ns || has_command))
		die_usage("-n counts the intervals of -I, and cannot cut a command short");
	select_rows(&run.report, &options->metrics, &options->events);
	if (options->format == FORMAT_PROMETHEUS)
		prometheus_init(&run.prometheus, &run.report, options->per_unit);
	hold_signals(&run);
	report_start(&run.report);
	/* Only now, so that a mistake in the arguments costs no earlier recording. */
	open_output(&run);
	if (has_command)
		start_command(&run);

	if (options->interval_ns)
		run_intervals(&run);
	else
		wait_until(&run, has_command ? NEVER : run.report.session.start_ns + NSEC_PER_SEC);
	session_flush(&run.report.session);
	report_read(&run.report);
	if (options->interval_ns && options->format != FORMAT_PROMETHEUS)
		emit(&run, WINDOW_INTERVAL);
	emit(&run, WINDOW_TOTAL);
	return run.status ?: run.output_failed;
}
