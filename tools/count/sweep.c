// SPDX-License-Identifier: GPL-2.0-only
/* Putting a sweep's values into the command. */
#include "count/internal.h"

#define MAX_VALUE	255
/* These mean the same to a shell within any quotes or none, so only they are put into its code. */
#define PLAIN_BYTES	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,:/+@%-"
#define NOT_PLAIN	\
	"a shell runs --prepare, and would take '%s' for code; there, write \"$1\" in place of {%s}"

void sweep_parse(struct sweep *sweep, const char *name, const char *list)
{
	const char *other;

	if (sweep->name)
		die_usage("a recording has one sweep, so -L can be given only once");
	if (!list || !*name || strpbrk(name, "{},") || !strcmp(list, "--"))
		die_usage("-L takes a name and a list of values, as in '-L depth 16,32,64'");
	sweep->name = name;
	do {
		char *value = vec_add_text(&sweep->values, "%s", list), *to = value;

		for (list += strspn(list, " "); *list && *list != ','; list++)
			*to++ = *(list += list[0] == '\\' && list[1] == ',');
		while (to > value && to[-1] == ' ')
			to--;
		*to = '\0';
		if (!*value || strlen(value) > MAX_VALUE)
			die_usage("each value of -L must have from 1 to %d bytes", MAX_VALUE);
		if (sweep->values.len > SWEEP_MAX_VALUES)
			die_usage("-L takes up to %d values", SWEEP_MAX_VALUES);
		vec_for_each(other, &sweep->values)
			if (other != value && !strcmp(other, value))
				die_usage("-L has '%s' twice; to repeat the runs, give -r", value);
	} while (*list++);
}

/* Add @word to @argv with @value in each place for it. Returns whether it had one. */
static bool add_word(struct vec *argv, const char *word, const char *name, const char *value)
{
	char *place = xasprintf("{%s}", name ?: "");
	const char *found, *rest = word;
	struct text text;

	text_open(&text);
	for (; name && (found = strstr(rest, place)); rest = found + strlen(place))
		fprintf(text.file, "%.*s%s", (int)(found - rest), rest, value);
	fputs(rest, text.file);
	vec_add(argv, text_close(&text));
	free(place);
	return rest != word;
}

static char **finish(struct vec *argv)
{
	argv->items = xrealloc(argv->items, (argv->len + 1) * sizeof(*argv->items));
	argv->items[argv->len] = NULL;
	return (char **)argv->items;
}

char **sweep_command(const struct run_plan *plan, size_t value, struct vec *argv)
{
	char **word;

	for (word = plan->command; *word; word++)
		add_word(argv, *word, plan->sweep.name, vec_at(&plan->sweep.values, value));
	return finish(argv);
}

char **sweep_prepare(const struct run_plan *plan, size_t value, struct vec *argv)
{
	vec_add_text(argv, "/bin/sh");
	vec_add_text(argv, "-c");
	add_word(argv, plan->prepare, plan->sweep.name, vec_at(&plan->sweep.values, value));
	vec_add_text(argv, "--prepare");
	vec_add_text(argv, "%s", (char *)vec_at(&plan->sweep.values, value) ?: "");
	return finish(argv);
}

void sweep_check(const struct run_plan *plan)
{
	const struct sweep *sweep = &plan->sweep;
	struct vec words = {};
	const char *value;
	bool has_place;
	char **word;

	if (!sweep->name && (sweep->result || sweep->lower_is_better))
		die_usage("--result and --lower-is-better are for a sweep, and -L was not given");
	if (!sweep->name)
		return;
	has_place = add_word(&words, plan->prepare ?: "", sweep->name, "");
	vec_for_each(value, &sweep->values)
		if (has_place && value[strspn(value, PLAIN_BYTES)])
			die_usage(NOT_PLAIN, value, sweep->name);
	for (word = plan->command; *word; word++)
		has_place |= add_word(&words, *word, sweep->name, "");
	vec_free_items(&words);
	if (!has_place || !plan->command[0])
		die_usage("-L needs a command with {%s} where the value goes", sweep->name);
	if (sweep->lower_is_better && !sweep->result)
		die_usage("--lower-is-better is about the figure of --result, which was not given");
	if (sweep->result)
		capture_close(capture_open(sweep->result));
}
