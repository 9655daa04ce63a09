/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation for the program, which has nothing better to do than exit when memory runs out. */
#ifndef BFPMU_OUTPUT_XALLOC_H
#define BFPMU_OUTPUT_XALLOC_H

#include <stdarg.h>

#include "util/vec.h"

/* Exit if @allocation is NULL, and otherwise return it. */
void *xcheck(void *allocation);
void *xzalloc(size_t size);
__printf(1, 0) char *xvasprintf(const char *fmt, va_list args);
__printf(1, 2) char *xasprintf(const char *fmt, ...);
void xvec_add(struct vec *vec, const void *item);
__noreturn void out_of_memory(void);

#endif
