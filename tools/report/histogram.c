// SPDX-License-Identifier: GPL-2.0-only
/* Percentiles of any number of weighted values, in memory that depends only on their range. */
#include <math.h>

#include "report/internal.h"

#define OCTAVES		512	/* one for each sign and exponent of a float */
#define BINS		256	/* in an octave */
#define SIGN		0x80000000U
#define BITS_DROPPED	15

struct histogram_bin {
	double weight, largest;
};

/* A float's leading bits are a logarithm of its size. Those of a negative one run backwards. */
static unsigned int bin_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return (bits & SIGN ? ~bits : bits | SIGN) >> BITS_DROPPED;
}

static void settle(struct histogram *histogram)
{
	unsigned int index = bin_of(histogram->latest_value);
	struct histogram_bin **octave, *bin;

	if (!histogram->latest_weight)
		return;
	if (!histogram->octaves)
		histogram->octaves = xcalloc(OCTAVES, sizeof(*octave));
	octave = &histogram->octaves[index / BINS];
	if (!*octave)
		*octave = xcalloc(BINS, sizeof(**octave));
	bin = &(*octave)[index % BINS];
	if (!bin->weight || histogram->latest_value > bin->largest)
		bin->largest = histogram->latest_value;
	bin->weight += histogram->latest_weight;
	histogram->latest_weight = 0;
}

void histogram_add(struct histogram *histogram, double value, double weight)
{
	if (value != histogram->latest_value)
		settle(histogram);
	histogram->latest_value = value;
	histogram->latest_weight += weight;
}

static double total_weight(const struct histogram *histogram)
{
	double weight = 0;
	size_t octave, i;

	for (octave = 0; octave < OCTAVES; octave++)
		for (i = 0; histogram->octaves[octave] && i < BINS; i++)
			weight += histogram->octaves[octave][i].weight;
	return weight;
}

double histogram_quantile(struct histogram *histogram, double share)
{
	double left, value = NAN;
	size_t octave, i;

	if (!histogram->octaves)
		return histogram->latest_weight ? histogram->latest_value : NAN;
	settle(histogram);
	/* Rounding must not push a tie into the next bin. */
	left = total_weight(histogram) * (share - 1 / 1e9);
	for (octave = 0; octave < OCTAVES; octave++) {
		const struct histogram_bin *bins = histogram->octaves[octave];

		for (i = 0; bins && i < BINS && left > 0; i++) {
			if (bins[i].weight)
				value = bins[i].largest;
			left -= bins[i].weight;
		}
	}
	return value;
}

void histogram_free(struct histogram *histogram)
{
	size_t octave;

	for (octave = 0; histogram->octaves && octave < OCTAVES; octave++)
		free(histogram->octaves[octave]);
	free(histogram->octaves);
}
