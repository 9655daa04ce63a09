/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of doctor/ use. */
#ifndef BFPMU_DOCTOR_INTERNAL_H
#define BFPMU_DOCTOR_INTERNAL_H

#include "doctor/doctor.h"

/* blacklist.c: finding what keeps the driver's module from loading at boot. */

/* Add a text to @places for each setting that does. */
void blacklist_find(struct vec *places);

/* findings.c: what one run of bfpmu doctor has found so far. */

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
	size_t first_of_memory;	/* among those */
	struct vec monitors;	/* of struct clock_monitor */
	unsigned int write_unit; /* the bytes in one TOTAL_EMEM_WR_REQ; 0 unless settled */
	const char *advice;	/* as in struct holders */
	bool complete;
};

__printf(4, 5) void findings_add(struct findings *findings, enum verdict verdict,
				 const char *subject, const char *fmt, ...);
/* Add a failed check for each incident during @measurement. */
void findings_add_incidents(struct findings *findings,
			    const struct measurement *measurement);
/* Read the table anew, since using a block changes its entry. */
__must_check int findings_read_table(struct findings *findings, struct error *error);
/* The patient that an entry of the table stands for, or NULL. */
struct patient *findings_patient(const struct findings *findings, const struct block_entry *entry);
/* The reverse. It is NULL if the driver has been unloaded meanwhile. */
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

/*
 * block_checks.c: checking each block: that it is there and open to us, that it counts, and at its
 * clock's rate.
 */

/* Long enough for a 32-bit counter to wrap at 1 GHz, so that the handling of wraps is checked. */
#define CHECK_CLOCK_SECONDS	5

/* Fill findings->patients. This touches no block. */
__must_check int choose_patients(struct findings *findings, struct error *error);
/* A check that fails is a finding; an error means that it could not be made. */
__must_check int check_blocks(struct findings *findings, struct error *error);

/* board_report.c: the file of bfpmu doctor --report. docs/reference/formats.md has its format. */

/* Its text, to be freed. */
char *report_text(const struct machine *machine, const struct findings *findings);

/* clock_monitors.c: all the clocks that a BlueField-3 measures, which only its hwmon files show. */

/* Fill findings->monitors, which stays empty without those files. */
void read_clock_monitors(struct findings *findings);

/* kernel_log.c: searching the kernel's log. */

/* Add copies of the lines that match a glob. A user who may not read the log finds none. */
void kernel_log_find(const char *pattern, struct vec *lines);
/* The last of those, to be freed; or NULL. */
char *kernel_log_last(const char *pattern);
/* Add the rest of each message that the kernel itself, not a program, has begun with @speaker. */
void kernel_log_said_by(const char *speaker, struct vec *messages);

/* memory_checks.c: checking the DRAM metrics against known amounts of memory traffic. */

/* Eight times the largest last-level cache, so that nearly all of a buffer must come from DRAM. */
#define CHECK_BUFFER_MIB	128

/* The compiler drops work whose result nobody uses, so pretend to use this memory. */
void touch(const void *memory);
/* Read a byte of each line. */
void read_through(const char *buffer, size_t size);
/* Cause traffic in every cache and memory controller. */
void stir_memory(void);
/* A check that fails is a finding; an error means that it could not be made. */
__must_check int check_memory(struct findings *findings, struct error *error);

/* peak.c: measuring the most DRAM traffic that the cores can cause. */

#define PEAK_PHASE_MS	50

/* Call it after the checks, as it keeps its result only if they have shown the figures right. */
__must_check int measure_peak(struct findings *findings, struct error *error);

/*
 * setup_problems.c: why there is nothing to count, or no right to count it, and what to do about
 * that.
 */

struct setup_problem {
	char *cause;
	const char *remedy;
	char *log_line;		/* that shows it, or NULL; it may name a host or a program */
};

__printf(3, 4) struct setup_problem *setup_problem_add(struct vec *problems, const char *remedy,
						       const char *fmt, ...);
/*
 * Both add to @problems. The first says why the driver has no block. The second finds what keeps
 * this user from counting on @pmu, which is nothing if all is well, and touches that block.
 */
void setup_problems_of_driver(const struct machine *machine, struct vec *problems);
void setup_problems_of_user(const struct pmu *pmu, struct vec *problems);
void setup_problems_free(struct vec *problems);

/*
 * ofed.c: why the RDMA modules cannot work with the RDMA stack that is installed, and what to do.
 */

/* Adds a struct setup_problem, unless they work or nobody has tried to load them. */
void ofed_problems(const struct machine *machine, struct vec *problems);

/* questions.c: what NVIDIA's sources leave open about the hardware, and how a card can be asked. */

/* The layouts of a block's registers. */
#define LAYOUT_PERFMON	1U
#define LAYOUT_L3	2U
#define LAYOUT_CRSPACE	4U
#define LAYOUT_FIXED	8U

/* Exactly one of the last three is set. */
struct question {
	const char *id;
	const char *text;
	unsigned int layouts;	/* whose survey answers it, in the table's key of the same name */
	const char *see;	/* the part of the report that answers it */
	const char *not_asked;	/* why */
};

/* Ends with an entry whose id is NULL. */
extern const struct question questions[];

/* Why no survey has answered @question, or a "see" has nothing to show; NULL if one has. */
const char *why_unanswered(const struct findings *findings, const struct question *question);

/* rights.c: what it takes to count system-wide on this kernel, and what this process has. */

enum need {
	NEED_UNKNOWN,		/* the kernel has no perf events, or /proc is hidden */
	NEED_NOTHING,
	NEED_PERFMON,
	NEED_ADMIN_OLD,		/* the kernel is older than CAP_PERFMON */
	NEED_ADMIN_STRICT,	/* a distribution's patch wants it at this level */
};

struct rights {
	enum need need;
	int paranoid;		/* the sysctl kernel.perf_event_paranoid */
	bool perfmon, admin;	/* whether we have CAP_PERFMON and CAP_SYS_ADMIN */
};

struct rights rights_find(void);
/* Whether we have what is needed. A container or a security module may refuse all the same. */
bool rights_suffice(const struct rights *rights);
/* The need in words, as a clause. */
const char *need_text(enum need need);

/* sample_check.c: checking that the weights of the driver's samples add up to the count. */

#define CHECK_SAMPLES_MS	200

/* Call it after check_blocks(), which finds out whose clock can be counted. */
__must_check int check_samples(struct findings *findings, struct error *error);

/* survey.c: having the driver put its questions to one block of each type. */

#define SURVEY_SECONDS	13

/* Only patients are touched. The answers are in the table once it has been read anew. */
void survey_patients(struct findings *findings);

#endif
