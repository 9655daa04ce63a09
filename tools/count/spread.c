// SPDX-License-Identifier: GPL-2.0-only
/* How a figure varies over repeated runs, and whether two such figures differ by more than that. */
#include <math.h>

#include "count/count.h"

/* A run stands apart beyond this share of the median, and that many usual distances from it. */
#define OUTLIER_SHARE		0.1
#define OUTLIER_DISTANCES	10
#define OUTLIER_SECONDS		0.01

#define COLD_START	\
	"The first run stands apart: it took %.3f s, and the median is %.3f s. If it fills a cache, give --warmup 1; to make every run cold, give --prepare."
#define OUTLIER	\
	"Run %zu is an outlier: it took %.3f s, and the median is %.3f s. Something else may have run meanwhile."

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

/* For whole degrees of freedom the distribution is a finite sum of powers of a cosine. */
double student_chance(double t, double freedom)
{
	int i, n = fmax(freedom + 1 / 1e9, 1);
	double angle = atan(fabs(t) / sqrt(n)), cosine = cos(angle);
	double sum = 0, term = n % 2 ? cosine : 1;

	for (i = n % 2; i < n - 1; i += 2) {
		sum += term;
		term *= cosine * cosine * (i + 1) / (i + 2);
	}
	return fmax(0, 1 - (n % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum));
}

/* Welch's test, which allows for unlike spreads. With as many runs on each side, Student's does. */
double spread_chance(const struct spread *base, const struct spread *other)
{
	double a, b, freedom;

	if (base->runs < 2 || other->runs < 2)
		return NAN;
	a = variance_of_mean(base);
	b = variance_of_mean(other);
	if (!(a + b))
		return other->mean == base->mean;
	freedom = (a + b) * (a + b) / (a * a / (base->runs - 1) + b * b / (other->runs - 1));
	if (base->runs == other->runs)
		freedom = base->runs + other->runs - 2;
	return student_chance((other->mean - base->mean) / sqrt(a + b), freedom);
}

static int compare_doubles(const void *a, const void *b)
{
	const double *first = a, *second = b;

	return *first < *second ? -1 : *first > *second;
}

void sort_numbers(double *numbers, size_t len)
{
	if (len)
		qsort(numbers, len, sizeof(*numbers), compare_doubles);
}

/* Of the distances of @values from @centre, or if that is 0 of the values themselves. */
static double median(const double *values, size_t len, double centre)
{
	double middle, *sorted = xcalloc(len, sizeof(*sorted));
	size_t i;

	for (i = 0; i < len; i++)
		sorted[i] = fabs(values[i] - centre);
	sort_numbers(sorted, len);
	middle = (sorted[(len - 1) / 2] + sorted[len / 2]) / 2;
	free(sorted);
	return middle;
}

char *describe_outlier(const double *seconds, size_t runs)
{
	double usual, least;
	size_t i, worst = 0;

	if (runs < 3)
		return NULL;
	usual = median(seconds, runs, 0);
	least = fmax(fmax(OUTLIER_SHARE * usual, OUTLIER_SECONDS),
		     OUTLIER_DISTANCES * median(seconds, runs, usual));
	if (seconds[0] - usual > least)
		return xasprintf(COLD_START, seconds[0], usual);
	for (i = 1; i < runs; i++)
		if (fabs(seconds[i] - usual) > fabs(seconds[worst] - usual))
			worst = i;
	if (fabs(seconds[worst] - usual) <= least)
		return NULL;
	return xasprintf(OUTLIER, worst + 1, seconds[worst], usual);
}
