// SPDX-License-Identifier: GPL-2.0-only
/* The members of a report's JSON on its bursts, and on the code that ran. */
#include <math.h>

#include "report/format/format.h"

static void add_shares(struct json_object *array, const struct share *shares, size_t len)
{
	const struct share *share;

	for (share = shares; share < shares + len; share++) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "process", share->function->process);
		if (share->function->name) {
			json_put_text(object, "function", share->function->name);
			json_put_text(object, "file", share->function->file);
		}
		json_put_number(object, "share", share->there);
		json_put_number(object, "share_elsewhere", share->elsewhere);
		json_put_flag(object, "stands_out", share->stands_out);
	}
}

void json_add_code(struct json_object *to, const struct analysis *analysis,
		   const struct profile *profile)
{
	struct ranking ranking = rank_code(analysis, profile);

	if (!analysis->recording->stack_event)
		return;
	to = json_put_object(to, "code");
	json_put_number(to, "samples", ranking.samples);
	add_shares(json_put_array(to, "functions"), ranking.functions, ranking.nr_functions);
	add_shares(json_put_array(to, "processes"), ranking.processes, ranking.nr_processes);
	json_put_text(to, "note", ranking.verdict);
}

/* From these the page ranks the code of any stretch. Only the functions of some step are listed. */
static void add_steps(struct json_object *to, const struct code *code)
{
	struct json_object *functions = json_put_object(to, "functions"), *entry;
	const struct code_step *step;
	char key[FIELD_SIZE];
	struct text steps;
	size_t i;

	fputc('[', text_open(&steps));
	vec_for_each(step, &code->steps) {
		fprintf(steps.file, "%s[%zu,%lu,%.4g", step_i ? "," : "", step->step, step->samples,
			step->total);
		for (i = 0; i < step->len; i++) {
			const struct function *function = step->items[i].function;

			snprintf(key, sizeof(key), "%zu", function->index);
			fprintf(steps.file, ",%s,%.4g", key, step->items[i].weight);
			if (json_object_object_get(functions, key))
				continue;
			entry = json_put_object(functions, key);
			json_put_text(entry, "process", function->process);
			json_put_text(entry, "function", function->name);
			json_put_text(entry, "file", function->file);
			json_put_flag(entry, "is_bystander", function->is_bystander);
			json_put_number(entry, "weight", code->all.weights[function->index]);
		}
		fputc(']', steps.file);
	}
	fputc(']', steps.file);
	json_put_verbatim(to, "steps", text_close(&steps));
	free(steps.bytes);
	json_put_number(to, "samples", code->all.samples);
	json_put_number(to, "weight", code->all.total);
}

void json_add_bursts(struct json_object *to, const struct analysis *analysis, bool for_page)
{
	struct json_object *bursts = json_put_array(to, "bursts"), *object;
	const struct recording *recording = analysis->recording;
	const struct burst *burst;

	vec_for_each(burst, &analysis->bursts) {
		object = json_put_object(bursts, NULL);
		json_put_text(object, "metric", burst->series->row->name);
		json_put_number(object, "start", round(burst->when.start * 1e6) / 1e6);
		json_put_number(object, "end", round(burst->when.end * 1e6) / 1e6);
		json_put_number(object, "seconds",
				round((burst->when.end - burst->when.start) * 1e6) / 1e6);
		json_put_number(object, "peak", burst->peak);
		json_put_number(object, "mean", burst->mean);
		json_put_number(object, "usual", burst->usual);
		json_put_text(object, "unit", burst->series->row->rate_unit);
		json_put_number(object, "height", burst->usual ? burst->peak / burst->usual : NAN);
		json_put_text(object, "region", burst->region ? burst->region->name : NULL);
		json_add_code(object, analysis, &burst->profile);
	}
	json_put_text(to, "stack_event", recording->stack_event);
	json_put_text(to, "code_note", recording->stack_event ? code_caveat(recording) : NULL);
	json_add_code(to, analysis, &analysis->code.profile);
	if (for_page && recording->stack_event)
		add_steps(json_put_object(to, "profile"), &analysis->code);
}
