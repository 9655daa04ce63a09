// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read an event from a BPF program on each CPU, and print what the helper returned there. The
 * program is the one of bluefield-pmu.rst, assembled, as the guest has no compiler.
 *
 * usage: bpf-read TYPE CONFIG CPU COMMAND
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET(to, value)		{ BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value }
#define CALL(helper)		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper }
#define MAP(kind, to, fd)	{ BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_##kind, 0, fd }

/* The kernel wants every unused byte to be 0, which an initialiser would not ensure. */
static const union bpf_attr zeroes;

static char verdict[4096];

static int bpf(int command, union bpf_attr attr)
{
	int ret = syscall(SYS_bpf, command, &attr, sizeof(attr));

	if (ret < 0)
		err(1, "bpf command %d %s", command, verdict);
	return ret;
}

static int create(int type, int size)
{
	union bpf_attr attr = zeroes;

	attr.map_type = type;
	attr.key_size = sizeof(int);
	attr.value_size = size;
	attr.max_entries = 1;
	return bpf(BPF_MAP_CREATE, attr);
}

static void element(int command, int map, void *value)
{
	union bpf_attr attr = zeroes;
	int key = 0;

	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	bpf(command, attr);
}

static void attach(int events, int answers)
{
	const struct bpf_insn program[] = {
		MAP(VALUE, 6, answers), {},
		MAP(FD, 1, events), {},
		SET(2, 0), CALL(perf_event_read),
		{ BPF_STX | BPF_DW | BPF_MEM, 6, 0, 0, 0 },
		SET(0, 0), { .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr load = zeroes, open = zeroes;

	load.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	load.insn_cnt = sizeof(program) / sizeof(program[0]);
	load.insns = (uintptr_t)program;
	load.log_buf = (uintptr_t)verdict;
	load.log_size = sizeof(verdict);
	load.log_level = 1;
	load.license = (uintptr_t)"GPL";
	open.raw_tracepoint.name = (uintptr_t)"task_rename";
	open.raw_tracepoint.prog_fd = bpf(BPF_PROG_LOAD, load);
	bpf(BPF_RAW_TRACEPOINT_OPEN, open);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = atoi(argv[1]), .config = strtoull(argv[2], NULL, 0),
	};
	int cpu, event = syscall(SYS_perf_event_open, &attr, -1, atoi(argv[3]), -1, 0);
	int events = create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int));
	int answers = create(BPF_MAP_TYPE_ARRAY, sizeof(int64_t));
	int64_t answer;

	if (event < 0)
		err(1, "perf_event_open");
	element(BPF_MAP_UPDATE_ELEM, events, &event);
	attach(events, answers);
	if (system(argv[argc - 1]))
		errx(1, "the command failed");
	for (cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t only = {};

		CPU_SET(cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only) || prctl(PR_SET_NAME, "probe"))
			err(1, "cpu %d", cpu);
		element(BPF_MAP_LOOKUP_ELEM, answers, &answer);
		printf("%d %ld\n", cpu, answer);
	}
	return 0;
}
