// SPDX-License-Identifier: GPL-2.0-only
/* The rows of plain events: one for each type of block, with a part for each instance. */
#include "count/internal.h"

/* A new one if need be; NULL if out of memory. */
static struct row *row_of_type(struct measurement *measurement, const struct pmu *pmu,
			       const char *terms)
{
	struct row *row;
	char *name;

	if (asprintf(&name, "%s%s/%s/", pmu_prefix(pmu), pmu->kind, terms) < 0)
		return NULL;
	vec_for_each(row, &measurement->rows)
		if (!strcmp(row->name, name))
			break;
	if (row || vec_add(&measurement->names, name)) {
		free(name);
		return row;
	}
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
	if (!row)
		return -ENOMEM;
	if (row->operands.len && vec_has(row->operands.items[0], counter))
		return 0;

	part = rows_add(&row->parts, ROW_EVENT, row->name, pmu_label(pmu));
	if (!part || row_add_counter(part, 0, counter))
		return -ENOMEM;
	return row_add_counter(row, 0, counter);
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
static int name_after_parts(struct measurement *measurement, struct row *row)
{
	struct vec blocks = {};
	const struct row *part;
	char *name = NULL;

	vec_for_each(part, &row->parts)
		if (vec_add(&blocks, part->block))
			goto out;
	name = vec_join(&blocks, "+");
out:
	vec_free(&blocks);
	if (!name || vec_add(&measurement->names, name)) {
		free(name);
		return -ENOMEM;
	}
	row->block = name;
	return 0;
}

int finish_event_rows(struct measurement *measurement)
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
			if (name_after_parts(measurement, row))
				return -ENOMEM;
		}
	}
	return 0;
}
