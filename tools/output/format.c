// SPDX-License-Identifier: GPL-2.0-only
/* The interface of the formats in which a measurement's windows are written. */
#include <stdlib.h>

#include "output/format.h"
#include "output/xalloc.h"

void output_init(struct output *output, const struct format *format,
		 const struct measurement *measurement, bool per_unit)
{
	const struct row *row, *part;

	*output = (struct output){ .measurement = measurement, .per_unit = per_unit };
	vec_for_each(row, &measurement->rows) {
		xvec_add(&output->rows, row);
		if (per_unit)
			vec_for_each(part, &row->parts)
				xvec_add(&output->rows, part);
	}
	if (format->prepare)
		format->prepare(output);
}

void output_free(struct output *output)
{
	vec_free(&output->rows);
	free(output->priv);
}
