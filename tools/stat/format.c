// SPDX-License-Identifier: GPL-2.0-only
/* The interface of the formats in which a measurement's windows are written. */
#include <math.h>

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

void output_add_run(struct output *output)
{
	const struct row *row;

	if (!output->runs++)
		output->repeats = xzalloc(output->rows.len * sizeof(*output->repeats));
	vec_for_each(row, &output->rows) {
		struct reading reading = row_evaluate(output->measurement, row, WINDOW_INTERVAL);
		struct repeats *repeats = &output->repeats[row_i];

		if (!repeats->value.runs)
			repeats->counted = reading.counted;
		else if (!isnan(reading.value))
			repeats->counted = fmin(repeats->counted, reading.counted);
		repeats->incidents |= reading.incidents;
		spread_add(&repeats->seconds, reading.seconds);
		/* The number of a state has no mean. */
		if (!reading.state)
			spread_add(&repeats->value, reading.value);
	}
}

struct reading output_reading(const struct output *output, size_t index, enum window window)
{
	struct reading reading = row_evaluate(output->measurement, output->rows.items[index],
					      window);
	const struct repeats *repeats;

	if (!output->runs)
		return reading;
	repeats = &output->repeats[index];
	if (!reading.state)
		reading.value = spread_mean(&repeats->value);
	reading.seconds = spread_mean(&repeats->seconds);
	reading.counted = repeats->counted;
	reading.incidents = repeats->incidents;
	return reading;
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
	free(output->repeats);
	free(output->priv);
}
