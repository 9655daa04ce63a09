// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the text of "perf script" to a recording's stacks. A sample is printed as:
 *
 *	name of the process  812/815  1234.567890123:  250000
 *	<tab>  400a2c stream (/usr/bin/app)
 *	<tab>  4008f0 main (/usr/bin/app)
 *	<an empty line>
 */
#include <unistd.h>

#include "record/internal.h"

#define MAX_LINE	65536
#define MAX_FUNCTION	512
#define BATCH_NS	NSEC_PER_SEC
#define BATCH_BYTES	(4 << 20)
#define LOST		"PERF_RECORD_LOST lost "

struct sampling {
	struct perf_tool perf;
	char text[MAX_LINE + 1];	/* the start of a line */
	size_t len;
	struct stack_sample *sample;	/* that is being read; it has room for any stack */
	bool in_sample;
	struct vec batch;
	size_t batch_bytes;
	uint64_t recorded_ns, lost;
	bool has_ended, was_stopped;
};

struct sampling *sampling_start(const struct board *board, bool promptly)
{
	struct sampling *sampling = xzalloc(sizeof(*sampling));

	sampling->sample = xzalloc(sizeof(*sampling->sample) + STACK_MAX_SIZE);
	perf_tool_start(&sampling->perf, board, promptly);
	return sampling;
}

const char *sampling_event(const struct sampling *sampling)
{
	return sampling->perf.event;
}

static void record_batch(struct sampling *sampling, struct recorder *recorder)
{
	if (sampling->batch.len)
		recorder_add_stacks(recorder, &sampling->batch);
	vec_free_items(&sampling->batch);
	sampling->batch_bytes = 0;
	sampling->recorded_ns = now_ns();
}

static void end_sample(struct sampling *sampling, struct recorder *recorder)
{
	const struct stack_sample *sample = sampling->sample;
	size_t size = sizeof(*sample) + strlen(sample->stack) + 1;

	if (sampling->in_sample && sample->ns >= recorder->start_ns) {
		memcpy(vec_add_new(&sampling->batch, size), sample, size);
		sampling->batch_bytes += size;
	}
	sampling->in_sample = false;
	if (sampling->batch_bytes > BATCH_BYTES)
		record_batch(sampling, recorder);
}

/* Cut the last word off @line, and return it. */
static char *last_word(char *line)
{
	char *end = line + strlen(line);

	while (end > line && end[-1] == ' ')
		*--end = '\0';
	while (end > line && end[-1] != ' ')
		end--;
	if (end > line)
		end[-1] = '\0';
	return end;
}

/* A process may have any name, so the line is taken apart from its end. */
static void begin_sample(struct sampling *sampling, char *line)
{
	struct stack_sample *sample = sampling->sample;
	char *weight = last_word(line), *time = last_word(line), *ids = last_word(line);
	uint64_t seconds, ns;
	size_t i;
	int len;

	sampling->in_sample = parse_number(weight, 10, &sample->weight) &&
			      sscanf(time, "%lu.%lu:", &seconds, &ns) == 2 &&
			      sscanf(ids, "%u/%u", &sample->pid, &sample->tid) == 2;
	if (!sampling->in_sample)
		return;
	sample->ns = seconds * NSEC_PER_SEC + ns;
	line += ids == line ? strlen(line) : strspn(line, " ");
	for (len = strlen(line); len && line[len - 1] == ' ';)
		len--;
	snprintf(sample->stack, MAX_FUNCTION, "%.*s", len ?: 1, len ? line : "?");
	for (i = 0; i < ARRAY_SIZE(sampling->perf.own); i++)
		if (sample->pid == (uint32_t)sampling->perf.own[i])
			strcpy(sample->stack, STACKS_OWN);
}

/* A function of C++ has brackets too, so its file is told by how that starts. */
static void add_frame(struct stack_sample *sample, char *line)
{
	char *function, *file = strstr(line, " (/") ?: strstr(line, " ([") ?: strstr(line, " (");
	char frame[2 * MAX_FUNCTION];
	size_t len = strlen(sample->stack);
	int size;

	if (!file || line[strlen(line) - 1] != ')')
		return;
	line[strlen(line) - 1] = '\0';
	*file = '\0';
	function = strchrnul(line + strspn(line, "\t "), ' ');
	function += !!*function;
	size = snprintf(frame, sizeof(frame), "\n%.*s\t%.255s", MAX_FUNCTION,
			strcmp(function, "[unknown]") ? function : "", basename(file + 2));
	/* The frames of a stripped program all look alike, so one stands for them. */
	if (frame[1] == '\t' && !strcmp(strrchr(sample->stack, '\n') ?: "", frame))
		return;
	if (len + size < STACK_MAX_SIZE)
		strcpy(sample->stack + len, frame);
}

static void take_line(struct sampling *sampling, struct recorder *recorder, char *line)
{
	if (*line == '\t' && sampling->in_sample) {
		add_frame(sampling->sample, line);
		return;
	}
	end_sample(sampling, recorder);
	if (strstr(line, LOST))
		sampling->lost += strtoull(strstr(line, LOST) + strlen(LOST), NULL, 10);
	else
		begin_sample(sampling, line);
}

/* Returns how much there was. */
static ssize_t read_text(struct sampling *sampling, struct recorder *recorder)
{
	ssize_t got = read(sampling->perf.samples, sampling->text + sampling->len,
			   MAX_LINE - sampling->len);
	char *end, *line = sampling->text;

	sampling->has_ended = !got;
	if (got <= 0)
		return 0;
	sampling->len += got;
	sampling->text[sampling->len] = '\0';
	for (; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		take_line(sampling, recorder, line);
	}
	sampling->len = strlen(line) % MAX_LINE;
	memmove(sampling->text, line, sampling->len);
	return got;
}

void sampling_read(struct sampling *sampling, struct recorder *recorder, bool at_once)
{
	/* perf may have megabytes waiting, which must not hold up the counters. */
	int reads = at_once ? 64 : 4;

	while (reads-- && read_text(sampling, recorder) > MAX_LINE / 2)
		;
	if (at_once || now_ns() > sampling->recorded_ns + BATCH_NS)
		record_batch(sampling, recorder);
}

void sampling_finish(struct sampling *sampling, struct recorder *recorder)
{
	sampling->was_stopped = !sampling->has_ended;
	perf_tool_stop(&sampling->perf);
	while (read_text(sampling, recorder))
		;
	end_sample(sampling, recorder);
	record_batch(sampling, recorder);
}

void sampling_describe_trouble(const struct sampling *sampling, struct vec *sentences)
{
	char *messages;

	if (sampling->lost)
		vec_add_text(sentences, "stacks lost, as perf could not keep up: %lu",
			     sampling->lost);
	if (!sampling->has_ended || sampling->was_stopped)
		return;
	messages = perf_tool_messages(&sampling->perf);
	vec_add_text(sentences, "perf ended early, so the later stacks are missing: %s",
		     messages);
	free(messages);
}

void sampling_free(struct sampling *sampling)
{
	if (!sampling)
		return;
	vec_free_items(&sampling->batch);
	free(sampling->sample);
	free(sampling);
}
