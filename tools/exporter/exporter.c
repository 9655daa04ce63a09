// SPDX-License-Identifier: GPL-2.0-only
/*
 * bfpmu stat as a service: it keeps a file up to date, and follows the system as that changes.
 *
 * A measurement is fixed once it has started. So after a change a whole new one starts, and only
 * then is the old one read for the last time. The ledger carries the totals from one to the next.
 */
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "exporter/exporter.h"

/* All that follows from one look at the system. */
struct generation {
	struct census census;
	struct context context;
	struct output output;
};

struct exporter {
	const struct choice *choice;
	const struct stat_style *style;
	struct generation *current, *next;
	struct ledger ledger;
	/* What has been said already, and is not to be said again at every interval. */
	struct vec told_of_system, told_of_holders;
	int write_error;
};

bool exporter_is_wanted(const struct choice *choice, const struct run_plan *plan,
			const struct stat_style *style)
{
	struct stat status;
	const char *path;

	/* Each generation reads the metrics files again, which a pipe does not allow. */
	vec_for_each(path, &choice->files)
		if (!stat(path, &status) && !S_ISREG(status.st_mode))
			return false;
	return style->format->cumulative && strcmp(style->path, "-") && plan->interval_ns &&
	       !plan->count && !plan->command[0];
}

static int generation_start(struct generation *new, struct exporter *exporter,
			    struct vec *warnings, struct error *error)
{
	struct measurement *measurement = &new->context.measurement;
	const struct choice *choice = exporter->choice;
	int ret;

	census_take(&new->census);
	ret = context_load(&new->context, choice, warnings, error);
	if (ret)
		return ret;
	measurement->patient = true;
	measurement->session.accrues = true;
	measurement->session.all_day = true;
	return select_rows(measurement, &choice->metrics, &choice->events, warnings, error) ?:
	       output_init(&new->output, exporter->style->format, measurement,
			   exporter->style->per_unit, &exporter->ledger, error) ?:
	       measurement_start(measurement, error);
}

static void generation_free(struct generation *generation)
{
	output_free(&generation->output);
	context_free(&generation->context);
	census_free(&generation->census);
	free(generation);
}

static bool is_outdated(const struct generation *generation)
{
	const struct group *group;

	/* A CPU that went and came back within the interval has left no other trace. */
	vec_for_each(group, &generation->context.measurement.session.groups)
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
		vec_add_text(&warnings, "%s; going on as before", error.message);
	show_new_warnings(&exporter->told_of_system, &warnings);
	error_clear(&error);
	return new;
}

/*
 * A disk gets room again and a directory comes back, so those are waited for. Meanwhile the old
 * file must go, or its counts would read as a card with no traffic. Other errors may need a new
 * sandbox, which takes a restart.
 */
static void publish(struct exporter *exporter, enum window window)
{
	const char *path = exporter->style->path;
	struct error error = {};
	int code = -output_replace(&exporter->current->output, path, window, &error);

	/* With EEXIST, what has that name is not ours. */
	if (code && code != EEXIST)
		unlink(path);
	if (code && code != ENOSPC && code != EDQUOT && code != ENOENT)
		die("%s", error.message);
	if (code && code != exporter->write_error)
		warning("%s; counting on, and trying at each interval", error.message);
	if (!code && exporter->write_error)
		warning("writing %s again", path);
	exporter->write_error = code;
	error_clear(&error);
}

static void prepare_next(struct run *run)
{
	struct exporter *exporter = run->arg;

	if (run->hangup)
		vec_free_items(&exporter->told_of_system);
	if (run->hangup || is_outdated(exporter->current))
		exporter->next = try_next_generation(exporter);
}

static void hand_over(struct run *run)
{
	struct exporter *exporter = run->arg;

	generation_free(exporter->current);
	exporter->current = exporter->next;
	exporter->next = NULL;
	run->measurement = &exporter->current->context.measurement;
	ledger_turn_page(&exporter->ledger);
}

static bool reopen(struct run *run, const struct error *error)
{
	struct exporter *exporter = run->arg;

	unlink(exporter->style->path);
	exporter->next = exporter->next ?: try_next_generation(exporter);
	if (!exporter->next)
		return false;
	warning("%s; opening the events again", error->message);
	hand_over(run);
	return true;
}

static void take_interval(struct run *run, bool last)
{
	const struct measurement *measurement = run->measurement;
	struct exporter *exporter = run->arg;
	struct error error = {};

	publish(exporter, last ? WINDOW_TOTAL : WINDOW_INTERVAL);
	if (last)
		return;
	warn_of_holders(&exporter->told_of_holders, &measurement->health);
	if (session_follow_owner(&measurement->session, measurement->board, &error) &&
	    !reopen(run, &error))
		run_fail(run, &error);
	error_clear(&error);
	if (exporter->next)
		hand_over(run);
}

/*
 * Two services would overwrite each other's totals, which would then seem to fall. The file is
 * replaced at each interval, and its directory may be unmounted, so neither can hold a lock. A byte
 * of the root directory stands for its path. That takes only read locks, so each looks for
 * another's.
 */
static void claim(const char *path)
{
	char *copy = xstrdup(path), *dir = realpath(dirname(copy), NULL);
	const char *slash = strrchr(path, '/');
	char *whole = xasprintf("%s/%s", dir ?: "", slash ? slash + 1 : path);
	struct flock lock = {
		.l_type = F_RDLCK, .l_start = crc32(0, (void *)whole, strlen(whole)), .l_len = 1,
	};
	int root = open("/", O_RDONLY | O_CLOEXEC);

	free(whole);
	free(dir);
	free(copy);
	if (fcntl(root, F_OFD_SETLK, &lock))
		return;
	lock.l_type = F_WRLCK;
	if (!fcntl(root, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK)
		die("another bfpmu is keeping %s up to date; stop that, or choose another file",
		    path);
}

static bool has_terminal(void)
{
	int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC);

	return fd >= 0 && !close(fd);
}

int exporter_run(const struct choice *choice, const struct run_plan *plan,
		 const struct stat_style *style)
{
	static const struct run_ops ops = {
		.due = prepare_next, .interval = take_interval, .recover = reopen,
	};
	struct exporter exporter = { choice, style };
	struct vec warnings = {};
	struct error error = {};
	struct outfile probe;
	struct run run;

	claim(style->path);
	run_init(&run, &ops, &exporter, plan, NULL);
	/* To a daemon SIGHUP means "reload"; to anything else, that its terminal has closed. */
	run.reloads = !has_terminal();
	exporter.current = next_generation(&exporter, &warnings, &error);
	show_new_warnings(&exporter.told_of_system, &warnings);
	if (!exporter.current || outfile_open(&probe, style->path, OUT_PLAIN, &error))
		die_error(&error);
	outfile_discard(&probe);
	/* A power cut leaves the file of the last boot behind. */
	unlink(style->path);

	run.measurement = &exporter.current->context.measurement;
	run_loop(&run);
	generation_free(exporter.current);
	ledger_free(&exporter.ledger);
	vec_free_items(&exporter.told_of_system);
	vec_free_items(&exporter.told_of_holders);
	return run_status(&run);
}
