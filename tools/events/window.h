/* SPDX-License-Identifier: GPL-2.0-only */
/* The stretches of time that counts and incidents are kept for. */
#ifndef BFPMU_LIB_WINDOW_H
#define BFPMU_LIB_WINDOW_H

enum window {
	WINDOW_INTERVAL,	/* between the last two reads */
	WINDOW_TOTAL,		/* since the first read */
	/*
	 * The same time. A total that is scaled for multiplexing is an estimate, which a later read
	 * may lower. This one never falls, and scales each second or so by itself.
	 */
	WINDOW_ACCRUED,
	NR_WINDOWS
};

#endif
