// SPDX-License-Identifier: GPL-2.0-only
/* A table for a terminal, with columns as wide as their cells. */
#include <sys/param.h>

#include "util/util.h"

#define GUTTER	2

void grid_add(struct grid *grid, const char *cell)
{
	vec_add(&grid->cells, terminal_escape(cell));
}

void grid_addf(struct grid *grid, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	grid_add(grid, text);
	free(text);
}

/* 0 if it has only a heading. */
static int column_width(const struct grid *grid, size_t column)
{
	size_t i, columns = strlen(grid->columns);
	int width = 0;

	for (i = column + columns; i < grid->cells.len; i += columns)
		width = MAX(width, terminal_width(grid->cells.items[i]));
	return width ? MAX(width, terminal_width(grid->cells.items[column])) : 0;
}

void grid_flush(struct grid *grid, FILE *file)
{
	size_t column, columns = strlen(grid->columns);
	int *widths = xzalloc(columns * sizeof(*widths));
	/* Spaces are written only before a cell, so that no line ends with any. */
	int owed = 0;
	const char *cell;

	for (column = 0; column < columns; column++)
		widths[column] = column_width(grid, column);
	vec_for_each(cell, &grid->cells) {
		column = cell_i % columns;
		if (widths[column]) {
			int spare = widths[column] - terminal_width(cell);
			bool right = grid->columns[column] == 'r';

			owed += right ? spare : 0;
			if (*cell) {
				fprintf(file, "%*s%s", owed, "", cell);
				owed = 0;
			}
			owed += GUTTER + (right ? 0 : spare);
		}
		if (column == columns - 1) {
			fputc('\n', file);
			owed = 0;
		}
	}
	free(widths);
	vec_free_items(&grid->cells);
}
