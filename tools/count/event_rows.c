// SPDX-License-Identifier: GPL-2.0-only
/* The rows of plain events: one for each type of block, with a part for each instance. */
#include "count/internal.h"

/* A new one if need be. */
static struct row *row_of_type(struct measurement *measurement, const struct pmu *pmu,
			       const char *terms)
{
	char *name = xasprintf("%s%s/%s/", pmu_prefix(pmu), pmu->kind, terms);
	struct row *row;

	vec_for_each(row, &measurement->rows) {
		if (!strcmp(row->name, name)) {
			free(name);
			return row;
		}
	}
	vec_add(&measurement->names, name);
	return rows_add(&measurement->rows, ROW_EVENT, name, ALL_BLOCKS);
}

int add_event_row(struct measurement *measurement, const struct pmu *pmu, const char *terms,
		  struct error *error)
{
	const struct counter *counter;
	struct row *row, *part;
	int ret;

	ret = session_counter(&measurement->session, pmu, terms, &counter, error);
	if (ret)
		return ret;
	row = row_of_type(measurement, pmu, terms);
	if (row->operands.len && vec_has(row->operands.items[0], counter))
		return 0;

	part = rows_add(&row->parts, ROW_EVENT, row->name, pmu_label(pmu));
	row_add_counter(part, 0, counter);
	row_add_counter(row, 0, counter);
	return 0;
}

static bool has_every_instance(const struct board *board, const struct row *row)
{
	const char *kind = row_first_counter(row)->pmu->kind;
	const struct pmu *pmu;
	size_t instances = 0;

	vec_for_each(pmu, &board->listed)
		instances += pmu_matches(pmu, kind);
	vec_for_each(pmu, &board->foreign->pmus)
		instances += !strcmp(pmu->kind, kind);
	vec_for_each(pmu, &board->foreign->netdevs)
		instances += !strcmp(pmu->kind, kind);
	return row->parts.len == instances;
}

/* Name a sum after its parts, as in "llt_2+llt_5". */
static void name_after_parts(struct measurement *measurement, struct row *row)
{
	struct vec blocks = {};
	const struct row *part;
	char *name;

	vec_for_each(part, &row->parts)
		vec_add(&blocks, part->block);
	name = vec_join(&blocks, "+");
	vec_free(&blocks);
	vec_add(&measurement->names, name);
	row->block = name;
}

void finish_event_rows(struct measurement *measurement)
{
	struct row *row;

	vec_for_each(row, &measurement->rows) {
		if (row->kind != ROW_EVENT)
			continue;
		if (row->parts.len == 1) {
			/* A lone part would only repeat its row. */
			row->block = pmu_label(row_first_counter(row)->pmu);
			rows_free(&row->parts);
		} else if (!has_every_instance(measurement->board, row)) {
			name_after_parts(measurement, row);
		}
	}
}
