// SPDX-License-Identifier: GPL-2.0-only
/* One figure to show: its name and block, and the counters that it follows from. */
#include "count/count.h"

#define PER_SECOND	"/s"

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

const char *row_unit(const struct row *row)
{
	if (row->per)
		return row->rate_unit;
	if (row->metric)
		return row->metric->unit;
	return row_first_counter(row)->encoding.unit;
}

double unit_bytes(const char *unit)
{
	static const struct {
		const char *unit;
		double bytes;
	} units[] = {
		{ "B", 1 }, { "Bytes", 1 }, { "kB", 1e3 }, { "MB", 1e6 }, { "GB", 1e9 },
		{ "KiB", 1 << 10 }, { "MiB", 1 << 20 }, { "GiB", 1 << 30 },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(unit, units[i].unit))
			return units[i].bytes;
	return 0;
}

/* Whether a formula doubles with the time and all its counts, as a number of bytes does. */
static bool grows_with_time(const struct expr *expr, size_t operands)
{
	struct expr_operand values[EXPR_MAX_STEPS] = {};
	double results[2];
	size_t i, n;

	for (n = 0; n < ARRAY_SIZE(results); n++) {
		for (i = 0; i < operands; i++)
			values[i] = (struct expr_operand){ (n + 1) * (1e6 + 1e3 * i), 1 };
		results[n] = expr_eval(expr, values, n + 1);
	}
	return results[0] && results[1] == 2 * results[0];
}

static void set_units(struct row *row)
{
	const char *unit = row_unit(row);
	int stem = strlen(unit) - strlen(PER_SECOND);
	char *other = NULL;

	row->is_count = !row->expr || (row->kind != ROW_IDLE_STATE &&
				       grows_with_time(row->expr, row->operands.len));
	row->rate_unit = unit;
	if (row->is_count) {
		other = xasprintf("%s" PER_SECOND, unit);
		row->rate_unit = intern(other);
		row->total_unit = unit;
	} else if (stem >= 0 && !strcmp(unit + stem, PER_SECOND) && expr_is_rate(row->expr)) {
		other = xstrndup(unit, stem);
		row->total_unit = intern(other);
	}
	free(other);
}

void rows_set_units(const struct vec *rows)
{
	struct row *row;

	vec_for_each(row, rows) {
		set_units(row);
		rows_set_units(&row->parts);
	}
}
