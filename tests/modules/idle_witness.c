// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the kernel knows about idling and does not show. In debugfs, under
 * idle_witness/:
 *
 *   cpu<N>	the tick code's idle time in microseconds, which /proc/stat rounds to 10 ms
 *   traced	whether the cpu_idle tracepoint is patched in
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/tick.h>
#include <trace/events/power.h>

static struct dentry *witness_debugfs;

static int witness_time(void *cpu, u64 *us)
{
	*us = get_cpu_idle_time_us((long)cpu, NULL) + get_cpu_iowait_time_us((long)cpu, NULL);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(witness_time_fops, witness_time, NULL, "%llu\n");

static int witness_traced(void *unused, u64 *traced)
{
	*traced = trace_cpu_idle_enabled();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(witness_traced_fops, witness_traced, NULL, "%llu\n");

static int __init witness_init(void)
{
	char name[16];
	long cpu;

	witness_debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file_unsafe("traced", 0400, witness_debugfs, NULL, &witness_traced_fops);
	for_each_possible_cpu(cpu) {
		snprintf(name, sizeof(name), "cpu%d", (int)cpu);
		debugfs_create_file_unsafe(name, 0400, witness_debugfs, (void *)cpu,
					   &witness_time_fops);
	}
	return 0;
}
module_init(witness_init);

static void __exit witness_exit(void)
{
	debugfs_remove_recursive(witness_debugfs);
}
module_exit(witness_exit);

MODULE_DESCRIPTION("The kernel's idle accounting, for testing bluefield_pmu_idle");
MODULE_LICENSE("GPL");
