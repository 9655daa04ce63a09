/* SPDX-License-Identifier: GPL-2.0-only */
/* Users' text, kept as text in each kind of output. */
#ifndef BFPMU_TEXT_H
#define BFPMU_TEXT_H

#include <stdio.h>

/* A copy, to be freed, in which no character can steer a terminal. */
char *text_printable(const char *text);
/* The terminal columns that printable text takes. */
int text_width(const char *text);
void text_put_padded(FILE *out, const char *text, int width);
void text_put_wrapped(FILE *out, const char *text, int indent);
void text_put_csv(FILE *out, const char *text);
void text_put_label(FILE *out, const char *text);

#endif
