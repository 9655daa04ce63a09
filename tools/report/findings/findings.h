/* SPDX-License-Identifier: GPL-2.0-only */
/* What stands out in a recording, and what to try. docs/reference/findings.md has the rules. */
#ifndef BFPMU_REPORT_FINDINGS_H
#define BFPMU_REPORT_FINDINGS_H

#include "report/analysis.h"

/* To be shown once, with the findings. */
#define FINDINGS_CAVEAT	\
	"The thresholds of the findings are bfpmu's own, and have not been tried on a real card."

struct finding {
	const char *rule, *remedy;
	const char *metric, *block, *region;	/* each may be NULL */
	struct span when;
	char text[];		/* with the figures, and the time or the region */
};

/* Add to @findings, which is freed with vec_free_items(). A @failed run gets none about it. */
void find_findings(const struct analysis *analysis, bool failed, struct vec *findings);

#endif
