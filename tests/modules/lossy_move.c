// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes calls of perf_pmu_migrate_context() return without moving anything. Linux 6.8
 * leaves events behind in that way, and this shows the driver the same on any kernel.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static unsigned int lose;
module_param(lose, uint, 0644);
MODULE_PARM_DESC(lose, "Calls for each PMU that do nothing, before one that works");

static int lossy_move(struct kprobe *probe, struct pt_regs *regs)
{
	static unsigned long pmu;
	static unsigned int lost;

	if (pmu != regs->regs[0])
		lost = 0;
	pmu = regs->regs[0];
	if (lost++ == lose) {
		lost = 0;
		return 0;
	}
	instruction_pointer_set(regs, procedure_link_pointer(regs));
	return 1;
}

static struct kprobe probe = {
	.symbol_name = "perf_pmu_migrate_context",
	.pre_handler = lossy_move,
};

static int __init lossy_init(void)
{
	return register_kprobe(&probe);
}
module_init(lossy_init);

static void __exit lossy_exit(void)
{
	unregister_kprobe(&probe);
}
module_exit(lossy_exit);

MODULE_DESCRIPTION("Makes the perf core leave events behind when it moves a PMU");
MODULE_LICENSE("GPL");
