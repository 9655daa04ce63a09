// SPDX-License-Identifier: GPL-2.0-only
/* The interface of the formats in which a measurement's windows are written. */
#include <time.h>

#include "stat/stat.h"

int output_init(struct output *output, const struct format *format,
		const struct measurement *measurement, bool per_unit, struct ledger *ledger,
		struct error *error)
{
	const struct row *row, *part;

	*output = (struct output){
		.format = format,
		.measurement = measurement,
		.per_unit = per_unit,
		.ledger = ledger,
	};
	vec_for_each(row, &measurement->rows) {
		vec_add(&output->rows, row);
		if (per_unit)
			vec_for_each(part, &row->parts)
				vec_add(&output->rows, part);
	}
	return format->prepare ? format->prepare(output, error) : 0;
}

void output_add_background(struct output *output)
{
	const struct row *row;

	if (!output->backgrounds)
		output->backgrounds = xcalloc(output->rows.len, sizeof(*output->backgrounds));
	vec_for_each(row, &output->rows)
		background_add(&output->backgrounds[row_i], output->measurement, row);
}

static struct figure evaluate(const struct output *output, size_t index, enum window window)
{
	const struct row *row = output->rows.items[index];
	struct figure figure = row_evaluate(output->measurement, row, window);

	if (output->backgrounds)
		figure_take_background(&figure, row, window, &output->backgrounds[index]);
	return figure;
}

void output_add_run(struct output *output, int status)
{
	const struct measurement *measurement = output->measurement;
	const struct row *row;

	if (!output->means)
		output->means = xcalloc(output->rows.len, sizeof(*output->means));
	if (status)
		return;
	spread_add(&output->runs, session_length_ns(&measurement->session, WINDOW_INTERVAL) / 1e9);
	vec_for_each(row, &output->rows) {
		struct figure figure = evaluate(output, row_i, WINDOW_INTERVAL);

		mean_add(&output->means[row_i], &figure);
	}
	free(output->backgrounds);
	output->backgrounds = NULL;
}

struct figure output_figure(const struct output *output, size_t index, enum window window)
{
	struct figure figure;

	if (output->means)
		return output->runs.runs ? output->means[index].figure :
					   mean_of_failed_runs().figure;
	figure = evaluate(output, index, window);
	if (output->crashed)
		figure.doubts |= BIT(DOUBT_FAILED_RUN);
	return figure;
}

/* The text comes first, so that the format's running totals go on even if there is no file. */
int output_replace(const struct output *output, const char *path, enum window window,
		   struct error *error)
{
	struct outfile out;
	struct text text;
	int ret;

	output->format->write(output, text_open(&text), window);
	text_close(&text);
	ret = outfile_open(&out, path, OUT_PLAIN, error);
	if (!ret) {
		fputs(text.bytes, out.file);
		ret = outfile_finish(&out, error);
	}
	free(text.bytes);
	return ret;
}

void output_free(struct output *output)
{
	vec_free(&output->rows);
	free(output->backgrounds);
	free(output->means);
	free(output->priv);
}

void warn_of_holders(struct vec *told, const struct health *health)
{
	const struct block_health *block;
	const char *advice = NULL;
	struct vec warnings = {};

	vec_for_each(block, &health->blocks) {
		const char *remedy = block->holders.remedy;
		char *text;

		if (!block->holders.who)
			continue;
		text = describe_holders(&block->holders);
		vec_add_text(&warnings, "%s: %s%s%s", block->pmu->name, text, remedy ? " " : "",
			     remedy ?: "");
		free(text);
		advice = advice ?: block->holders.advice;
	}
	if (advice)
		vec_add_text(&warnings, "%s", advice);
	show_new_warnings(told, &warnings);
}

struct window_fields window_fields(const struct measurement *measurement, enum window window)
{
	struct window_fields fields = { .name = window == WINDOW_INTERVAL ? "interval" : "total" };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(fields.timestamp, FIELD_SIZE, "%.3f", now.tv_sec + now.tv_nsec / 1e9);
	snprintf(fields.time, FIELD_SIZE, "%.3f",
		 session_length_ns(&measurement->session, WINDOW_TOTAL) / 1e9);
	return fields;
}
