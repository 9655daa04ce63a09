/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the library reports a failure.
 *
 * A function that can fail returns 0 or a negative errno. If it takes a struct error, it also
 * leaves a message there for its caller to show. -ENOMEM may come without one, as there may be
 * no memory for it; error_message() makes up for that.
 */
#ifndef BFPMU_LIB_ERROR_H
#define BFPMU_LIB_ERROR_H

#include <stdbool.h>

#include "util/macros.h"

/* All zeroes is no error. */
struct error {
	char *message;		/* may quote the user's text, control characters included */
	bool bad_input;		/* the fault is in what the user asked for, not in the system */
};

/* Both return -@code. Their arguments may include the message that they replace. */
__printf(3, 4) int error_system(struct error *error, int code, const char *fmt, ...);
__printf(3, 4) int error_input(struct error *error, int code, const char *fmt, ...);

const char *error_message(const struct error *error);
/* Free the message. A caller that carries on after a failure must do this first. */
void error_clear(struct error *error);

#endif
