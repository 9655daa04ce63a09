// SPDX-License-Identifier: GPL-2.0-only
/* Passing a command's output on, and finding the user's own figure in it. */
#include <fcntl.h>
#include <math.h>
#include <regex.h>
#include <unistd.h>

#include "count/internal.h"

/* A longer line is searched in pieces. */
#define MAX_LINE	65536
/* A command that writes without a pause must not keep the counters from being read. */
#define MAX_READS	16

struct stream {
	int pipe[2];
	char line[MAX_LINE + 1];
	size_t len;
	char *found;		/* the last match, or NULL */
};

struct capture {
	const char *pattern;
	regex_t regex;
	struct stream streams[CAPTURE_STREAMS];	/* standard output, and standard error */
};

struct capture *capture_open(const char *pattern)
{
	struct capture *capture = xzalloc(sizeof(*capture));
	int i, ret = regcomp(&capture->regex, pattern, REG_EXTENDED);
	char cause[128];

	if (strstr(pattern, "\\d"))
		die_usage("--result takes a pattern as for grep -E, so write [0-9] for \\d");
	if (ret) {
		regerror(ret, &capture->regex, cause, sizeof(cause));
		die_usage("--result '%s': %s", pattern, cause);
	}
	capture->pattern = pattern;
	for (i = 0; i < CAPTURE_STREAMS; i++)
		if (pipe2(capture->streams[i].pipe, O_CLOEXEC) ||
		    fcntl(capture->streams[i].pipe[0], F_SETFL, O_NONBLOCK))
			die("cannot make a pipe: %m");
	return capture;
}

void capture_redirect(const struct capture *capture)
{
	int i;

	for (i = 0; i < CAPTURE_STREAMS; i++)
		dup2(capture->streams[i].pipe[1], STDOUT_FILENO + i);
}

int capture_file(const struct capture *capture, int stream)
{
	return capture ? capture->streams[stream].pipe[0] : -1;
}

static void end_line(struct capture *capture, struct stream *stream)
{
	regmatch_t matches[2], *match = &matches[capture->regex.re_nsub > 0];

	stream->line[stream->len] = '\0';
	if (stream->len &&
	    !regexec(&capture->regex, stream->line, ARRAY_SIZE(matches), matches, 0) &&
	    match->rm_so >= 0) {
		free(stream->found);
		stream->found = xstrndup(stream->line + match->rm_so, match->rm_eo - match->rm_so);
	}
	stream->len = 0;
}

/* Returns whether there was anything to read. */
static bool read_stream(struct capture *capture, struct stream *stream, FILE *to)
{
	char bytes[MAX_LINE];
	ssize_t i, len = read(stream->pipe[0], bytes, sizeof(bytes));

	for (i = 0; i < len; i++) {
		/* A line of progress ends with a carriage return. */
		bool ends = strchr("\n\r", bytes[i]);

		if (ends || stream->len == MAX_LINE)
			end_line(capture, stream);
		if (!ends)
			stream->line[stream->len++] = bytes[i];
	}
	if (len > 0 && fwrite(bytes, len, 1, to))
		fflush(to);
	return len > 0;
}

void capture_read(struct capture *capture)
{
	int i, reads;

	for (i = 0; i < CAPTURE_STREAMS; i++)
		for (reads = 0; reads < MAX_READS; reads++)
			if (!read_stream(capture, &capture->streams[i], i ? stderr : stdout))
				break;
}

int capture_result(struct capture *capture, double *result, struct error *error)
{
	char *found, *end = NULL;
	int i, ret = 0;

	capture_read(capture);
	for (i = 0; i < CAPTURE_STREAMS; i++)
		end_line(capture, &capture->streams[i]);
	/* The order between two pipes is not known, so standard output comes first. */
	found = capture->streams[0].found ?: capture->streams[1].found;
	*result = found ? strtod(found, &end) : NAN;
	if (!found)
		ret = error_system(error, ENODATA, "nothing in the command's output matches '%s'",
				   capture->pattern);
	else if (end == found || end[strspn(end, " \t")] || !isfinite(*result))
		ret = error_system(error, EINVAL,
				   "--result found '%.64s', which is not a number like 1234.5; put brackets round the number alone",
				   found);
	for (i = 0; i < CAPTURE_STREAMS; i++) {
		free(capture->streams[i].found);
		capture->streams[i].found = NULL;
	}
	return ret;
}

void capture_close(struct capture *capture)
{
	int i;

	if (!capture)
		return;
	for (i = 0; i < 2 * CAPTURE_STREAMS; i++)
		close(capture->streams[i / 2].pipe[i % 2]);
	regfree(&capture->regex);
	for (i = 0; i < CAPTURE_STREAMS; i++)
		free(capture->streams[i].found);
	free(capture);
}
