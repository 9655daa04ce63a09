/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of recording/ use. */
#ifndef BFPMU_RECORDING_INTERNAL_H
#define BFPMU_RECORDING_INTERNAL_H

#include "recording/recording.h"

/* header.c: the JSON at the start of a recording, which tells what its numbers are. */

#define STORED_CONFIG_SIZE	64

/* The text by which the header tells one of a PMU's events from the others. */
const char *stored_config(char *buffer, const struct encoding *encoding);

/* Release it with json_object_put(). */
struct json_object *recording_header_make(const struct measurement *measurement,
					  const struct vec *events, char *const *command,
					  uint64_t interval_ns);
/*
 * Parse a header and check its version, and the types of all its members but the board's and the
 * catalogue's. Release *@header even if this fails.
 */
__must_check int recording_header_parse(const char *path, const char *text,
					struct json_object **header, struct error *error);
/* Add the strings of one of a parsed header's lists, which keeps them. */
void recording_header_list(struct json_object *header, const char *key,
			   struct vec *strings);

/*
 * recorded_rows.c: choosing rows on a recording's board, and finding their counters among its
 * columns.
 */

/* Fill the board, catalogue, measurement and stored groups of a recording that has its header. */
__must_check int choose_recorded_rows(struct recording *recording,
				      const struct choice *choice, struct vec *warnings,
				      struct error *error);

/* saved_board.c: a board as JSON, so that a recording of it can be read on any machine. */

/* Of the foreign PMUs this has only those that were looked for, so first select the rows. */
void board_save(const struct board *board, struct json_object *saved);
/*
 * Fill a zeroed @board, and call board_free() even if that fails. Formulas and events can be
 * resolved on it without sysfs, but not counted. It takes a reference of its own to @saved.
 */
__must_check int board_restore(struct board *board, struct json_object *saved,
			       struct error *error);

#endif
