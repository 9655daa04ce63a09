/* SPDX-License-Identifier: GPL-2.0-only */
/* All the metrics that are known: the built-in ones, and those of the user's files. */
#ifndef BFPMU_LIB_CATALOGUE_H
#define BFPMU_LIB_CATALOGUE_H

#include "board/board.h"
#include "metric/metric.h"

#define CATALOGUE_MAX_PER_FILE	1000
/* Of all the user's formulas together, with the metrics that they name written out. */
#define CATALOGUE_MAX_TERMS	65536

struct catalogue {
	const struct board *board;
	struct vec metrics;	/* of every chip, in the order of their definition */
	struct vec documents;	/* the JSON that their strings point into */
};

/* Start with the built-in metrics. Call catalogue_free() even if this fails. */
__must_check int catalogue_init(struct catalogue *catalogue, const struct board *board,
				struct error *error);
/* Add a file's metrics. Messages about it are added to @warnings, even if it is refused. */
__must_check int catalogue_add_file(struct catalogue *catalogue, const char *path,
				    struct vec *warnings, struct error *error);
/* This chip's formulas, for a recording. On success, release *@saved with json_object_put(). */
__must_check int catalogue_save(const struct catalogue *catalogue, struct json_object **saved);
/*
 * In place of catalogue_init(). A saved metric hides today's built-in one of its name, and one
 * from a file that is added later hides both.
 */
__must_check int catalogue_restore(struct catalogue *catalogue, const struct board *board,
				   struct json_object *saved, struct error *error);
void catalogue_free(struct catalogue *catalogue);

/* The metric of this chip with that name, or NULL. One of the user's hides a built-in one. */
const struct metric *catalogue_find(const struct catalogue *catalogue, const char *name);
const struct metric *catalogue_find_builtin(const struct catalogue *catalogue, const char *name);
/* The metric that a step of @from's formula names, or NULL if it names none. */
const struct metric *catalogue_follow(const struct catalogue *catalogue, const struct metric *from,
				      const struct expr_step *step);

#endif
