// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu top: a live view. */
#include <unistd.h>

#include "cmd/command.h"
#include "top/view.h"

/* Returns when the user quits, or with the error of a read. */
static int watch(struct view *view, struct measurement *measurement, uint64_t interval_ns,
		 struct error *error)
{
	const struct session *session = &measurement->session;
	int ret;

	do {
		if (now_ns() >= session_next_tick(session, interval_ns)) {
			ret = measurement_read(measurement, error);
			if (ret)
				return ret;
			view_add_interval(view);
		}
		view_draw(view);
	} while (view_wait(view, session_next_tick(session, interval_ns)));
	return 0;
}

static int run_top(struct context *context, const struct options *options)
{
	uint64_t interval_ns = options->interval_ns ?: NSEC_PER_SEC;
	struct measurement measurement;
	struct error error = {};
	struct view *view;
	int ret;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die_usage("top needs a terminal; for a pipe or a file use 'bfpmu stat -I 1000'");
	context_select(context, &options->metrics, &options->events, &measurement);
	if (measurement_start(&measurement, &error))
		die_error(&error);

	view = view_open(&measurement, interval_ns);
	ret = watch(view, &measurement, interval_ns, &error);
	view_close(view);
	if (ret)
		die_error(&error);
	measurement_free(&measurement);
	return EXIT_SUCCESS;
}

const struct command top_command = {
	.name = "top",
	.help = "a live view, with bars for each block",
	.keys = "IMemPh",
	.arguments = "",
	.run = run_top,
};
