// SPDX-License-Identifier: GPL-2.0-only
/* A row's value over some time, together with all that is doubtful about it. */
#include <math.h>

#include "count/count.h"

/* The values of the event idle_state. Any other is 1 more than the index of a state. */
#define STATE_RUNNING	0
#define STATE_OFFLINE	255

/* A slice in which an event had its counter for less of the time is too rough an estimate. */
#define BACKGROUND_COUNTED	0.1
/* A background is unsteady if its slices differ by this share, and that moves the net total too. */
#define UNSTEADY_SHARE		0.2
#define UNSTEADY_NET_SHARE	0.05

static const char *state_name(const struct pmu *pmu, unsigned int state)
{
	if (state == STATE_RUNNING)
		return "running";
	if (state == STATE_OFFLINE)
		return "offline";
	return vec_at(&pmu->idle_states, state - 1) ?: "idle";
}

/* A block that is missing or dead has no count, so it is not among the *@sources of a mean. */
static long double sum(const struct vec *counters, enum window window, double *sources)
{
	long double total = 0;
	const struct counter *counter;

	*sources = 0;
	vec_for_each(counter, counters) {
		if (counter->group->closed || counter->group->lifeless[window])
			continue;
		++*sources;
		if (counter->group->running[window] || counter->encoding.snapshot)
			total += counter_count(counter, window);
		else
			total = NAN;
	}
	return *sources ? total : NAN;
}

static long double row_value(const struct row *row, enum window window, double seconds)
{
	struct expr_operand operands[EXPR_MAX_STEPS];
	const struct vec *operand;
	double value;

	if (!row->expr) {
		long double total = sum(row->operands.items[0], window, &operands[0].sources);

		if (row->kind == ROW_RDMA_ERRORS && total > 0)
			return rdma_faults(row->operands.items[0], window);
		return total;
	}
	vec_for_each(operand, &row->operands)
		operands[operand_i].value = sum(operand, window, &operands[operand_i].sources);
	value = expr_eval(row->expr, operands, seconds) * row->metric->scale;
	return isfinite(value) ? value : NAN;
}

long double row_accrued(const struct row *row)
{
	return row_value(row, WINDOW_ACCRUED, 1);
}

bool counter_is_live(const struct counter *counter)
{
	const struct group *group = counter->group;
	unsigned int doubts = group->doubts[WINDOW_INTERVAL];

	if (group->closed || group->starved || group->lifeless[WINDOW_INTERVAL] ||
	    doubts & INCIDENT_STATES)
		return false;
	/* A count that the driver cannot read stands still. A port is stale if that matters. */
	return !group->pmu->chip || !(doubts & BIT(DOUBT_ACCESS_ERRORS)) ||
	       counter->counts[WINDOW_INTERVAL];
}

bool row_is_live(const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;

	vec_for_each(operand, &row->operands) {
		bool any = false;

		vec_for_each(counter, operand) {
			if (counter->group->starved)
				return false;
			any = any || counter_is_live(counter);
		}
		if (!any)
			return false;
	}
	return true;
}

bool row_is_notable(const struct row *row, const struct figure *figure)
{
	if (row->per)
		return !(figure->doubts & BIT(DOUBT_UNDEFINED));
	return row->kind != ROW_RDMA_ERROR || figure->value > 0;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Both are names with spaces between, or NULL. The result has each name once, in order. */
static const char *join_blocks(const char *some, const char *more)
{
	struct vec names = {}, unique = {};
	const char *name, *result;
	char *text;

	if (!some || !more || some == more)
		return some ?: more;
	parse_list(some, ' ', &names);
	parse_list(more, ' ', &names);
	if (names.len)
		qsort(names.items, names.len, sizeof(void *), compare_names);
	vec_for_each(name, &names)
		if (!name_i || strcmp(name, names.items[name_i - 1]))
			vec_add(&unique, name);
	text = vec_join(&unique, " ");
	result = intern(text);
	free(text);
	vec_free(&unique);
	vec_free_items(&names);
	return result;
}

/* Returns false if the group has no part in the figure, nor in its time. */
static bool add_group(struct figure *figure, const struct group *group, enum window window)
{
	unsigned int doubts = group->doubts[window];
	int mark;

	for (mark = 0; doubts && mark < NR_MARKS; mark++)
		if (doubts & BIT(MARK_DOUBT(mark)))
			figure->lacking[mark] = join_blocks(figure->lacking[mark],
							    intern(group->pmu->block));
	figure->doubts |= group->closed ? doubts & ~INCIDENT_BITS : doubts;
	if (group->closed ||
	    (group->lifeless[window] && doubts & (BIT(DOUBT_MISSING) | BIT(DOUBT_ENDED))))
		return false;
	figure->counted = fmin(figure->counted, group_counted(group, window));
	return true;
}

void figure_drop_false_zero(struct figure *figure)
{
	if (figure->doubts & INCIDENT_STATES && !figure->value) {
		figure->value = NAN;
		figure->total = NAN;
	}
}

static long double row_total(const struct row *row, enum window window, double seconds)
{
	return row_value(row, window, seconds) * (row->is_count ? 1 : seconds);
}

static long double per_work(const struct row *row, enum window window, double seconds)
{
	long double work = row_value(row->per, window, seconds);
	const struct row *of = row->of;
	double factor = unit_bytes(of->total_unit) ?: of->expr ? 1 / of->metric->scale : 1;

	return work ? factor * row_total(of, window, seconds) / work : NAN;
}

void figure_set_value(struct figure *figure, const struct row *row, enum window window)
{
	figure->value = (row->per ? per_work : row_value)(row, window, figure->seconds);
	figure->total = !row->total_unit ? NAN :
			row->is_count ? figure->value : figure->value * figure->seconds;
	figure->background = NAN;
	figure->net_total = NAN;
	if (isnan(figure->value) && !figure->doubts && figure->counted)
		figure->doubts |= BIT(DOUBT_UNDEFINED);
	if (figure->counted < 1)
		figure->doubts |= BIT(figure->counted ? DOUBT_ESTIMATED : DOUBT_NOT_COUNTED);
	if (row->most && figure->value > row->most)
		figure->doubts |= BIT(DOUBT_IMPOSSIBLE);
}

struct figure row_evaluate(const struct measurement *measurement, const struct row *row,
			   enum window window)
{
	struct figure figure = { .counted = 1 };
	const struct counter *counter;
	const struct vec *operand;
	double enabled = 0, longest = 0;
	size_t counters = 0;

	vec_for_each(operand, &row->operands) {
		vec_for_each(counter, operand) {
			const struct group *group = counter->group;

			if (!add_group(&figure, group, window))
				continue;
			/* A CPU or an interface may have gone halfway, which would skew a mean. */
			if (group->pmu->origin != PMU_OURS) {
				longest = fmax(longest, group->enabled[window]);
				continue;
			}
			enabled += group->enabled[window];
			counters++;
		}
	}
	/*
	 * Groups are read one after another, and bfpmu may be preempted in between. The kernel
	 * times each group as it reads it, so its times give the true rates and ours might not.
	 */
	if (counters)
		figure.seconds = enabled / counters / NSEC_PER_SEC;
	else if (longest)
		figure.seconds = longest / NSEC_PER_SEC;
	else
		figure.seconds = session_length_ns(&measurement->session, window) / 1e9;
	if (!counters && !longest && row->operands.len)
		figure.counted = 0;

	figure_set_value(&figure, row, window);
	if (window == WINDOW_INTERVAL)
		figure_drop_false_zero(&figure);
	if (row->kind == ROW_IDLE_STATE)
		figure.state = state_name(row_first_counter(row)->pmu, figure.value);
	return figure;
}

double figure_rate(const struct figure *figure, const struct row *row)
{
	return row->is_count ? figure->value / figure->seconds : figure->value;
}

void background_add(struct spread *rates, const struct measurement *measurement,
		    const struct row *row)
{
	struct figure figure;

	row = row->of ?: row;
	if (!row->total_unit || (row->kind != ROW_METRIC && row->kind != ROW_EVENT))
		return;
	figure = row_evaluate(measurement, row, WINDOW_INTERVAL);
	if (figure.counted >= BACKGROUND_COUNTED)
		spread_add(rates, figure_rate(&figure, row));
}

bool figure_net_is_negative(const struct figure *figure)
{
	long double gross = isnan(figure->total) ? figure->value : figure->total;

	return figure->net_total < -UNSTEADY_NET_SHARE * gross;
}

void figure_take_background(struct figure *figure, const struct row *row, enum window window,
			    const struct spread *rates)
{
	long double total = row->of ? row_total(row->of, window, figure->seconds) : figure->total;
	long double part = spread_mean(rates) * figure->seconds;
	double deviation = spread_deviation(rates);

	if (!rates->runs || isnan(figure->value))
		return;
	figure->background = rates->mean;
	figure->net_total = row->of ? figure->value * (1 - part / total) : total - part;
	if (total - part < -UNSTEADY_NET_SHARE * total)
		figure->background_doubts |= BACKGROUND_UNSTEADY;
	else if (2 * part > total)
		figure->background_doubts |= BACKGROUND_MOST;
	if (deviation > UNSTEADY_SHARE * rates->mean &&
	    deviation * figure->seconds > UNSTEADY_NET_SHARE * fabsl(total - part))
		figure->background_doubts |= BACKGROUND_UNSTEADY;
}

static void take_means(struct mean *mean)
{
	mean->figure.value = spread_mean(&mean->value);
	mean->figure.total = spread_mean(&mean->total);
	mean->figure.net_total = spread_mean(&mean->net_total);
	mean->figure.background = spread_mean(&mean->background);
	mean->figure.seconds = spread_mean(&mean->seconds);
}

void mean_add(struct mean *mean, const struct figure *run)
{
	struct figure *all = &mean->figure;
	unsigned int runs = all->runs, all_runs = all->all_runs;
	bool has_value = !isnan(run->value);
	int mark;

	/* The number of a state has no mean, so that is the last run's. */
	if (!all_runs || (has_value && !runs) || run->state)
		*mean = (struct mean){ *run };
	all->runs = runs + has_value;
	all->all_runs = all_runs + 1;
	if (run->state)
		return;
	if (has_value || !runs) {
		all->counted = fmin(all->counted, run->counted);
		all->doubts |= run->doubts;
		for (mark = 0; mark < NR_MARKS; mark++)
			all->lacking[mark] = join_blocks(all->lacking[mark], run->lacking[mark]);
		spread_add(&mean->value, run->value);
		spread_add(&mean->total, run->total);
		all->background_doubts |= run->background_doubts;
		spread_add(&mean->net_total, run->net_total);
		spread_add(&mean->background, run->background);
		spread_add(&mean->seconds, run->seconds);
	}
	if (all->runs && all->runs < all->all_runs)
		all->doubts |= BIT(DOUBT_FEWER_RUNS);
	take_means(mean);
}

void mean_add_absent(struct mean *mean, const struct row *row, unsigned int runs)
{
	while (mean->figure.runs && runs--) {
		spread_add(&mean->value, row->is_count ? 0 : NAN);
		spread_add(&mean->total, row->total_unit ? 0 : NAN);
		spread_add(&mean->net_total, row->total_unit && mean->net_total.runs ? 0 : NAN);
		spread_add(&mean->seconds, 0);
	}
	take_means(mean);
}

struct mean mean_of_failed_runs(void)
{
	struct figure none = {
		NAN, NAN, NAN, NAN, .seconds = NAN, .doubts = BIT(DOUBT_FAILED_RUN),
	};

	return (struct mean){ none };
}
