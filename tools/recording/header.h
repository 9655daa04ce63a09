/* SPDX-License-Identifier: GPL-2.0-only */
/* The JSON at the start of a recording, which tells what its numbers are. */
#ifndef BFPMU_LIB_RECORDING_HEADER_H
#define BFPMU_LIB_RECORDING_HEADER_H

#include "count/measurement.h"

#define STORED_CONFIG_SIZE	64

struct json_object;

/* The text by which the header tells one of a PMU's events from the others. */
const char *stored_config(char *buffer, const struct encoding *encoding);

/* On success, release *@header with json_object_put(). */
__must_check int recording_header_make(const struct measurement *measurement,
				       const struct vec *events, char *const *command,
				       uint64_t interval_ns, struct json_object **header,
				       struct error *error);
/*
 * Parse a header and check its version, and the types of all its members but the board's and the
 * catalogue's. Release *@header even if this fails.
 */
__must_check int recording_header_parse(const char *path, const char *text,
					struct json_object **header, struct error *error);
/* Add the strings of one of a parsed header's lists, which keeps them. Returns 0 or -ENOMEM. */
__must_check int recording_header_list(struct json_object *header, const char *key,
				       struct vec *strings);

#endif
