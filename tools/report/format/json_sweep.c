// SPDX-License-Identifier: GPL-2.0-only
/* The member of a report's JSON on its sweep. */
#include <math.h>

#include "report/format/format.h"

/* A value is a number if it reads as one in JSON, and otherwise text. */
static void put_value(struct json_object *to, const char *key, const struct sweep_point *point)
{
	char digits[FIELD_SIZE];

	if (point && !strcmp(value_exact(digits, strtod(point->value, NULL)), point->value) &&
	    isfinite(strtod(point->value, NULL)))
		json_put_verbatim(to, key, point->value);
	else
		json_put_text(to, key, point ? point->value : NULL);
}

static void add_point(struct json_object *object, const struct analysis *analysis,
		      const struct sweep_point *point)
{
	const struct series *series;
	struct json_object *metrics;

	put_value(object, "value", point);
	json_put_number(object, "result", spread_mean(&point->result));
	json_put_number(object, "spread", spread_percent(&point->result));
	json_put_number(object, "runs", point->result.runs);
	json_put_number(object, "seconds", spread_mean(&point->seconds));
	metrics = json_put_array(object, "metrics");
	vec_for_each(series, &analysis->series)
		if (!series->quiet)
			json_add_mean(json_put_object(metrics, NULL), series->row,
				      &point->means[series->index]);
}

void json_add_sweep(struct json_object *to, const struct analysis *analysis)
{
	const struct sweep_point *point;
	struct json_object *array, *object;
	const struct shift *shift;
	struct cliff cliff;

	if (!analysis->points.len) {
		json_put(to, "sweep", NULL);
		return;
	}
	cliff = find_cliff(analysis);
	to = json_put_object(to, "sweep");
	json_put_text(to, "parameter", analysis->recording->sweep.name);
	json_put_text(to, "result", cliff.result);
	json_put_flag(to, "lower_is_better", cliff.lower_is_better);
	put_value(to, "best", cliff.best);
	put_value(to, "cliff", cliff.last);
	array = json_put_array(to, "changed");
	vec_for_each(shift, &cliff.shifts) {
		object = json_put_object(array, NULL);
		json_put_text(object, "name", shift->series->row->name);
		json_put_text(object, "block", shift->series->row->block);
		json_put_number(object, "before", shift->before);
		json_put_number(object, "after", shift->after);
		json_put_text(object, "unit", shift->series->row->rate_unit);
	}
	array = json_put_array(to, "points");
	vec_for_each(point, &analysis->points)
		add_point(json_put_object(array, NULL), analysis, point);
	vec_free_items(&cliff.shifts);
}
