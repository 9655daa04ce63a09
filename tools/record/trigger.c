// SPDX-License-Identifier: GPL-2.0-only
/* When a flight recorder saves. */
#include <math.h>
#include <sys/param.h>

#include "record/internal.h"

/* What follows the cause is saved too. */
#define AFTER_NS	(2 * NSEC_PER_SEC)
#define MOST_REST_NS	(60 * NSEC_PER_SEC)
/* A multiplexed event that had its counter for less than this may be scaled up to a false peak. */
#define LEAST_RUNNING_S	0.002

#define ONLY_METRICS	\
	"'%s': --when knows only the metrics of each interval, and no region, total, work or change; to divide, put spaces round the /"

static sig_atomic_t signalled;

static void take_signal(int signal)
{
	__atomic_store_n(&signalled, true, __ATOMIC_RELAXED);
}

/* Unlike a signal that is blocked or ignored, a handler is not passed on to the command. */
void trigger_catch_signal(void)
{
	signal(SIGUSR1, take_signal);
}

bool trigger_take_signal(void)
{
	return __atomic_exchange_n(&signalled, false, __ATOMIC_RELAXED);
}

static void check_term(const struct measurement *measurement, const struct condition *condition,
		       const struct expr_step *term, const char *block)
{
	const struct metric *metric = catalogue_find(measurement->catalogue, term->name);
	struct binding binding = {};
	struct error error = {};

	if (condition->region || term->op == EXPR_CHANGE || strchr(term->name, '/') ||
	    term->name[term_stem(measurement->catalogue, term->name)])
		die_usage(ONLY_METRICS, condition->text);
	if (term_row(measurement, term->name, block))
		return;
	if (metric && resolve_metric(measurement->catalogue, metric, &binding, &error))
		die_error(&error);
	die_usage("'%s': there is no metric '%s'%s%s; see 'bfpmu list'", condition->text,
		  term->name, metric ? " for " : "", metric ? block : "");
}

void trigger_init(struct trigger *trigger, const struct vec *conditions,
		  const struct measurement *measurement, uint64_t keep_ns)
{
	const struct condition *condition;
	const struct expr_step *term;
	struct vec blocks = {};
	const char *block;

	*trigger = (struct trigger){
		conditions, xcalloc(conditions->len, sizeof(bool)), MIN(keep_ns, MOST_REST_NS),
	};
	vec_for_each(condition, conditions) {
		condition_blocks(condition, measurement, &blocks);
		vec_for_each(block, &blocks)
			vec_for_each(term, &condition->terms)
				check_term(measurement, condition, term, block);
		vec_free(&blocks);
	}
}

static double value_of(const struct measurement *measurement, const struct row *row)
{
	struct figure figure = row_evaluate(measurement, row, WINDOW_INTERVAL);

	if (figure.doubts & BIT(DOUBT_INTERFERENCE) ||
	    (figure.counted < 1 && figure.counted * figure.seconds < LEAST_RUNNING_S))
		return NAN;
	return figure.value;
}

/* Not 0 if it holds for any block, and NaN if it is known for none. */
static double evaluate(const struct condition *condition, const struct measurement *measurement)
{
	struct expr_operand operands[condition->terms.len];
	const struct expr_step *term;
	struct vec blocks = {};
	double holds = NAN;
	const char *block;

	condition_blocks(condition, measurement, &blocks);
	vec_for_each(block, &blocks) {
		vec_for_each(term, &condition->terms)
			operands[term_i].value = value_of(measurement,
							  term_row(measurement, term->name, block));
		holds = fmax(holds, fabs(expr_eval(&condition->expr, operands, 0)));
	}
	vec_free(&blocks);
	return holds;
}

static void fire(struct trigger *trigger, const char *cause, uint64_t ns)
{
	/* The save that is due has this moment already. */
	if (trigger->cause)
		return;
	trigger->cause = cause;
	trigger->fired_ns = ns;
	trigger->told_of_rest = false;
}

bool trigger_update(struct trigger *trigger, const struct measurement *measurement, bool last)
{
	uint64_t ns = measurement->session.read_ns;
	const struct condition *condition;

	vec_for_each(condition, trigger->conditions) {
		double holds = evaluate(condition, measurement);
		bool came_true = holds > 0 && !trigger->held[condition_i];

		if (!holds)
			trigger->held[condition_i] = false;
		if (!came_true || trigger->cause)
			continue;
		/* One that has to wait is not held, and so saves afterwards if it is still true. */
		if (!trigger->fired_ns || ns >= trigger->fired_ns + trigger->rest_ns) {
			fire(trigger, condition->text, ns);
			trigger->held[condition_i] = true;
		} else if (!trigger->told_of_rest) {
			warning("not saving for '%s': the limit is one save in %g s",
				condition->text, trigger->rest_ns / 1e9);
			trigger->told_of_rest = true;
		}
	}
	if (trigger_take_signal())
		fire(trigger, "SIGUSR1", ns);
	return trigger->cause && (last || ns >= trigger->fired_ns + AFTER_NS);
}
