/* SPDX-License-Identifier: GPL-2.0-only */
/* Text for a terminal. It may come from a user's file, so it must not be able to steer one. */
#ifndef BFPMU_OUTPUT_TERMINAL_H
#define BFPMU_OUTPUT_TERMINAL_H

#include <stdio.h>

/* A copy, to be freed, with each control character written as \xNN. */
char *terminal_escape(const char *text);
/* The columns that text without control characters takes. */
int terminal_width(const char *text);
/* Both escape the text. */
void terminal_put_padded(FILE *out, const char *text, int width);
void terminal_put_wrapped(FILE *out, const char *text, int indent);

#endif
