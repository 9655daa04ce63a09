/* SPDX-License-Identifier: GPL-2.0-only */
/* The most that the DRAM can carry, and how that is known. */
#ifndef BFPMU_LIB_DRAM_PEAK_H
#define BFPMU_LIB_DRAM_PEAK_H

#include "util/error.h"

#define DRAM_PEAK_MIN_GB	0.1
#define DRAM_PEAK_MAX_GB	10000.0

struct dram_peak {
	double bytes_per_s;	/* 0 if it is not known */
	char origin[16];	/* smbios or option; empty if it is not known */
	char basis[160];	/* for people: the peak and its origin, or why there is none */
};

/* From the speed in SMBIOS. To find none is no error. Returns 0 or -ENOMEM. */
__must_check int dram_peak_discover(struct dram_peak *peak, unsigned int channels);
/* From the argument of --dram-peak, in GB/s. */
__must_check int dram_peak_parse(struct dram_peak *peak, const char *text, struct error *error);

#endif
