/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the files in data/. */
#ifndef BFPMU_LIB_BUILTIN_H
#define BFPMU_LIB_BUILTIN_H

extern const char builtin_bf2[];
extern const char builtin_bf3[];
extern const char builtin_descriptions[];
extern const char builtin_system[];
extern const char builtin_advice[];

#endif
