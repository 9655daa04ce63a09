// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sets the markers that its arguments ask for, in their order. It runs on the host too.
 *
 *	+NAME, -NAME	begin or end a region
 *	@NAME		end one in a new thread
 *	work=N		count N of "items", one at a time
 *	pairs=N		begin and end "pair" N times
 *	threads=N	the same 100 times in each of N threads, which start together
 *	fork		go on in a child, and then in the parent
 *	user=N		become that user
 *	sleep=MS	sleep
 *	wait		print a line, and wait for one
 *	signals=N	the same as pairs, while a timer's handler marks "signal"
 *	run		run the rest of the arguments
 *	exec		go on in a new program
 *	quiet=N		N rounds of all markers, with system calls fatal; prints the page faults
 */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "bfpmu.h"

#define MOST_THREADS	64

static pthread_barrier_t start;

static void mark_pairs(int count)
{
	while (count--) {
		bfpmu_begin("pair");
		bfpmu_end("pair");
	}
}

static void *mark_together(void *unused)
{
	pthread_barrier_wait(&start);
	mark_pairs(100);
	bfpmu_work("threads", 1);
	return unused;
}

static void *end_region(void *name)
{
	bfpmu_end(name);
	return NULL;
}

static void run_threads(int count, void *(*run)(void *), void *arg)
{
	pthread_t threads[MOST_THREADS];
	int i;

	pthread_barrier_init(&start, NULL, count);
	for (i = 0; i < count; i++)
		if (i == MOST_THREADS || pthread_create(&threads[i], NULL, run, arg))
			errx(1, "cannot start thread %d", i);
	while (count--)
		pthread_join(threads[count], NULL);
}

static void mark_in_handler(int number)
{
	bfpmu_begin(number == SIGALRM ? "signal" : "");
	bfpmu_end("signal");
}

static void mark_amid_signals(int pairs)
{
	struct itimerval often = { .it_interval.tv_usec = 200, .it_value.tv_usec = 1 };

	signal(SIGALRM, mark_in_handler);
	setitimer(ITIMER_REAL, &often, NULL);
	mark_pairs(pairs);
	pause();
	signal(SIGALRM, SIG_IGN);
}

#define ALLOW(call)	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* It pauses now and then, so that a recorder can come and go, and can keep up. */
static void mark_quietly(int rounds)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(SYS_clock_nanosleep), ALLOW(SYS_getrusage), ALLOW(SYS_write),
		ALLOW(SYS_exit_group), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };
	struct rusage before, after;
	char text[32];
	int i;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &program))
		err(1, "cannot forbid system calls");
	usleep(1);
	getrusage(RUSAGE_SELF, &before);
	for (i = 1; i <= rounds; i++) {
		bfpmu_begin("quiet");
		bfpmu_work("items", 1);
		bfpmu_end("quiet");
		if (i % 100 == 0)
			usleep(10000);
	}
	getrusage(RUSAGE_SELF, &after);
	_exit(write(1, text, sprintf(text, "%ld\n", after.ru_minflt - before.ru_minflt)) < 0);
}

static void obey(char **words)
{
	char *word = *words;
	char line[8];
	int n;

	if (*word == '+' || *word == '-') {
		errno = EDOM;
		(*word == '+' ? bfpmu_begin : bfpmu_end)(word + 1);
		if (errno != EDOM)
			err(1, "the marker changed errno");
	} else if (*word == '@') {
		run_threads(1, end_region, word + 1);
	} else if (sscanf(word, "pairs=%d", &n) == 1) {
		mark_pairs(n);
	} else if (sscanf(word, "threads=%d", &n) == 1) {
		run_threads(n, mark_together, NULL);
	} else if (!strcmp(word, "fork")) {
		if (fork() && (wait(&n) < 0 || n))
			errx(1, "the child failed");
	} else if (sscanf(word, "user=%d", &n) == 1) {
		if (setgid(n) || setuid(n))
			err(1, "cannot become user %d", n);
	} else if (sscanf(word, "sleep=%d", &n) == 1) {
		usleep(1000 * n);
	} else if (!strcmp(word, "wait")) {
		if (write(1, "\n", 1) < 0 || !fgets(line, sizeof(line), stdin))
			exit(1);
	} else if (sscanf(word, "work=%d", &n) == 1) {
		while (n--)
			bfpmu_work("items", 1);
	} else if (sscanf(word, "signals=%d", &n) == 1) {
		mark_amid_signals(n);
	} else if (sscanf(word, "quiet=%d", &n) == 1) {
		mark_quietly(n);
	} else if (!strcmp(word, "run")) {
		execvp(words[1], words + 1);
		err(1, "cannot run %s", words[1]);
	} else if (!strcmp(word, "exec")) {
		execv("/proc/self/exe", words);
		err(1, "cannot run itself");
	} else {
		errx(2, "what is '%s'?", word);
	}
}

int main(int argc, char **argv)
{
	int i;

	for (i = 1; i < argc; i++)
		obey(argv + i);
	return 0;
}
