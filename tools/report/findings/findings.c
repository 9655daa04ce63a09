// SPDX-License-Identifier: GPL-2.0-only
/* Applying the rules to a recording. */
#include "report/findings/internal.h"

void find_findings(const struct analysis *analysis, bool failed, struct vec *findings)
{
	static const struct rule failed_run = {
		"failed_run", "Record a whole run.",
	};
	struct finder finder = { analysis, findings };

	if (failed) {
		say(&finder, &failed_run, &(struct subject){ { analysis } },
		    "The run %s after %.2f s, so it is left out of the findings.",
		    status_words(analysis->recording->status), analysis->seconds);
	} else {
		find_in_sweep(&finder);
		find_traffic(&finder);
		find_drops(&finder);
		find_rdma_errors(&finder);
		find_bursts(&finder);
		find_doubts(&finder);
	}
	vec_free_items(&finder.phrases);
}
