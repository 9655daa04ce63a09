/* SPDX-License-Identifier: GPL-2.0-only */
/* Percentiles of any number of weighted values, in memory that depends only on their range. */
#ifndef BFPMU_LIB_HISTOGRAM_H
#define BFPMU_LIB_HISTOGRAM_H

#include "util/util.h"

/* One for each sign and exponent of a float. */
#define HISTOGRAM_OCTAVES	512

/* All zeroes is an empty one. */
struct histogram {
	/* A bin is seldom in the cache, so a value goes in only when the next one comes. */
	struct histogram_bin *latest_bin;
	double latest_value, latest_weight;
	struct histogram_bin *octaves[HISTOGRAM_OCTAVES];
};

void histogram_add(struct histogram *histogram, double value, double weight);
/*
 * A value that was added, with that share of the weight at or below it, and within 0.4% of the
 * least such value. NaN if there is none.
 */
double histogram_quantile(struct histogram *histogram, double share);
void histogram_free(struct histogram *histogram);

#endif
