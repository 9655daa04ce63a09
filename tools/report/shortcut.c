// SPDX-License-Identifier: GPL-2.0-only
/* Working out a sample as a sum of counts over the time, or over another such sum. */
#include <math.h>

#include "report/internal.h"

struct shortcut {
	int time;		/* the power of the seconds that it is multiplied by */
	size_t over, len;	/* the terms above the line, and all */
	struct term {
		size_t count;	/* its place among those of all groups */
		double factor;
	} terms[];
};

static size_t place_of(const struct series *series, const struct counter *counter)
{
	const struct replay_group *group;
	const struct counter *other;

	vec_for_each(group, &series->groups)
		vec_for_each(other, &group->group->counters)
			if (other == counter)
				return group->offset + GROUP_TIMES + other_i;
	return 0;
}

/* Returns false if @expr, which is NULL for the first operand, is no sum of counts. */
static bool add_terms(struct shortcut *shortcut, const struct series *series,
		      const struct expr *expr, double scale, int *time)
{
	const struct vec *operand, *operands = &series->row->operands;
	struct expr_operand *factors = xcalloc(operands->len, sizeof(*factors));
	const struct counter *counter;
	bool is_sum = true;

	vec_for_each(operand, operands) {
		vec_for_each(counter, operand) {
			factors[operand_i].sources += !counter->group->closed;
			is_sum &= !counter->encoding.snapshot;
		}
		is_sum &= factors[operand_i].sources > 0;
	}
	factors[0].value = 1;
	is_sum = is_sum && (!expr || expr_as_sum(expr, factors, operands->len, time));
	vec_for_each(operand, operands)
		vec_for_each(counter, operand)
			if (is_sum && factors[operand_i].value && !counter->group->closed)
				shortcut->terms[shortcut->len++] = (struct term){
					place_of(series, counter),
					scale * factors[operand_i].value * counter->encoding.scale,
				};
	free(factors);
	return is_sum;
}

struct shortcut *shortcut_make(const struct series *series)
{
	const struct row *row = series->row;
	double scale = row->expr ? row->metric->scale : 1;
	struct shortcut *shortcut;
	const struct vec *operand;
	struct expr over, under;
	size_t counters = 0;
	int time = 0;

	vec_for_each(operand, &row->operands)
		counters += operand->len;
	if (!counters || row->kind == ROW_RDMA_ERRORS)
		return NULL;
	shortcut = xzalloc(sizeof(*shortcut) + 2 * counters * sizeof(shortcut->terms[0]));
	if (add_terms(shortcut, series, row->expr, scale, &shortcut->time)) {
		shortcut->over = shortcut->len;
	} else if (row->expr && expr_split_ratio(row->expr, &over, &under) &&
		   add_terms(shortcut, series, &over, scale, &shortcut->time)) {
		shortcut->over = shortcut->len;
		if (!add_terms(shortcut, series, &under, 1, &time) || !shortcut_is_ratio(shortcut))
			shortcut->len = 0;
	}
	shortcut->time -= time + row->is_count;
	if (shortcut->len && (!shortcut->time || shortcut->time == -1))
		return shortcut;
	free(shortcut);
	return NULL;
}

bool shortcut_is_ratio(const struct shortcut *shortcut)
{
	return shortcut->len > shortcut->over;
}

void shortcut_read(const struct shortcut *shortcut, const double *counts, double seconds,
		   struct reading *reading)
{
	const struct term *term = shortcut->terms;
	double over = 0, under = 0;

	for (; term < shortcut->terms + shortcut->over; term++)
		over += term->factor * counts[term->count];
	for (; term < shortcut->terms + shortcut->len; term++)
		under += term->factor * counts[term->count];
	if (shortcut->time)
		over /= seconds;
	reading->value = shortcut->len > shortcut->over ? over / under : over;
	reading->under = under;
}
