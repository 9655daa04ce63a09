// SPDX-License-Identifier: GPL-2.0-only
/* What ends a measurement: a signal, or the exit of the program that is being measured. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count/count.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNAL	128

void workload_init(struct workload *workload)
{
	struct sigaction hangup;

	*workload = (struct workload){};
	/* If our parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&workload->signals);
	sigaddset(&workload->signals, SIGINT);
	sigaddset(&workload->signals, SIGTERM);
	sigaddset(&workload->signals, SIGCHLD);
	/* nohup has SIGHUP ignored, but sigtimedwait() gets even those if they are blocked. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&workload->signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &workload->signals, &workload->old_signals);
}

void workload_start(struct workload *workload, char **argv, const struct rlimit *file_limit)
{
	int failure[2], error;

	/* A successful exec closes the pipe, and one that fails sends its errno through it. */
	if (pipe2(failure, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	workload->child = fork();
	if (workload->child < 0)
		die("cannot start %s: %s", argv[0], strerror(errno));
	if (!workload->child) {
		sigprocmask(SIG_SETMASK, &workload->old_signals, NULL);
		setrlimit(RLIMIT_NOFILE, file_limit);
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
static bool take_signal(struct workload *workload, const siginfo_t *info)
{
	int status;

	if (info->si_signo == SIGCHLD) {
		if (!workload->child || waitpid(workload->child, &status, WNOHANG) <= 0)
			return false;
		if (WIFEXITED(status))
			workload->status = WEXITSTATUS(status);
		else
			workload->status = EXIT_SIGNAL + WTERMSIG(status);
		return true;
	}
	workload->signal = info->si_signo;
	if (!workload->child)
		return true;
	/* The terminal sends Ctrl-C to the program as well, so pass on only other signals. */
	if (info->si_signo != SIGINT || info->si_code != SI_KERNEL)
		kill(workload->child, info->si_signo);
	/* A second Ctrl-C gives up on a program that ignores it. */
	if (info->si_code == SI_KERNEL && workload->interrupted) {
		workload->status = EXIT_SIGNAL + info->si_signo;
		return true;
	}
	workload->interrupted = true;
	return false;
}

bool workload_wait(struct workload *workload, uint64_t deadline)
{
	for (;;) {
		uint64_t now = now_ns(), left = deadline > now ? deadline - now : 0;
		struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
		bool endless = deadline == WORKLOAD_NO_DEADLINE;
		siginfo_t info;

		if (sigtimedwait(&workload->signals, &info, endless ? NULL : &timeout) > 0) {
			if (take_signal(workload, &info))
				return false;
		} else if (errno == EAGAIN) {
			return true;
		}
	}
}
