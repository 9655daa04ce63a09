// SPDX-License-Identifier: GPL-2.0-only
/* The members that every figure of a report's JSON has. */
#include "report/format/format.h"

void json_add_mean(struct json_object *object, const struct row *row, const struct mean *mean)
{
	const struct figure *figure = &mean->figure;

	json_put_text(object, "name", row->name);
	json_put_text(object, "block", row->block);
	json_put_number(object, "value", figure->value);
	json_put_text(object, "unit", row_unit(row));
	json_put_number(object, "total", figure->total);
	json_put_text(object, "total_unit", row->total_unit);
	json_put_number(object, "mean", figure_rate(figure, row));
	json_put_text(object, "sample_unit", row->rate_unit);
	json_put_number(object, "seconds", figure->seconds);
	json_put_number(object, "runs", mean->value.runs);
	json_put_number(object, "spread", spread_percent(&mean->value));
	figure_put_json(object, figure);
}
