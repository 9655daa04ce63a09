/* SPDX-License-Identifier: GPL-2.0-only */
/* What one run of bfpmu doctor has found so far. */
#ifndef BFPMU_LIB_FINDINGS_H
#define BFPMU_LIB_FINDINGS_H

#include "board/block_table.h"
#include "count/measurement.h"

enum verdict {
	VERDICT_PASSED,
	VERDICT_FAILED,
	VERDICT_UNCLEAR,
	VERDICT_NOTE,		/* worth knowing, but neither good nor bad */
	NR_VERDICTS
};

extern const char *const verdict_names[NR_VERDICTS];

struct check {
	enum verdict verdict;
	char *subject;		/* a block, a metric or a piece of work: llt_3, copy */
	char *text;		/* what was measured, and what was expected */
};

/* A block that doctor may touch. */
struct patient {
	const struct pmu *pmu;
	bool needed;		/* by a default metric */
	struct vec events;	/* terms that show whether it counts */
	double clock_hz;	/* as counted; NaN if it was not */
	uint64_t monitor_hz;	/* as the chip measures it; 0 if unknown */
	bool opened;		/* the firmware let us at it */
	bool closed;		/* it did not, whatever the driver found at its first use */
	bool still;		/* none of the events moved */
	bool held;		/* it got no counter, as bfperf slots or pinned events have them */
	bool surveyed;		/* or that was tried, if there is an error */
	int survey_error;	/* an errno */
};

struct clock_monitor {
	uint64_t hz;		/* 0 if it has no measurement */
	char name[];		/* pll_t1 */
};

/* Zero it, and set the first two members. */
struct findings {
	const struct catalogue *catalogue;
	bool all_blocks;
	struct block_table table;
	struct vec problems;	/* of struct setup_problem */
	struct vec patients;
	struct vec checks;
	struct vec monitors;	/* of struct clock_monitor */
	unsigned int write_unit; /* the bytes in one TOTAL_EMEM_WR_REQ; 0 unless settled */
	bool complete;
};

__must_check __printf(4, 5) int findings_add(struct findings *findings, enum verdict verdict,
					     const char *subject, const char *fmt, ...);
/* Add a failed check for each incident during @measurement. */
__must_check int findings_add_incidents(struct findings *findings,
					const struct measurement *measurement);
/* Read the table anew, since using a block changes its entry. */
__must_check int findings_read_table(struct findings *findings, struct error *error);
/* The patient that an entry of the table stands for, or NULL. */
struct patient *findings_patient(const struct findings *findings, const struct block_entry *entry);
/* The reverse, which is NULL under a driver that shows no table. */
const struct block_entry *findings_entry(const struct findings *findings,
					 const struct patient *patient);
/* The answer to a question, if this run's survey of that block gave one; or NULL. */
const char *findings_answer(const struct findings *findings, const struct block_entry *entry,
			    const char *question);
void findings_free(struct findings *findings);

/* Have the driver survey a block, which may take seconds. Returns 0 or a negative errno. */
int survey_block(const struct block_entry *entry);
/* Why the driver has left a block out, or NULL if it has not. */
const char *why_left_out(const struct block_entry *entry);

#endif
