// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rows for a program's counts of work. Each unit is a counter of a made-up PMU, so that it has
 * figures, samples and changes as an event has.
 */
#include "recording/internal.h"

static const struct pmu work_pmu = { PMU_KERNEL, .name = "work", .block = "work", .kind = "work" };

static void add_per_work(struct vec *rows, const struct row *of, const struct row *work)
{
	char *name = xasprintf("%s/%s", of->name, work->name);
	struct row *row = rows_add(rows, ROW_PER_WORK, intern(name), of->block);
	const struct counter *counter;
	const struct vec *operand;

	free(name);
	row->metric = of->metric;
	row->expr = of->expr;
	row->of = of;
	row->per = work;
	row->rate_unit = unit_bytes(of->total_unit) ? "B" : "";
	/* For its doubts, which are those of both. */
	vec_for_each(operand, &of->operands)
		vec_for_each(counter, operand)
			row_add_counter(row, operand_i, counter);
	row_add_counter(row, row->operands.len, row_first_counter(work));
}

static struct row *add_unit(struct recording *recording, const char *name)
{
	struct measurement *measurement = &recording->measurement;
	struct counter *counter = vec_add_new(&measurement->session.counters, sizeof(*counter) + 1);
	struct row *row = rows_add(&measurement->rows, ROW_WORK, name, work_pmu.block);

	*counter = (struct counter){ &work_pmu, { .scale = 1 }, recording->work, -1 };
	vec_add(&counter->group->counters, counter);
	row_add_counter(row, 0, counter);
	row->is_count = true;
	row->rate_unit = "/s";
	row->total_unit = "";
	return row;
}

void add_work_rows(struct recording *recording)
{
	struct measurement *measurement = &recording->measurement;
	size_t unit, id, i, counted = measurement->rows.len;

	if (!recording->units)
		return;
	recording->work = vec_add_new(&measurement->session.groups, sizeof(struct group));
	recording->work->pmu = &work_pmu;
	for (unit = 1; unit <= recording->units; unit++) {
		const struct row *work;

		for (id = 0; recording->unit_of[id] != unit; id++)
			;
		work = add_unit(recording, recording->region_names[id]);
		for (i = 0; i < counted; i++) {
			const struct row *of = measurement->rows.items[i];

			if (of->total_unit && (of->kind == ROW_METRIC || of->kind == ROW_EVENT))
				add_per_work(&measurement->rows, of, work);
		}
	}
}
