/* SPDX-License-Identifier: GPL-2.0-only */
/* A board as JSON, so that a recording of it can be read on any machine. */
#ifndef BFPMU_LIB_SAVED_BOARD_H
#define BFPMU_LIB_SAVED_BOARD_H

#include "board/board.h"

/*
 * Of the foreign PMUs this has only those that were looked for, so call it once the rows are
 * selected. On success, release *@saved with json_object_put().
 */
__must_check int board_save(const struct board *board, struct json_object **saved,
			    struct error *error);
/*
 * Fill a zeroed @board, and call board_free() even if that fails. Formulas and events can be
 * resolved on it without sysfs, but not counted. It takes a reference of its own to @saved.
 */
__must_check int board_restore(struct board *board, struct json_object *saved,
			       struct error *error);

#endif
