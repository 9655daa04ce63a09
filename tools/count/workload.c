// SPDX-License-Identifier: GPL-2.0-only
/* The program that is being measured, and the signals that end a measurement. */
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count/internal.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

bool status_is_interruption(int status)
{
	int signal = status - EXIT_SIGNAL;

	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

bool status_is_crash(int status)
{
	return status > EXIT_SIGNAL && status < EXIT_SIGNAL + NSIG &&
	       !status_is_interruption(status);
}

void workload_init(struct workload *workload)
{
	struct sigaction hangup;
	sigset_t signals;

	*workload = (struct workload){};
	getrlimit(RLIMIT_NOFILE, &workload->old_files);
	/* If our parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	/* nohup has SIGHUP ignored, but a signalfd gets even those if they are blocked. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	workload->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	workload->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (workload->signals < 0 || workload->timer < 0)
		die("cannot wait for signals: %m");
	/* A closed pipe or a limit on a file's size must fail the write, and not kill us. */
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &signals, &workload->old_signals);
}

void workload_start(struct workload *workload, char **argv)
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
		setrlimit(RLIMIT_NOFILE, &workload->old_files);
		if (workload->capture)
			capture_redirect(workload->capture);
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

/* The program's orphans may be our children too. */
static enum workload_event reap(struct workload *workload)
{
	enum workload_event event = WORKLOAD_WOKEN;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != workload->child)
			continue;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						       EXIT_SIGNAL + WTERMSIG(status);
		workload->child = 0;
		event = WORKLOAD_OVER;
	}
	return event;
}

static enum workload_event take_signal(struct workload *workload,
				       const struct signalfd_siginfo *info)
{
	bool from_terminal = info->ssi_code == SI_KERNEL;

	if (info->ssi_signo == SIGCHLD)
		return reap(workload);
	if (!workload->child) {
		workload->interrupted = true;
		return info->ssi_signo == SIGHUP ? WORKLOAD_HANGUP : WORKLOAD_OVER;
	}
	/* The terminal sends Ctrl-C to the program as well, so pass on only other signals. */
	if (info->ssi_signo != SIGINT || !from_terminal)
		kill(workload->child, info->ssi_signo);
	/* A second Ctrl-C gives up on a program that ignores it. */
	if (from_terminal && workload->interrupted) {
		workload->status = EXIT_SIGNAL + info->ssi_signo;
		workload->child = 0;
		return WORKLOAD_OVER;
	}
	workload->interrupted = true;
	return WORKLOAD_WOKEN;
}

/* The timeout of poll() would come up to a thousandth late, and a timer does not. */
enum workload_event workload_wait(struct workload *workload, uint64_t deadline, int input)
{
	struct pollfd files[] = {
		{ workload->signals, POLLIN }, { workload->timer, POLLIN }, { input, POLLIN },
		{ capture_file(workload->capture, 0), POLLIN },
		{ capture_file(workload->capture, 1), POLLIN },
	};
	struct itimerspec timer = {};
	struct signalfd_siginfo info;

	if (deadline != NO_DEADLINE)
		timer.it_value = (struct timespec){ deadline / NSEC_PER_SEC,
						    deadline % NSEC_PER_SEC };
	timerfd_settime(workload->timer, TFD_TIMER_ABSTIME, &timer, NULL);
	if (poll(files, ARRAY_SIZE(files), -1) <= 0)
		return WORKLOAD_WOKEN;
	if (files[3].revents || files[4].revents)
		capture_read(workload->capture);
	if (files[0].revents && read(workload->signals, &info, sizeof(info)) > 0)
		return take_signal(workload, &info);
	return WORKLOAD_WOKEN;
}

int workload_run(char **argv)
{
	struct workload workload;

	workload_init(&workload);
	workload_start(&workload, argv);
	while (workload.child)
		workload_wait(&workload, NO_DEADLINE, -1);
	return workload.status;
}
