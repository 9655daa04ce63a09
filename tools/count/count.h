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
	/* Only a report has these. */
	ROW_WORK,		/* what a program says that it has done, in one unit */
	ROW_PER_WORK,		/* another row's total, in bytes or counts, for each of those */
};

/* It owns its parts, and borrows everything else. */
struct row {
	enum row_kind kind;
	const char *name;
	const char *block;		/* all, llt_3, cpu2 or mlx5_0/1 */
	const struct metric *metric;	/* gives the unit and scale; NULL for a plain count */
	const struct expr *expr;	/* NULL for the first operand itself */
	const char *basis;		/* where a constant of its formula came from, or NULL */
	double most;			/* a higher value is impossible; 0 if none is */
	bool is_count;			/* its value grows with time, and so is its own total */
	const char *rate_unit;		/* of its value, or of a count over time: GB/s, errors/s */
	const char *total_unit;		/* GB, errors; NULL unless it is a count or a rate of one */
	const struct row *of, *per;	/* of ROW_PER_WORK: the two that it divides */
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
/* Once they have their counters, see which of the rows and their parts have a total. */
void rows_set_units(const struct vec *rows);
const char *row_unit(const struct row *row);
/* The bytes in a unit such as GB, or 0 if it is not of bytes. */
double unit_bytes(const char *unit);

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
	struct vec conditions;	/* whose metrics are chosen as well */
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

/* condition.c: the conditions of --when and --fail-if, which are formulas over shown figures. */

struct condition {
	const char *text;
	char *region;		/* what comes before a colon, or NULL */
	struct expr expr;
	struct vec terms;	/* its steps that name a figure, in the order of their operands */
};

/* Add one to @conditions, which borrow @text, or exit. */
void conditions_add(struct vec *conditions, const char *text);
void conditions_free(struct vec *conditions);
/* Add the rows of the metrics that they name, in so far as the board has those. */
__must_check int select_conditions(struct measurement *measurement, const struct vec *conditions,
				   struct error *error);
/* The length of a term's name without ".total", which asks for the total of a rate. */
size_t term_stem(const struct catalogue *catalogue, const char *name);
/*
 * A name may have a row for each link, core or port, and then the condition is tried for each.
 * The first adds those blocks, or else "all". The second returns NULL if there is no such row.
 */
void condition_blocks(const struct condition *condition, const struct measurement *measurement,
		      struct vec *blocks);
const struct row *term_row(const struct measurement *measurement, const char *name,
			   const char *block);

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

void sort_numbers(double *numbers, size_t len);
/* The chance of a t at least that far from 0. */
double student_chance(double t, double freedom);
/* The chance that noise alone sets two means so far apart. NaN if either has under two runs. */
double spread_chance(const struct spread *base, const struct spread *other);
/* A sentence, to be freed, on the run whose time stands apart from the others; or NULL. */
char *describe_outlier(const double *seconds, size_t runs);

/*
 * figure.c: a row's value over some time, together with all that is doubtful about it. That is
 * worked out once, and every format prints this record.
 */

enum {
	BACKGROUND_UNSTEADY = 1,
	BACKGROUND_MOST = 2,	/* of the total */
};

struct figure {
	long double value;	/* in row_unit(); NaN if there is none */
	long double total;	/* in the row's total_unit, or NaN */
	long double net_total;	/* the total, or the value of ROW_PER_WORK, less the background */
	double background;	/* the rate just before the run; NaN if that is not known */
	unsigned int background_doubts;
	const char *state;	/* the value's name, if it is an idle state */
	double seconds;
	double counted;		/* the least share of the time that any of its events had */
	unsigned int doubts;	/* a bit for each */
	unsigned int runs, all_runs;	/* of a mean: those that gave a value, and all */
	const char *lacking[NR_MARKS];	/* blocks, with spaces between; NULL for none */
};

struct figure row_evaluate(const struct measurement *measurement, const struct row *row,
			   enum window window);
/* Set the value and what follows from it. The other members must be those of the window. */
void figure_set_value(struct figure *figure, const struct row *row, enum window window);
/*
 * The counts of a removed or silent device stand still, which is not "no errors". So a part of a
 * run has no value then. row_evaluate() sees to that for an interval.
 */
void figure_drop_false_zero(struct figure *figure);
/* Add the interval that has just been read, in which no command ran, to a row's @rates. */
void background_add(struct spread *rates, const struct measurement *measurement,
		    const struct row *row);
/* Take that off a figure of the window. */
void figure_take_background(struct figure *figure, const struct row *row, enum window window,
			    const struct spread *rates);
/* In the row's rate_unit. */
double figure_rate(const struct figure *figure, const struct row *row);
/*
 * The row's value if all the counts so far had come in one second. For a rate, such as bytes a
 * second, that is the running total: the bytes.
 */
long double row_accrued(const struct row *row);
/* Whether the accrued value is still being measured, and does not just stand where it was. */
bool counter_is_live(const struct counter *counter);
bool row_is_live(const struct row *row);
/* People are spared a port's dozens of counters at zero, and figures for work that was not done. */
bool row_is_notable(const struct row *row, const struct figure *figure);

/* A figure over repeated runs. All zeroes is one of none. */
struct mean {
	struct figure figure;
	struct spread value, total, net_total, background, seconds;
};

/* A run that gave no value is left out, with its doubts, unless none gives one. */
void mean_add(struct mean *mean, const struct figure *run);
/* Last, add the runs in which its stretch of time never came. They lower totals, but no rate. */
void mean_add_absent(struct mean *mean, const struct row *row, unsigned int runs);
/* The mean of runs that are all left out. */
struct mean mean_of_failed_runs(void);

/* links.c: which PCIe link a block counts, and the note that a reader of a row needs. */

struct link {
	const char *name;	/* host or arm; NULL for a sum, and where it is not known */
	const char *note;	/* for people; NULL if there is nothing to say */
};

struct link pmu_link(const struct board *board, const struct pmu *pmu);
/* The note may also tell where a constant came from. */
struct link row_link(const struct board *board, const struct row *row);

/* figure_text.c: a figure and its doubts, for people, CSV and JSON. */

/* A value for people. It is empty if there is none. */
const char *value_rounded(char *buffer, const struct row *row, long double value);
/* Rounded down, so that 100 means all of the time. */
double percent_counted(const struct figure *figure);
/* The names of those in @doubts, with spaces between. */
const char *doubt_names(unsigned int doubts);
/* The doubts and then @note, which may be NULL, in brackets; or nothing. To be freed. */
char *figure_words(const struct figure *figure, const char *note);
/* For the field "note": @note, unless something more urgent must be said there. */
const char *figure_note(const struct figure *figure, const char *note);
/* The cells counted, incidents, missing and still, each with the comma after it. */
void figure_put_csv(FILE *file, const struct figure *figure);
/* The last cells of a line: doubts, and then those of the background. */
void figure_end_csv(FILE *file, const struct figure *figure);
#define BACKGROUND_COLUMNS	"net_total,background,background_doubts"
/* All those as members. */
void figure_put_json(struct json_object *object, const struct figure *figure);
/* Clearly so, which means that the background did not hold. */
bool figure_net_is_negative(const struct figure *figure);
/* The net total, for people. */
long double figure_shown_net(const struct figure *figure);

/* The names of the figures whose background has each doubt. All zeroes is none. */
struct background_doubts {
	struct vec unsteady, most;
};

void background_doubts_add(struct background_doubts *doubts, const struct row *row,
			   const struct figure *figure);
/* Add a sentence for each kind, and empty @doubts. */
void background_doubts_flush(struct background_doubts *doubts, struct vec *sentences);

/* workload.c: the program that is being measured, and the signals that end a measurement. */

#define EXIT_SIGNAL	128

struct workload {
	int signals, timer;	/* a signalfd and a timerfd */
	sigset_t old_signals;
	struct rlimit old_files;
	struct capture *capture;	/* NULL unless its output passes through us */
	pid_t child;		/* 0 if no program is running */
	bool interrupted;	/* by a signal */
	int status;		/* the program's, as a shell would give it */
};

/* Whether a program with that status was asked to stop; and whether it was killed otherwise. */
bool status_is_interruption(int status);
bool status_is_crash(int status);
/* Run a program to its end with nothing counted, passing signals on. Returns its status. */
int workload_run(char **argv);

/*
 * run.c: the one loop that counts, for stat, top, record and the service.
 *
 * A program that is being measured may be hours into its work. So when counting or its output
 * fails, the loop counts no more, but neither ends that program nor leaves it behind.
 */

#define SWEEP_MAX_VALUES	100

/* The values for which a command is run, in place of {name}. All zeroes is no sweep. */
struct sweep {
	const char *name;
	struct vec values;
	const char *result;	/* a pattern for the user's figure in the output, or NULL */
	bool lower_is_better;
};

struct run_plan {
	uint64_t interval_ns;	/* 0 for one interval: the command's time, or else a second */
	uint64_t count;		/* of intervals; 0 for no end */
	uint64_t repeat;	/* how many runs; 0 if not given */
	char **command;		/* ends with NULL, and may be empty */
	uint64_t duration_ns;	/* of all the runs; 0 for no end */
	uint64_t baseline_ns;	/* for which the background is measured before each run */
	uint64_t warmup;	/* how many runs come first, and are not measured */
	const char *prepare;	/* for the shell, before each run; may be NULL */
	struct sweep sweep;	/* each value has @repeat runs */
};

struct run;

/* All but interval() may be NULL. */
struct run_ops {
	/* A run is about to be prepared. */
	void (*before)(struct run *run);
	/* A command that is not measured has ended. */
	void (*aside)(struct run *run);
	/* The time since the last run, or the start, has been skipped. */
	void (*prepared)(struct run *run);
	/* A slice of the background has been read, as an interval that is left out. */
	void (*background)(struct run *run);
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
	bool is_aside;		/* a command is running that is not measured */
	off_t input_start;	/* of a redirected file; negative if there is none */
	size_t begun;		/* how many runs have */
	size_t value;		/* of the sweep, as an index */
	double result;		/* of the run that has ended; NaN if there is none */
	uint64_t deadline_ns;	/* when the duration is over; 0 until that is known */
	bool expired;		/* it is */
	bool ending;		/* set it to make this interval the last */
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

/* sweep.c: putting a sweep's values into the command. */

/* Fill a zeroed @sweep from the two arguments of -L, or exit. */
void sweep_parse(struct sweep *sweep, const char *name, const char *list);
/* Exit unless the plan's command has a place for the values, and its pattern is one. */
void sweep_check(const struct run_plan *plan);

#endif
