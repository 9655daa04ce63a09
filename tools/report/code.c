// SPDX-License-Identifier: GPL-2.0-only
/*
 * The processes and functions that ran in some time, against those at other times.
 *
 * What always runs, such as a poller, has the same share everywhere. So they are ranked by how much
 * their share rises, and a sample counts for the function that it was taken in.
 */
#include <math.h>
#include <search.h>
#include <sys/param.h>

#include "report/internal.h"

#define STEP_FUNCTIONS	20
/* To stand out, a share must be that many times the other, with these samples and this t. */
#define OUT_FACTOR	2
#define OUT_SAMPLES	3
#define OUT_T		3
#define LEAST_SAMPLES	5

#define NONE_STANDS_OUT	"No function stands out, so the traffic may be a device's DMA."
#define ONLY_A_PROCESS	"No single function stands out, but a process does."
#define TOO_FEW		"There are too few stacks to tell what ran."

char *frame_name(const char *frame)
{
	int len = strcspn(frame, "\t\n");
	const char *file = frame + len + (frame[len] == '\t');

	if (len)
		return xstrndup(frame, len);
	return xasprintf(*file == '[' ? "%.*s" : "[%.*s]", (int)strcspn(file, "\n"), file);
}

static const char *intern_line(const char *text)
{
	char *line = xstrndup(text, strcspn(text, "\n"));

	text = intern(line);
	free(line);
	return text;
}

/* Their texts are interned. */
static int compare_functions(const void *a, const void *b)
{
	return memcmp(a, b, offsetof(struct function, index));
}

static int compare_stacks(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(const char *));
}

static const struct function *find_function(struct code *code, struct function wanted)
{
	struct function **found = tfind(&wanted, &code->function_tree, compare_functions);
	struct function *function;

	if (found)
		return *found;
	wanted.index = code->functions.len;
	function = vec_add_new(&code->functions, sizeof(*function));
	*function = wanted;
	xcheck(tsearch(function, &code->function_tree, compare_functions));
	return function;
}

static struct stack *find_stack(struct code *code, const struct marker *sample)
{
	struct stack *stack, **found = tfind(&sample->name, &code->stack_tree, compare_stacks);
	const char *process, *frame;
	bool is_own;
	char *name;

	if (found)
		return *found;
	process = intern_line(sample->name);
	frame = strchr(sample->name, '\n');
	frame = intern_line(frame ? frame + 1 : "\tunknown");
	name = frame_name(frame);
	stack = vec_add_new(&code->stacks, sizeof(*stack));
	stack->text = sample->name;
	/* Any burst makes work for the recorder, so that can stand out only as a whole. */
	is_own = !strcmp(process, STACKS_OWN);
	stack->process = find_function(code, (struct function){
		process, .is_bystander = !sample->pid,
	});
	stack->function = find_function(code, (struct function){
		process, intern(name), intern(strchr(frame, '\t') ? strchr(frame, '\t') + 1 : ""),
		.is_bystander = is_own || (!sample->pid && strstr(name, "idle")),
	});
	free(name);
	xcheck(tsearch(stack, &code->stack_tree, compare_stacks));
	return stack;
}

void profile_add(struct profile *profile, const struct stack *stack, double weight)
{
	size_t len = MAX(stack->function->index, stack->process->index) + 1;

	if (len > profile->len) {
		len += len / 4;
		profile->weights = xrealloc(profile->weights, len * sizeof(*profile->weights));
		while (profile->len < len)
			profile->weights[profile->len++] = 0;
	}
	profile->weights[stack->function->index] += weight;
	profile->weights[stack->process->index] += weight;
	profile->total += weight;
	profile->samples++;
}

/* Keep the heaviest functions of the latest step. */
static void end_step(struct code *code)
{
	struct code_step *step = vec_at(&code->steps, code->steps.len - 1);
	struct profile *profile = &code->latest;
	const struct function *function;

	while (step && step->len < STEP_FUNCTIONS) {
		double *weight = &step->items[step->len].weight;

		vec_for_each(function, &code->functions) {
			if (function->name && function_i < profile->len &&
			    profile->weights[function_i] > *weight) {
				step->items[step->len].function = function;
				*weight = profile->weights[function_i];
			}
		}
		if (!*weight)
			break;
		profile->weights[step->items[step->len++].function->index] = 0;
	}
	free(profile->weights);
	*profile = (struct profile){};
}

const struct stack *code_add(struct analysis *analysis, const struct marker *sample)
{
	struct span when = { sample->ns / 1e9, sample->ns / 1e9 };
	size_t index = axis_place(&analysis->axis, when).first;
	struct code *code = &analysis->code;
	struct code_step *step = vec_at(&code->steps, code->steps.len - 1);
	struct stack *stack = find_stack(code, sample);

	if (!step || step->step != index) {
		end_step(code);
		step = vec_add_new(&code->steps,
				   sizeof(*step) + STEP_FUNCTIONS * sizeof(step->items[0]));
		step->step = index;
	}
	step->total += sample->amount;
	step->samples++;
	stack->weight += sample->amount;
	profile_add(&code->latest, stack, sample->amount);
	profile_add(&code->profile, stack, sample->amount);
	return stack;
}

struct second_pass {
	struct analysis *analysis;
	struct replay replay;
};

static void take_again(void *arg, const struct marker *sample)
{
	struct second_pass *pass = arg;
	struct code *code = &pass->analysis->code;
	const struct stack *stack;
	struct burst *burst;

	if (sample->kind != MARKER_STACK ||
	    (pass->replay.run->left_out && !pass->analysis->replay.stretch))
		return;
	stack = find_stack(code, sample);
	profile_add(&code->all, stack, sample->amount);
	vec_for_each(burst, &pass->analysis->bursts)
		if (sample->ns / 1e9 >= burst->when.start && sample->ns / 1e9 < burst->when.end)
			profile_add(&burst->profile, stack, sample->amount);
}

void code_finish(struct analysis *analysis)
{
	struct second_pass pass = { analysis };
	struct error error = {};

	end_step(&analysis->code);
	replay_init(&pass.replay, analysis->recording);
	if (replay_run(&pass.replay, &(struct replay_handlers){ take_again }, &pass, &error))
		die_error(&error);
	replay_free(&pass.replay);
}

static struct share share_of(const struct function *function, const struct profile *profile,
			     const struct profile *all)
{
	double weight = profile->weights[function->index], samples = profile->samples;
	double there = weight / profile->total, elsewhere = NAN;

	if (all->samples > profile->samples)
		elsewhere = fmax(all->weights[function->index] - weight, 0) /
			    (all->total - profile->total);
	return (struct share){
		function, 100 * there, 100 * elsewhere,
		!function->is_bystander && there >= OUT_FACTOR * elsewhere &&
		there * samples >= OUT_SAMPLES &&
		there - elsewhere >= OUT_T * sqrt(elsewhere * (1 - elsewhere) / samples),
	};
}

/* Those that stand out go by their rise, and the others by their share. */
static double rank_of(const struct share *share)
{
	return share->stands_out ? 100 + share->there - share->elsewhere : share->there;
}

static void insert(struct share *list, size_t *len, size_t room, struct share share)
{
	size_t i = *len;

	*len = MIN(*len + 1, room);
	for (; i && rank_of(&share) > rank_of(&list[i - 1]); i--)
		if (i < room)
			list[i] = list[i - 1];
	if (i < room)
		list[i] = share;
}

struct ranking rank_code(const struct analysis *analysis, const struct profile *profile)
{
	struct ranking ranking = { .samples = profile->samples };
	const struct profile *all = &analysis->code.all;
	const struct function *function;

	vec_for_each(function, &analysis->code.functions) {
		if (function_i >= MIN(profile->len, all->len) || !profile->weights[function_i])
			continue;
		if (function->name)
			insert(ranking.functions, &ranking.nr_functions, RANKED_FUNCTIONS,
			       share_of(function, profile, all));
		else
			insert(ranking.processes, &ranking.nr_processes, RANKED_PROCESSES,
			       share_of(function, profile, all));
	}
	if (!ranking.functions[0].stands_out && profile->samples < LEAST_SAMPLES)
		ranking.verdict = TOO_FEW;
	else if (!ranking.functions[0].stands_out && !isnan(ranking.functions[0].elsewhere))
		ranking.verdict = ranking.processes[0].stands_out ? ONLY_A_PROCESS :
								    NONE_STANDS_OUT;
	return ranking;
}

void code_free(struct code *code)
{
	tdestroy(code->stack_tree, free_nothing);
	tdestroy(code->function_tree, free_nothing);
	vec_free_items(&code->stacks);
	vec_free_items(&code->functions);
	vec_free_items(&code->steps);
	free(code->profile.weights);
	free(code->all.weights);
}
