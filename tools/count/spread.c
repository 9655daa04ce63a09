// SPDX-License-Identifier: GPL-2.0-only
/* How a figure varies over repeated runs, and whether two such figures differ by more than that. */
#include <math.h>

#include "count/count.h"

/* What Student's t stays within 99% of the time, for 1 to 30 degrees of freedom. */
static const double t_limits[] = {
	63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169,
	3.106, 3.055, 3.012, 2.977, 2.947, 2.921, 2.898, 2.878, 2.861, 2.845,
	2.831, 2.819, 2.807, 2.797, 2.787, 2.779, 2.771, 2.763, 2.756, 2.750,
};

/* Welford's method: a plain sum of squares would lose a small spread around a large mean. */
void spread_add(struct spread *spread, long double value)
{
	long double distance = value - spread->mean;

	if (isnan(value))
		return;
	spread->min = spread->runs ? fmin(spread->min, value) : value;
	spread->max = spread->runs ? fmax(spread->max, value) : value;
	spread->mean += distance / ++spread->runs;
	spread->squares += distance * (value - spread->mean);
}

long double spread_mean(const struct spread *spread)
{
	return spread->runs ? spread->mean : NAN;
}

double spread_deviation(const struct spread *spread)
{
	return spread->runs > 1 ? sqrt(spread->squares / (spread->runs - 1)) : NAN;
}

double spread_percent(const struct spread *spread)
{
	double deviation = spread_deviation(spread);

	if (!deviation)
		return 0;
	return spread->mean ? 100 * deviation / fabsl(spread->mean) : NAN;
}

static double variance_of_mean(const struct spread *spread)
{
	return spread->squares / (spread->runs - 1) / spread->runs;
}

enum noise spread_compare(const struct spread *base, const struct spread *other)
{
	double change = fabsl(other->mean - base->mean);
	double a, b, freedom;

	if (base->runs < 2 || other->runs < 2)
		return NOISE_UNKNOWN;
	if (!change || change < fabsl(base->mean) * NOISE_FLOOR_PERCENT / 100)
		return NOISE_WITHIN;
	a = variance_of_mean(base);
	b = variance_of_mean(other);
	if (!(a + b))
		return NOISE_BEYOND;

	/* Rounding the degrees of freedom down errs on the side of noise. */
	freedom = (a + b) * (a + b) / (a * a / (base->runs - 1) + b * b / (other->runs - 1));
	freedom = fmin(fmax(freedom + 1 / 1e9, 1), ARRAY_SIZE(t_limits));
	return change > t_limits[(int)freedom - 1] * sqrt(a + b) ? NOISE_BEYOND : NOISE_WITHIN;
}
