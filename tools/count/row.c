// SPDX-License-Identifier: GPL-2.0-only
/* One figure to show: its name and block, and the counters that it follows from. */
#include "count/count.h"

struct row *rows_add(struct vec *rows, enum row_kind kind, const char *name, const char *block)
{
	struct row *row = vec_add_new(rows, sizeof(*row));

	*row = (struct row){ .kind = kind, .name = name, .block = block };
	return row;
}

void rows_free(struct vec *rows)
{
	struct row *row;

	vec_for_each(row, rows) {
		rows_free(&row->parts);
		vec_free_vecs(&row->operands);
	}
	vec_free_items(rows);
}

void row_add_counter(struct row *row, size_t operand, const struct counter *counter)
{
	if (operand == row->operands.len)
		vec_add_new(&row->operands, sizeof(struct vec));
	vec_add(row->operands.items[operand], counter);
}

int row_add_event(struct row *row, size_t operand, struct session *session, const struct pmu *pmu,
		  const char *terms, struct error *error)
{
	const struct counter *counter;
	int ret;

	ret = session_counter(session, pmu, terms, &counter, error);
	if (ret)
		return ret;
	row_add_counter(row, operand, counter);
	return 0;
}

const struct counter *row_first_counter(const struct row *row)
{
	return vec_at(row->operands.items[0], 0);
}

bool row_uses(const struct row *row, const struct pmu *pmu)
{
	const struct counter *counter;
	const struct vec *operand;

	vec_for_each(operand, &row->operands)
		vec_for_each(counter, operand)
			if (counter->pmu == pmu)
				return true;
	return false;
}

const char *row_unit(const struct row *row)
{
	if (row->metric)
		return row->metric->unit;
	return row_first_counter(row)->encoding.unit;
}
