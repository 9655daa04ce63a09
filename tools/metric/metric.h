/* SPDX-License-Identifier: GPL-2.0-only */
/* Metrics: their formulas, the catalogue of them, and the events that they come to. */
#ifndef BFPMU_METRIC_H
#define BFPMU_METRIC_H

#include "board/board.h"

/*
 * expr.c: formulas in perf's metric language: parsing and arithmetic, with no knowledge of events.
 */

#define EXPR_MAX_LENGTH		4096
#define EXPR_MAX_DEPTH		32
#define EXPR_MAX_STEPS		4096

enum expr_op {
	EXPR_NUMBER,
	EXPR_DURATION,
	/* The machine's constants. Whoever resolves the names must give these their number. */
	EXPR_DRAM_PEAK,
	EXPR_DRAM_REACHED,
	EXPR_NUM_CPUS,
	EXPR_NAME,
	EXPR_SOURCE_COUNT,
	EXPR_CHANGE,		/* change(name), which only a condition has */
	EXPR_NEGATE,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_D_RATIO,
	EXPR_IF,
};

struct expr_step {
	enum expr_op op;
	int column;		/* in the text, from 1 */
	double number;
	char *name;		/* without its backslashes */
	size_t operand;		/* which of expr_eval()'s operands the name stands for */
};

/* The steps are in postfix order. */
struct expr {
	struct expr_step *steps;
	size_t len;
};

struct expr_error {
	int column;
	char cause[128];
	bool unsupported;	/* perf may well know what it means */
};

struct expr_operand {
	double value;
	double sources;
};

/* Returns 0, or -EINVAL with @error filled in. */
__must_check int expr_parse(const char *text, struct expr *expr, struct expr_error *error);
/* The same for a condition, in which a name may have a unit of work after it: dram_bw/packets. */
__must_check int expr_parse_condition(const char *text, struct expr *expr,
				      struct expr_error *error);
/* On success, the step's name belongs to @expr. */
void expr_append(struct expr *expr, const struct expr_step *step);
void expr_free(struct expr *expr);

/* NaN stands for "no value", in an operand and in the result. */
double expr_eval(const struct expr *expr, const struct expr_operand *operands, double seconds);

/* The number of values that a step takes. */
int expr_arity(enum expr_op op);

/* linear.c: recognising the formulas that are sums of counts, or ratios of two such sums. */

/*
 * Whether the formula is a sum of counts, with positive factors, divided by the time. Such a
 * rate has a running total that never falls, which Prometheus can take as a counter.
 */
bool expr_is_rate(const struct expr *expr);
/*
 * Whether it is a sum of counts with any factors, times the seconds to the power of *@time. If so,
 * this sets the value of each of the @len operands to its factor. Their sources must be set.
 */
bool expr_as_sum(const struct expr *expr, struct expr_operand *operands, size_t len, int *time);
/* Whether its last step is a division. The two parts borrow its steps. */
bool expr_split_ratio(const struct expr *expr, struct expr *over, struct expr *under);

/* metric.c: one metric, and its entry in a file of perf's pmu-events format. */

#define METRIC_MAX_NAME		64
#define METRIC_DEFAULT_GROUP	"summary"

/*
 * A metric in perf's format has one value for the whole chip. The other kinds have one for
 * each core, state or port, so no file can define them and no formula can use them.
 */
enum metric_kind {
	METRIC_FORMULA,
	METRIC_IDLE_RESIDENCY,
	METRIC_IDLE_STATE,
	METRIC_IDLE_TIME,
	METRIC_RDMA_ERRORS,
};

/* The constant strings point into the JSON document, which must outlive the metric. */
struct metric {
	enum metric_kind kind;
	const char *name;
	const char *brief;
	const char *details;
	const char *confidence;
	const char *formula;
	const char *compat;	/* a regular expression for the chips; NULL for any */
	const char *pmu;	/* where events without a PMU are looked for; NULL for anywhere */
	const char *unit;
	struct json_object *entry;	/* NULL unless it is a METRIC_FORMULA */
	char *place;		/* the file and the entry, for messages */
	char *problem;		/* why it cannot be computed on any board, or NULL */
	double scale;
	struct vec groups;	/* names */
	struct expr expr;
	bool builtin;
	bool recorded;		/* it is from a recording */
	bool on_this_chip;
	bool replaced;		/* by another of its name */
};

/*
 * Fill a zeroed @metric from entry @index of the file @source, and add a message to @warnings
 * for each key that is ignored. Call metric_free() even if this fails.
 */
__must_check int metric_read(struct metric *metric, const char *source, size_t index,
			     struct json_object *entry, struct vec *warnings, struct error *error);
/* Whether an entry describes an event, as those beside the metrics in some of perf's files do. */
bool entry_is_event(struct json_object *entry);
/* Parse the formula, and see whether the metric is for @chip, which is NULL if there is none. */
__must_check int metric_compile(struct metric *metric, const char *chip, struct error *error);
void metric_free(struct metric *metric);

/* Match a glob against its name and its groups. */
bool metric_matches(const struct metric *metric, const char *pattern);
bool metric_is_default(const struct metric *metric);
/* Whether it is built in and needs more than the chip's blocks, so that a machine may lack it. */
bool metric_is_optional(const struct metric *metric);

/* catalogue.c: all the metrics that are known: the built-in ones, and those of the user's files. */

#define CATALOGUE_MAX_PER_FILE	1000
/* Of all the user's formulas together, with the metrics that they name written out. */
#define CATALOGUE_MAX_TERMS	65536

struct catalogue {
	const struct board *board;
	struct vec metrics;	/* of every chip, in the order of their definition */
	struct vec documents;	/* the JSON that their strings point into */
};

/* Start with the built-in metrics. Call catalogue_free() even if this fails. */
__must_check int catalogue_init(struct catalogue *catalogue, const struct board *board,
				struct error *error);
/* Add a file's metrics. Messages about it are added to @warnings, even if it is refused. */
__must_check int catalogue_add_file(struct catalogue *catalogue, const char *path,
				    struct vec *warnings, struct error *error);
/* Put this chip's formulas into an object, for a recording. */
void catalogue_save(const struct catalogue *catalogue, struct json_object *saved);
/*
 * In place of catalogue_init(). A saved metric hides today's built-in one of its name, and one
 * from a file that is added later hides both.
 */
__must_check int catalogue_restore(struct catalogue *catalogue, const struct board *board,
				   struct json_object *saved, struct error *error);
void catalogue_free(struct catalogue *catalogue);

/* The metric of this chip with that name, or NULL. One of the user's hides a built-in one. */
const struct metric *catalogue_find(const struct catalogue *catalogue, const char *name);
const struct metric *catalogue_find_builtin(const struct catalogue *catalogue, const char *name);
/* The metric that a step of @from's formula names, or NULL if it names none. */
const struct metric *catalogue_follow(const struct catalogue *catalogue, const struct metric *from,
				      const struct expr_step *step);

/* descriptions.c: what is known about each block and event, from data/descriptions.json. */

struct descriptions {
	struct json_object *entries;
};

/* Either is NULL if nothing is known. */
struct description {
	const char *brief;
	const char *caveat;
};

__must_check int descriptions_init(struct descriptions *descriptions, struct error *error);
void descriptions_free(struct descriptions *descriptions);
/* Describe an event of @pmu, or the block itself if @event is NULL. */
void descriptions_find(const struct descriptions *descriptions, const struct pmu *pmu,
		       const char *event, struct description *found);

/* resolve.c: resolving the names in a metric's formula to the events of this board. */

/* The board lacks what a metric needs, or its formula cannot work. Other metrics still may. */
#define EUNRESOLVED	EOPNOTSUPP

/* One event, summed over PMUs. */
struct source {
	char *terms;
	struct vec pmus;
	const char *name, *unit;	/* as in the first formula that has it */
};

struct binding {
	struct expr expr;	/* with the formulas of other metrics written out */
	struct vec sources;	/* one for each operand */
	const struct dram_peak *peak;	/* the first that the formula names, or NULL */
	bool may_come;		/* it failed for lack of what a module or a port could bring */
};

/* Whether an event that @name asks for could yet appear, if looking for it gave @ret. */
bool event_may_come(const char *name, int ret);

/*
 * Fill a zeroed @binding, and call binding_free() even if that fails. It stays empty for a
 * metric that is not a METRIC_FORMULA. The errors include -EUNRESOLVED.
 */
__must_check int resolve_metric(const struct catalogue *catalogue, const struct metric *metric,
				struct binding *binding, struct error *error);
/* The same, but its sources also have the stand-ins of the blocks that the driver left out. */
__must_check int resolve_with_stand_ins(const struct catalogue *catalogue,
					const struct metric *metric, struct binding *binding,
					struct error *error);
void binding_free(struct binding *binding);

/* encoding.c: turning an event's terms into the config words of perf_event_attr. */

struct encoding {
	uint64_t config[3];
	unsigned int cost;	/* in hardware counters */
	double scale;		/* from a count to the unit */
	char unit[32];		/* empty for a plain count */
	bool snapshot;		/* a state, not a count */
};

/* @terms is "name", "name,field=1" or "field=0x4c,...". A stand-in like no PMU takes any. */
__must_check int encode_event(const struct pmu *pmu, const char *terms, struct encoding *encoding,
			      struct error *error);

/* builtin.c: the text of the files in data/. */

extern const char builtin_bf2[];
extern const char builtin_bf3[];
extern const char builtin_descriptions[];
extern const char builtin_system[];

#endif
