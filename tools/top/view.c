// SPDX-License-Identifier: GPL-2.0-only
/* The full-screen view, with a history of each figure and a bar for each block. */
#include <curses.h>
#include <langinfo.h>
#include <math.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "top/internal.h"

#define HISTORY		60
#define VALUE_WIDTH	9
#define MIN_BAR		6
#define LEVELS		8

enum colour { PLAIN, BAR, PAST, ALERT };

struct glyphs {
	const char *levels[LEVELS + 1];
	const char *full, *empty;
};

static const struct glyphs ascii = { { "_", ".", ".", ":", ":", "=", "=", "#", "#" }, "|", "." };
static const struct glyphs unicode = {
	{ "_", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588" },
	"\u25a0", "\u00b7",
};

struct trace {
	const struct row *row;
	char *title;
	double values[HISTORY];	/* a ring */
	double part_peaks[HISTORY];
};

struct view {
	const struct measurement *measurement;
	struct vec traces;
	const struct glyphs *glyphs;
	uint64_t interval_ns, samples;
	bool hide_parts;
	int name_width, block_width, unit_width, value_width;
	int scroll;		/* lines hidden above */
	int line, column;	/* the pen; the first line below the heading is 0 */
};

static int page_lines(void)
{
	return MAX(LINES - 2, 1);
}

/* Whatever falls outside the screen is dropped, so that nothing wraps. */
static __printf(3, 4) void put(struct view *view, attr_t attributes, const char *fmt, ...)
{
	int y = view->line - view->scroll, width;
	char raw[256], *text;
	va_list args;

	va_start(args, fmt);
	vsnprintf(raw, sizeof(raw), fmt, args);
	va_end(args);
	text = terminal_escape(raw);
	width = terminal_width(text);
	if (y >= 0 && y < page_lines() && view->column + width <= COLS) {
		attrset(attributes);
		mvaddstr(y + 1, view->column, text);
	}
	view->column += width;
	free(text);
}

static void end_line(struct view *view)
{
	view->line++;
	view->column = 0;
}

/* Text that is too long loses its start, because the names of events differ at their ends. */
static void put_label(struct view *view, attr_t attributes, const char *text, int width)
{
	int len = strlen(text), start = view->column;

	if (len > width && width > 1)
		put(view, attributes, "~%s", text + len - width + 1);
	else
		put(view, attributes, "%s", text);
	view->column = MAX(view->column, start + width);
}

static struct figure present_figure(const struct view *view, const struct row *row)
{
	if (!view->samples)
		return (struct figure){ NAN, .state = "" };
	return row_evaluate(view->measurement, row, WINDOW_INTERVAL);
}

/* A sign follows it: ? if it lacks a block, * if it is only scaled, and ! for any other doubt. */
static void put_value(struct view *view, attr_t attributes, const struct row *row, int width)
{
	struct figure figure = present_figure(view, row);
	char buffer[FIELD_SIZE], sign = figure.doubts & BIT(DOUBT_ESTIMATED) ? '*' : ' ';

	if (figure.doubts & ~(BIT(DOUBT_ESTIMATED) | BIT(DOUBT_UNDEFINED))) {
		attributes = COLOR_PAIR(ALERT);
		sign = figure.lacking[MARK_MISSING] || figure.lacking[MARK_STILL] ? '?' : '!';
	}
	put(view, attributes, "%*s%c", width, value_rounded(buffer, row, figure.value), sign);
}

/* The value that fills a bar. */
static double full_scale(const struct row *row, const double *history)
{
	double peak = 0;
	int i;

	if (!strcmp(row_unit(row), "%"))
		return 100;
	for (i = 0; i < HISTORY; i++)
		peak = MAX(history[i], peak);
	return peak;
}

static int steps_of(double value, double scale, int steps)
{
	return value > 0 && scale > 0 ? MAX(1, lround(fmin(value / scale, 1) * steps)) : 0;
}

static void put_bar(struct view *view, double value, double scale, int width)
{
	int i, filled = steps_of(value, scale, width);

	for (i = 0; i < width; i++)
		put(view, i < filled ? COLOR_PAIR(BAR) : A_DIM, "%s",
		    i < filled ? view->glyphs->full : view->glyphs->empty);
}

static void put_history(struct view *view, const struct trace *trace)
{
	uint64_t room = MAX(MIN(COLS - view->column, HISTORY), 0);
	uint64_t i, shown = MIN(view->samples, room);
	double scale = full_scale(trace->row, trace->values);

	for (i = view->samples - shown; i < view->samples; i++) {
		double value = trace->values[i % HISTORY];

		put(view, COLOR_PAIR(PAST), "%s",
		    isnan(value) ? " " : view->glyphs->levels[steps_of(value, scale, LEVELS)]);
	}
}

/* Start the next cell of a grid, and return how wide its bar can be. */
static int begin_cell(struct view *view, int text_columns)
{
	int per_line = MAX(COLS / (text_columns + MIN_BAR), 1), width;

	/* Blocks come in powers of two, so that many to a line leave no line half full. */
	while (per_line & (per_line - 1))
		per_line--;
	width = COLS / per_line;
	if (view->column && view->column + width > COLS)
		end_line(view);
	return MAX(width - text_columns, 0);
}

/* Returns a string to be freed. */
static char *part_label(const struct view *view, const struct row *part)
{
	const char *link = row_link(view->measurement->board, part).name;

	return link ? xasprintf("%s %s", part->block, link) : xasprintf("%s", part->block);
}

/* Go on with a text, on further lines if need be, and end its line. */
static void put_words(struct view *view, attr_t attributes, const char *text)
{
	while (*text) {
		int len = strcspn(text, " ");

		if (view->column && view->column + 1 + len > COLS)
			end_line(view);
		put(view, attributes, " %.*s", len, text);
		text += len + !!text[len];
	}
	end_line(view);
}

static void draw_parts(struct view *view, const struct trace *trace)
{
	double scale = full_scale(trace->row, trace->part_peaks);
	int value_width = trace->row->expr ? VALUE_WIDTH - 1 : view->value_width;
	const struct row *part;

	vec_for_each(part, &trace->row->parts) {
		int bar = begin_cell(view, 1 + view->block_width + value_width + 1);
		char *label = part_label(view, part);

		view->column++;
		put_label(view, A_NORMAL, label, view->block_width);
		free(label);
		put_value(view, A_NORMAL, part, value_width);
		put_bar(view, present_figure(view, part).value, scale, bar);
	}
	if (view->column)
		end_line(view);
}

static void draw_trace(struct view *view, const struct trace *trace)
{
	int room = COLS - view->value_width - view->unit_width - 2;
	const struct row *row = trace->row;
	struct figure figure = present_figure(view, row);
	char *words;

	put_label(view, A_BOLD, trace->title, MAX(MIN(view->name_width, room), 2));
	put_value(view, A_BOLD, row, view->value_width);
	put(view, A_NORMAL, "%s", row_unit(row));
	view->column += view->unit_width - terminal_width(row_unit(row)) + 1;
	put_history(view, trace);
	end_line(view);
	/* Its sign says that much, and a line for each would double the screen. */
	figure.doubts &= ~BIT(DOUBT_ESTIMATED);
	words = figure_words(&figure, row_link(view->measurement->board, row).note);
	if (*words)
		put_words(view, A_DIM, words);
	free(words);
	if (!view->hide_parts)
		draw_parts(view, trace);
}

static const struct row *find_row(const struct view *view, enum row_kind kind, const char *block)
{
	const struct row *row;

	vec_for_each(row, &view->measurement->rows)
		if (row->kind == kind && (!block || !strcmp(row->block, block)))
			return row;
	return NULL;
}

/* One cell has both a core's residency and its state. */
static void draw_cores(struct view *view)
{
	const struct row *first = find_row(view, ROW_IDLE_RESIDENCY, NULL) ?:
				  find_row(view, ROW_IDLE_STATE, NULL);
	const struct row *row;

	if (!first)
		return;
	put_label(view, A_BOLD, first->kind == ROW_IDLE_STATE ? "idle_state" : "idle_residency %",
		  MIN(COLS, 16));
	end_line(view);
	vec_for_each(row, &view->measurement->rows) {
		const struct row *state = find_row(view, ROW_IDLE_STATE, row->block);
		int bar;

		if (row->kind != first->kind)
			continue;
		/* A space, the core's name, its residency and its state. */
		bar = begin_cell(view, 1 + 5 + 8 + 9);
		put(view, A_NORMAL, " %-5s", row->block);
		if (row != state) {
			put_value(view, A_NORMAL, row, 7);
			put_bar(view, present_figure(view, row).value, 100, bar);
		} else {
			view->column += 8 + bar;
		}
		put(view, A_NORMAL, " %-8.8s", state ? present_figure(view, state).state : "");
	}
	end_line(view);
}

static void draw_incidents(struct view *view)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &view->measurement->incidents.blocks) {
		for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
			if (!block->count[WINDOW_TOTAL][kind])
				continue;
			put(view, COLOR_PAIR(ALERT), "! %s", pmu_label(block->pmu));
			put(view, COLOR_PAIR(ALERT), " %s", doubt_kinds[kind].name);
			if (kind < DOUBT_DEVICE_GONE)
				put(view, COLOR_PAIR(ALERT), " +%lu",
				    block->count[WINDOW_TOTAL][kind]);
			put(view, A_NORMAL, " (%s)", doubt_kinds[kind].meaning);
			end_line(view);
		}
	}
}

static void draw_marks(struct view *view)
{
	const struct block_health *block;
	int mark;

	vec_for_each(block, &view->measurement->health.blocks) {
		for (mark = 0; mark < NR_MARKS; mark++) {
			if (!block->marks[WINDOW_INTERVAL][mark])
				continue;
			put(view, COLOR_PAIR(ALERT), "? %s", block->pmu->block);
			put(view, COLOR_PAIR(ALERT), " %s:", doubt_kinds[MARK_DOUBT(mark)].words);
			put_words(view, A_NORMAL, block->marks[WINDOW_INTERVAL][mark]);
		}
	}
}

static void draw_holders(struct view *view)
{
	const struct block_health *block;
	const char *advice = NULL;

	vec_for_each(block, &view->measurement->health.blocks) {
		char *text;

		if (!block->holders.who)
			continue;
		text = describe_holders(&block->holders);
		put(view, COLOR_PAIR(ALERT), "* %s:", block->pmu->block);
		put_words(view, A_NORMAL, text);
		/* On a line of its own, to be copied. */
		if (block->holders.remedy)
			put_words(view, A_BOLD, block->holders.remedy);
		free(text);
		advice = advice ?: block->holders.advice;
	}
	if (advice)
		put_words(view, A_BOLD, advice);
}

static void draw_body(struct view *view)
{
	const struct trace *trace;

	erase();
	view->line = 0;
	draw_marks(view);
	draw_incidents(view);
	draw_holders(view);
	vec_for_each(trace, &view->traces) {
		struct figure total = row_evaluate(view->measurement, trace->row, WINDOW_TOTAL);

		if (row_is_notable(trace->row, &total))
			draw_trace(view, trace);
	}
	draw_cores(view);
}

/* Frees @text. */
static void draw_band(int y, char *text)
{
	attrset(A_REVERSE);
	mvhline(y, 0, ' ' | A_REVERSE, COLS);
	mvaddnstr(y, 0, text, COLS);
	free(text);
}

void view_draw(struct view *view)
{
	uint64_t elapsed_ns = session_length_ns(&view->measurement->session, WINDOW_TOTAL);
	const char *more = "";
	int last;

	/* Only drawing the body tells how long it is, and so how far it can be scrolled. */
	draw_body(view);
	last = MAX(view->line - page_lines(), 0);
	if (view->scroll < 0 || view->scroll > last) {
		view->scroll = view->scroll < 0 ? 0 : last;
		draw_body(view);
	}
	if (view->scroll < last)
		more = "Down: more  ";
	else if (view->scroll)
		more = "Up: more  ";

	if (LINES > 2)
		draw_band(LINES - 1,
			  xasprintf("q quit  u units  %s* scaled  ! suspect  ? incomplete", more));
	draw_band(0, xasprintf("bfpmu top  %s  every %g s  for %.0f s",
			       view->measurement->board->chip ?: "no chip",
			       view->interval_ns / 1e9, elapsed_ns / 1e9));
	refresh();
}

void view_add_interval(struct view *view)
{
	size_t slot = view->samples++ % HISTORY;
	const struct row *part;
	struct trace *trace;

	vec_for_each(trace, &view->traces) {
		trace->values[slot] = present_figure(view, trace->row).value;
		trace->part_peaks[slot] = 0;
		vec_for_each(part, &trace->row->parts)
			trace->part_peaks[slot] = fmax(trace->part_peaks[slot],
						       present_figure(view, part).value);
	}
}

static void add_trace(struct view *view, const struct row *row)
{
	struct trace *trace = xzalloc(sizeof(*trace));
	const struct row *part;

	trace->row = row;
	if (strcmp(row->block, ALL_BLOCKS))
		trace->title = xasprintf("%s %s", row->name, row->block);
	else
		trace->title = xasprintf("%s", row->name);
	vec_add(&view->traces, trace);
	view->name_width = MAX(view->name_width, (int)strlen(trace->title));
	view->unit_width = MAX(view->unit_width, terminal_width(row_unit(row)));
	/* An event is shown as a whole count, which may have a dozen digits. */
	view->value_width = MAX(view->value_width, row->kind == ROW_EVENT ? 13 : VALUE_WIDTH);
	vec_for_each(part, &row->parts) {
		char *label = part_label(view, part);

		view->block_width = MAX(view->block_width, terminal_width(label));
		free(label);
	}
}

/* Returns false to quit. */
static bool take_key(struct view *view, int key)
{
	switch (key) {
	case 'q':
	case 'Q':
		return false;
	case 'u':
		view->hide_parts = !view->hide_parts;
		break;
	case KEY_DOWN:
	case 'j':
		view->scroll++;
		break;
	case KEY_UP:
	case 'k':
		view->scroll--;
		break;
	case KEY_NPAGE:
	case ' ':
		view->scroll += page_lines();
		break;
	case KEY_PPAGE:
		view->scroll -= page_lines();
		break;
	case KEY_HOME:
		view->scroll = 0;
		break;
	case KEY_END:
		view->scroll = view->line;
		break;
	}
	return true;
}

/* A terminal that has hung up gives no key, but at once, so waiting for one would spin. */
static bool terminal_is_gone(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

bool view_take_keys(struct view *view)
{
	int key;

	while ((key = getch()) != ERR)
		if (!take_key(view, key))
			return false;
	return !terminal_is_gone();
}

struct view *view_open(const struct measurement *measurement, uint64_t interval_ns)
{
	struct view *view = xzalloc(sizeof(*view));
	const struct row *row;

	view->measurement = measurement;
	view->interval_ns = interval_ns;
	/* The cores have a grid of their own, without a history. */
	vec_for_each(row, &measurement->rows)
		if (row->kind != ROW_IDLE_RESIDENCY && row->kind != ROW_IDLE_STATE)
			add_trace(view, row);

	if (!newterm(NULL, stdout, stdin))
		die("cannot drive a terminal of type '%s'; try TERM=vt100", getenv("TERM") ?: "");
	view->glyphs = strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &unicode;
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	start_color();
	use_default_colors();
	init_pair(BAR, COLOR_GREEN, -1);
	init_pair(PAST, COLOR_CYAN, -1);
	init_pair(ALERT, COLOR_RED, -1);
	return view;
}

void view_close(struct view *view)
{
	struct trace *trace;

	endwin();
	vec_for_each(trace, &view->traces)
		free(trace->title);
	vec_free_items(&view->traces);
	free(view);
}
