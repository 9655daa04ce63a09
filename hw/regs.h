/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of each family. n is the block's number of counters, and i one of them. */
#ifndef BLUEFIELD_PMU_REGS_H
#define BLUEFIELD_PMU_REGS_H

#include <linux/bits.h>

/* Perfmon: a command in CONFIG reaches the inner registers, and VALUE holds the answer. */
#define PERFMON_CONFIG(i)	(8 * (i))
#define PERFMON_VALUE(n, i)	(8 * ((n) + (i)))
#define PERFMON_WRITE		BIT(0)
#define PERFMON_STROBE		BIT(1)
#define PERFMON_INNER		GENMASK(4, 2)
#define PERFMON_DATA		GENMASK_ULL(60, 5)

#define PERFCTL			0
#define PERFCTL_WHILE_HIGH	BIT(28)
#define PERFCTL_EN		BIT(31)
#define PERFEVT			1
#define PERFEVT_EVTSEL		GENMASK(31, 24)
#define PERFACC0		4

#define L3_COUNTERS		5
#define L3_CFG			0x00
#define L3_CFG_EN		BIT(0)
#define L3_CFG_RST		BIT(1)
#define L3_CFG_FILTER_MASKS	(GENMASK(31, 28) | GENMASK(22, 16))
#define L3_CFG_1		0x04
#define L3_CFG_1_FILTER_MASK	GENMASK(22, 12)
#define L3_CFG_2		0x08
#define L3_CFG_2_FILTER_MASK	GENMASK(15, 8)
#define L3_SEL(word)		(0x10 + 4 * (word))
#define L3_SEL_WORDS		2
#define L3_SEL_WORD(i)		((i) / 4)
#define L3_SEL_SHIFT(i)		(8 * ((i) % 4))
#define L3_SEL_MAX		0x3f
#define L3_LOW(i)		(0x40 + 4 * (i))
#define L3_HIGH(i)		(0x60 + 4 * (i))
#define L3_EVENT_CYCLES		0x01

#define CRSPACE_SELECT(i)	(4 * ((i) / 2))
#define CRSPACE_SELECT_SHIFT(i)	((i) % 2 ? 0 : 16)
#define CRSPACE_SELECT_FIELDS	0x00ff00ff
#define CRSPACE_CTL(n)		(2 * (n))
#define CRSPACE_CTL_USE_ODD	GENMASK(15, 0)
#define CRSPACE_CTL_CLR		BIT(28)
#define CRSPACE_CTL_EN		BIT(30)
#define CRSPACE_CTL_FIELDS	(CRSPACE_CTL_USE_ODD | CRSPACE_CTL_CLR | CRSPACE_CTL_EN)
#define CRSPACE_COUNT_CLOCK(n)	(2 * (n) + 0x4)
#define CRSPACE_VALUE(n, i)	(2 * (n) + 0xc + 4 * (i))

/* clock_measure: pairs of a count and the window of reference cycles that it was taken in. */
#define CLOCKS_SPAN		0x70
#define CLOCKS_WINDOW(count)	((count) + 4)
#define CLOCKS_REFERENCE_HZ	156250000

#endif
