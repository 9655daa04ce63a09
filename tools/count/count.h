/* SPDX-License-Identifier: GPL-2.0-only */
/* From what the user asks for to figures with their doubts, and the loop that counts. */
#ifndef BFPMU_COUNT_H
#define BFPMU_COUNT_H

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "events/events.h"

/* row.c: one figure to show: its name and block, and the counters that it follows from. */

#define ALL_BLOCKS	"all"

enum row_kind {
	ROW_METRIC,
	ROW_EVENT,
	ROW_IDLE_RESIDENCY,
	ROW_IDLE_STATE,
	ROW_IDLE_TIME,		/* its block is a state, with a part for each core in turn */
	ROW_RDMA_ERRORS,	/* a port's sum */
	ROW_RDMA_ERROR,		/* one of its counters */
};

/* It owns its parts, and borrows everything else. */
struct row {
	enum row_kind kind;
	const char *name;
	const char *block;		/* all, llt_3, cpu2 or mlx5_0/1 */
	const struct metric *metric;	/* gives the unit and scale; NULL for a plain count */
	const struct expr *expr;	/* NULL for the first operand itself */
	const char *basis;		/* where a constant of its formula came from, or NULL */
	struct vec operands;		/* each a vec of the counters that it sums */
	struct vec parts;		/* rows: the same, block by block */
};

/* Add a row to @rows and return it. */
struct row *rows_add(struct vec *rows, enum row_kind kind, const char *name, const char *block);
void rows_free(struct vec *rows);

/* Add a counter to an operand, which must be an existing one or the next. */
void row_add_counter(struct row *row, size_t operand, const struct counter *counter);
/* The same with the session's counter for these terms. */
__must_check int row_add_event(struct row *row, size_t operand, struct session *session,
			       const struct pmu *pmu, const char *terms, struct error *error);
const struct counter *row_first_counter(const struct row *row);
bool row_uses(const struct row *row, const struct pmu *pmu);
const char *row_unit(const struct row *row);

/*
 * measurement.c: the rows that the user asked for, with the counters and incidents behind them.
 *
 * Initialise a measurement, add rows to it (selection.h), start it, and then read it at the end
 * of each interval. After each read, evaluate.h gives the values of its rows.
 */

struct measurement {
	const struct board *board;
	const struct catalogue *catalogue;
	struct session session;
	struct incidents incidents;
	struct health health;	/* empty unless the session is partial */
	struct vec rows;
	struct vec metrics;	/* those that have their rows already */
	/* What the rows borrow, if it belongs to neither the board nor the catalogue. */
	struct vec bindings;
	struct vec names;
	/* What the machine lacks may come later, so selecting it is a warning and no error. */
	bool patient;
};

/* The catalogue and its board must outlive the measurement. */
void measurement_init(struct measurement *measurement, const struct catalogue *catalogue);
__must_check int measurement_start(struct measurement *measurement, struct error *error);
__must_check int measurement_read(struct measurement *measurement, struct error *error);
/* In its place at the end, so that the incidents and the totals of RDMA ports are fresh. */
__must_check int measurement_read_last(struct measurement *measurement, struct error *error);
/* Whether it has blocks to count, and all of them are missing. */
bool measurement_is_void(const struct measurement *measurement);
/* After any error but -EUNRESOLVED (resolve.h), this is all that may be done with it. */
void measurement_free(struct measurement *measurement);

/* context.c: from the options that say what to count to a measurement on this machine. */

struct choice {
	struct vec files;	/* of further metrics */
	struct vec metrics, events;	/* patterns; with neither, the defaults */
	const char *dram_peak;	/* in place of the board's; may be NULL */
};

/* Start with a zeroed one, which must not move, and call context_free() whatever fails. */
struct context {
	struct board board;
	struct catalogue catalogue;
	struct measurement measurement;
};

/* Discover the board and read the metrics. Messages are added to @warnings. */
__must_check int context_load(struct context *context, const struct choice *choice,
			      struct vec *warnings, struct error *error);
/* The same, but it shows the warnings and exits on an error. With @rows it selects them too. */
void context_open(struct context *context, const struct choice *choice, bool rows);
void context_free(struct context *context);

/* evaluate.c: a row's value over a window, and how far it can be trusted. */

struct reading {
	long double value;	/* NaN if there is none */
	const char *state;	/* the value's name, if it is an idle state */
	double seconds;
	double counted;		/* the least share of the time that any of its events had */
	unsigned int incidents;	/* a bit for each kind that any of its blocks had */
	unsigned int marks;	/* and for each enum mark */
};

struct reading row_evaluate(const struct measurement *measurement, const struct row *row,
			    enum window window);
/*
 * The counts of a removed or silent device stand still, which is not "no errors". So a part of a
 * run has no value then. row_evaluate() sees to that for an interval.
 */
void reading_drop_false_zero(struct reading *reading);
/* The value alone, which is far cheaper, for a window of that length. */
long double row_value(const struct row *row, enum window window, double seconds);
/* Whether @block is one of the row's, and has that mark. */
bool row_has_mark(const struct row *row, const struct block_health *block, enum window window,
		  enum mark mark);
/*
 * The row's value if all the counts so far had come in one second. For a rate, such as bytes a
 * second, that is the running total: the bytes.
 */
long double row_accrued(const struct row *row);
/* Whether the accrued value is still being measured, and does not just stand where it was. */
bool counter_is_live(const struct measurement *measurement, const struct counter *counter);
bool row_is_live(const struct measurement *measurement, const struct row *row);
/* A port has dozens of error counters and most stay at zero, so people are spared those. */
bool row_is_notable(const struct row *row, const struct reading *reading);

/* links.c: which PCIe link a block counts, and the note that a reader of a row needs. */

struct link {
	const char *name;	/* host or arm; NULL for a sum, and where it is not known */
	const char *note;	/* for people; NULL if there is nothing to say */
};

struct link pmu_link(const struct board *board, const struct pmu *pmu);
/* The note may also tell where a constant came from, or that a CPU or an interface has gone. */
struct link row_link(const struct board *board, const struct row *row);

/* fields.c: the fields that several formats have, as text. */

/* What the rows of one window have in common. */
struct window_fields {
	const char *name;
	char timestamp[FIELD_SIZE];	/* its end, in Unix time */
	char time[FIELD_SIZE];		/* and in seconds since the start */
};

struct window_fields window_fields(const struct measurement *measurement, enum window window);

/* A value for people. It is empty if there is none. */
const char *value_rounded(char *buffer, const struct row *row, const struct reading *reading);

/* Rounded down, so that 100 means all of the time. */
double percent_counted(const struct reading *reading);
void put_incident_names(FILE *file, const struct reading *reading, const char *separator);

/* What each mark is called for people. */
extern const char *const mark_words[NR_MARKS];
/* The names of the row's blocks that have the mark. The caller frees the vec, not its items. */
struct vec marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark);
/* The same as one string, to be freed. */
char *join_marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark, const char *separator);

/* Who holds a block's counters, in words that lead up to their remedy, if any. To be freed. */
char *describe_holders(const struct holders *holders);
/* Tell of them on standard error. @told keeps what has been said, as in show_new_warnings(). */
void warn_of_holders(struct vec *told, const struct health *health);

/* What the table says after a value that needs it, in brackets. */
void put_row_notes(FILE *file, const struct measurement *measurement, enum window window,
		   const struct row *row, const struct reading *reading);

/*
 * metric_rows.c: the rows of a metric: a formula with its blocks, or one for each core or RDMA
 * port.
 */

/* Does nothing if the metric has its rows already. After -EUNRESOLVED, others may be added. */
__must_check int add_metric_rows(struct measurement *measurement, const struct metric *metric,
				 struct error *error);

/* selection.c: finding the metrics and events that the arguments of -M and -e stand for. */

/*
 * Add their rows to @measurement, or those of the default metrics if both lists are empty.
 * That makes its session partial: a block that is missing marks its rows, and is no error.
 * For a patient measurement nothing that the machine lacks is one, and it may get no row at all.
 * Messages about what was left out are added to @warnings, even if this fails.
 */
__must_check int select_rows(struct measurement *measurement, const struct vec *metric_patterns,
			     const struct vec *event_patterns, struct vec *warnings,
			     struct error *error);

/*
 * spread.c: how a figure varies over repeated runs, and whether two such figures differ by more
 * than that.
 */

/* All zeroes is one of no runs. */
struct spread {
	long double mean;	/* holds any 64-bit count exactly */
	double min, max;
	double squares;		/* the sum of the squared distances from the mean */
	unsigned int runs;	/* that had a value */
};

/* NaN, which stands for no value, is left out. */
void spread_add(struct spread *spread, long double value);
/* NaN if no run had a value. */
long double spread_mean(const struct spread *spread);
/* The standard deviation of the runs, and that in percent of the mean. NaN below two runs. */
double spread_deviation(const struct spread *spread);
double spread_percent(const struct spread *spread);

enum noise {
	NOISE_UNKNOWN,		/* a side has fewer than two runs */
	NOISE_WITHIN,
	NOISE_BEYOND,
};

/*
 * A report compares dozens of figures, so the usual 95% would raise a false alarm in most. Very
 * steady runs make any drift significant, so a change must also reach a share of the base.
 */
#define NOISE_CONFIDENCE_PERCENT	99
#define NOISE_FLOOR_PERCENT		1

/* By Welch's t-test, on both sides. */
enum noise spread_compare(const struct spread *base, const struct spread *other);

/* workload.c: the program that is being measured, and the signals that end a measurement. */

#define EXIT_SIGNAL	128

struct workload {
	int signals;		/* a signalfd */
	sigset_t old_signals;
	struct rlimit old_files;
	pid_t child;		/* 0 if no program is running */
	bool interrupted;	/* by a signal */
	int status;		/* the program's, as a shell would give it */
};

/* Whether a program with that status was killed, other than by somebody who asked it to stop. */
bool status_is_crash(int status);

/*
 * run.c: the one loop that counts, for stat, top, record and the service.
 *
 * A program that is being measured may be hours into its work. So when counting or its output
 * fails, the loop counts no more, but neither ends that program nor leaves it behind.
 */

struct run_plan {
	uint64_t interval_ns;	/* 0 for one interval: the command's time, or else a second */
	uint64_t count;		/* of intervals; 0 for no end */
	uint64_t repeat;	/* how many runs; 0 if not given */
	char **command;		/* ends with NULL, and may be empty */
};

struct run;

/* All but interval() may be NULL. */
struct run_ops {
	/* A run has begun, and so has its command. */
	void (*begin)(struct run *run);
	/* The counters are about to be read, in an interval that is not the last. */
	void (*due)(struct run *run);
	/* They have been read. */
	void (*interval)(struct run *run, bool last);
	/* That has failed. Returns whether there is another measurement to go on with. */
	bool (*recover)(struct run *run, const struct error *error);
	/* After a run's last interval. A @status of 0 means that it is like the others. */
	void (*end)(struct run *run, int status);
	/* Between reads: every @wake_ns, or when the terminal has something to say. */
	void (*wake)(struct run *run);
};

struct run {
	const struct run_ops *ops;
	void *arg;
	struct run_plan plan;	/* its interval may be changed on the way */
	struct measurement *measurement;	/* and so may this */
	uint64_t wake_ns;
	bool has_keys;		/* wake for standard input */
	bool reloads;		/* SIGHUP ends an interval, with @hangup set, and not the run */
	bool hangup;
	bool stopped;		/* set it to count no more */
	int failure;		/* the exit status if the command's is 0 */
	struct workload workload;
};

/*
 * From here on, signals wait for run_loop(). So first open the output, which may be a pipe that
 * waits for its reader, and then start the measurement.
 */
void run_init(struct run *run, const struct run_ops *ops, void *arg, const struct run_plan *plan,
	      struct measurement *measurement);
void run_loop(struct run *run);
/* Show the error, clear it, and stop. */
void run_fail(struct run *run, struct error *error);
/* For bfpmu to exit with. */
int run_status(const struct run *run);

#endif
