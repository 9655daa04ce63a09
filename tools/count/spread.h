/* SPDX-License-Identifier: GPL-2.0-only */
/* How a figure varies over repeated runs, and whether two such figures differ by more than that. */
#ifndef BFPMU_LIB_SPREAD_H
#define BFPMU_LIB_SPREAD_H

#include <stdbool.h>

/* All zeroes is one of no runs. */
struct spread {
	long double mean;	/* holds any 64-bit count exactly */
	double min, max;
	double squares;		/* the sum of the squared distances from the mean */
	unsigned int runs;	/* that had a value */
};

/* NaN, which stands for no value, is left out. */
void spread_add(struct spread *spread, long double value);
/* NaN if no run had a value. */
long double spread_mean(const struct spread *spread);
/* The standard deviation of the runs, and that in percent of the mean. NaN below two runs. */
double spread_deviation(const struct spread *spread);
double spread_percent(const struct spread *spread);

enum noise {
	NOISE_UNKNOWN,		/* a side has fewer than two runs */
	NOISE_WITHIN,
	NOISE_BEYOND,
};

/*
 * A report compares dozens of figures, so the usual 95% would raise a false alarm in most. Very
 * steady runs make any drift significant, so a change must also reach a share of the base.
 */
#define NOISE_CONFIDENCE_PERCENT	99
#define NOISE_FLOOR_PERCENT		1

/* By Welch's t-test, on both sides. */
enum noise spread_compare(const struct spread *base, const struct spread *other);

#endif
