/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's macros that the C library lacks. */
#ifndef BFPMU_LIB_MACROS_H
#define BFPMU_LIB_MACROS_H

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))

#define __must_check	__attribute__((__warn_unused_result__))
#define __noreturn	__attribute__((__noreturn__))
#define __printf(f, a)	__attribute__((__format__(printf, f, a)))

#endif
