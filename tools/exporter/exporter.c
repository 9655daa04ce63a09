// SPDX-License-Identifier: GPL-2.0-only
/*
 * bfpmu stat as a service: it keeps a file up to date, and follows the system as that changes.
 *
 * A measurement is fixed once it has started. So after a change a whole new one starts, and only
 * then is the old one read for the last time. The ledger carries the totals from one to the next.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "exporter/exporter.h"

/* All that follows from one look at the system. */
struct generation {
	struct census census;
	struct context context;
	struct measurement measurement;
	struct output output;
};

struct exporter {
	const struct options *options;
	struct generation *current;
	struct ledger ledger;
	/* What has been said already, and is not to be said again at every interval. */
	struct vec told_of_system, told_of_holders;
	int write_error;
};

bool exporter_is_wanted(const struct options *options)
{
	struct stat status;
	const char *path;

	/* Each generation reads the metrics files again, which a pipe does not allow. */
	vec_for_each(path, &options->metric_files)
		if (!stat(path, &status) && !S_ISREG(status.st_mode))
			return false;
	return options->format->cumulative && options->output && options->interval_ns &&
	       !options->count && !options->arguments[0];
}

static int load(struct context *context, const struct options *options, struct vec *warnings,
		struct error *error)
{
	const struct vec *files = &options->metric_files;
	size_t i;
	int ret;

	ret = board_discover(&context->board, error) ?:
	      catalogue_init(&context->catalogue, &context->board, error);
	if (!ret && options->dram_peak)
		ret = dram_peak_parse(&context->board.peak, options->dram_peak, error);
	for (i = 0; !ret && i < files->len; i++)
		ret = catalogue_add_file(&context->catalogue, files->items[i], warnings, error);
	return ret;
}

static int generation_start(struct generation *new, struct exporter *exporter,
			    struct vec *warnings, struct error *error)
{
	struct measurement *measurement = &new->measurement;
	const struct options *options = exporter->options;
	int ret;

	census_take(&new->census);
	ret = load(&new->context, options, warnings, error);
	if (ret)
		return ret;
	measurement_init(measurement, &new->context.catalogue);
	measurement->patient = true;
	measurement->session.all_day = true;
	return select_rows(measurement, &options->metrics, &options->events, warnings, error) ?:
	       output_init(&new->output, options->format, measurement, options->per_unit,
			   &exporter->ledger, error) ?:
	       measurement_start(measurement, error);
}

static void generation_free(struct generation *generation)
{
	output_free(&generation->output);
	measurement_free(&generation->measurement);
	context_free(&generation->context);
	census_free(&generation->census);
	free(generation);
}

static bool is_outdated(const struct generation *generation)
{
	const struct group *group;

	/* A CPU that went and came back within the interval has left no other trace. */
	vec_for_each(group, &generation->measurement.session.groups)
		if (group->ended)
			return true;
	return census_is_outdated(&generation->census, &generation->context.board);
}

/* Returns NULL if it fails, with the reason in @error. */
static struct generation *next_generation(struct exporter *exporter, struct vec *warnings,
					  struct error *error)
{
	for (;;) {
		struct generation *new = xzalloc(sizeof(*new));
		int ret = generation_start(new, exporter, warnings, error);
		bool overtaken;

		if (!ret)
			return new;
		/* A module that loads or unloads meanwhile can make any step fail. */
		overtaken = is_outdated(new);
		generation_free(new);
		if (!overtaken)
			return NULL;
		vec_free_items(warnings);
		error_clear(error);
	}
}

/* The same, but it tells of a failure itself, as the present generation can go on. */
static struct generation *try_next_generation(struct exporter *exporter)
{
	struct vec warnings = {};
	struct error error = {};
	struct generation *new = next_generation(exporter, &warnings, &error);

	/* With no PMU yet, a mistake in the options or a lack of rights could not be seen. */
	if (!new && !exporter->current->context.board.pmus.len)
		die_error(&error);
	if (!new)
		vec_add(&warnings, xasprintf("%s; going on as before", error.message));
	show_new_warnings(&exporter->told_of_system, &warnings);
	error_clear(&error);
	return new;
}

/*
 * A disk gets room again and a folder comes back, so those are waited for. Meanwhile the old file
 * must go, or its counts would read as a card with no traffic. Other errors may need a new
 * sandbox, which takes a restart.
 */
static void publish(struct exporter *exporter, enum window window)
{
	const char *path = exporter->options->output;
	int code = -replace_file(path, &exporter->current->output, window);

	if (code)
		unlink(path);
	if (code && code != ENOSPC && code != EDQUOT && code != ENOENT)
		die("cannot write %s: %s", path, strerror(code));
	if (code && code != exporter->write_error)
		warning("cannot write %s: %s; counting on, and trying at each interval", path,
			code == ENOENT ? "its folder does not exist" : strerror(code));
	if (!code && exporter->write_error)
		warning("writing %s again", path);
	exporter->write_error = code;
}

static void update(struct exporter *exporter, bool reload)
{
	struct generation *old = exporter->current, *new = NULL;
	struct error error = {};
	int ret;

	if (reload)
		vec_free_items(&exporter->told_of_system);
	if (reload || is_outdated(old))
		new = try_next_generation(exporter);

	ret = measurement_read(&old->measurement, &error);
	if (!ret) {
		publish(exporter, WINDOW_INTERVAL);
		warn_of_holders(&exporter->told_of_holders, &old->measurement.health);
		ret = session_follow_owner(&old->measurement.session, &old->context.board, &error);
	}
	if (ret) {
		unlink(exporter->options->output);
		new = new ?: try_next_generation(exporter);
		if (!new)
			die_error(&error);
		warning("%s; opening the events again", error.message);
		error_clear(&error);
	}
	if (new) {
		generation_free(old);
		exporter->current = new;
		ledger_turn_page(&exporter->ledger);
	}
}

static bool has_terminal(void)
{
	int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* Returns false once a signal ends the service. */
static bool wait_and_update(struct exporter *exporter, struct workload *workload, bool daemon)
{
	const struct session *session = &exporter->current->measurement.session;
	bool due = workload_wait(workload,
				 session_next_tick(session, exporter->options->interval_ns));

	/* To a daemon SIGHUP means "reload"; to anything else, that its terminal has closed. */
	if (!due && !(daemon && workload->signal == SIGHUP))
		return false;
	update(exporter, !due);
	return true;
}

int exporter_run(const struct options *options)
{
	struct exporter exporter = { .options = options };
	bool daemon = !has_terminal();
	struct vec warnings = {};
	struct error error = {};
	struct workload workload;

	workload_init(&workload);
	/* Either would kill us in the middle of an update. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	exporter.current = next_generation(&exporter, &warnings, &error);
	show_new_warnings(&exporter.told_of_system, &warnings);
	if (!exporter.current)
		die_error(&error);
	check_replaceable(options->output);
	/* A power cut leaves the file of the last boot behind. */
	unlink(options->output);

	while (wait_and_update(&exporter, &workload, daemon))
		;

	if (measurement_read_last(&exporter.current->measurement, &error))
		die_error(&error);
	publish(&exporter, WINDOW_TOTAL);
	generation_free(exporter.current);
	ledger_free(&exporter.ledger);
	vec_free_items(&exporter.told_of_system);
	vec_free_items(&exporter.told_of_holders);
	return EXIT_SUCCESS;
}
