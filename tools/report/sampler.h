/* SPDX-License-Identifier: GPL-2.0-only */
/* Cutting each row's time into samples: an interval each, or as many as a value takes. */
#ifndef BFPMU_LIB_SAMPLER_H
#define BFPMU_LIB_SAMPLER_H

#include "report/tally.h"

/* It ends with the replay's present interval. Its value may be NaN; ignore its marks. */
typedef int sample_fn(void *arg, size_t index, uint64_t start_ns, const struct reading *reading);

/* Zero it, and set the first three members. */
struct sampler {
	const struct replay *replay;
	sample_fn *take;	/* returns 0, or a negative errno that is passed on */
	void *arg;
	struct vec cohorts;
};

/* Its samples come with that index. */
void sampler_add_row(struct sampler *sampler, const struct row *row, size_t index);
__must_check int sampler_add_interval(struct sampler *sampler);
__must_check int sampler_end_run(struct sampler *sampler);
void sampler_free(struct sampler *sampler);

#endif
