// SPDX-License-Identifier: GPL-2.0-only
/* The text of the files in data/. */
#include "metric/metric.h"

#define BUILD_IN(name)						\
	asm(".pushsection .rodata\n"				\
	    ".globl builtin_" #name "\n"			\
	    "builtin_" #name ": .incbin \"data/" #name ".json\"\n"	\
	    ".byte 0\n"						\
	    ".popsection")

BUILD_IN(bf2);
BUILD_IN(bf3);
BUILD_IN(descriptions);
BUILD_IN(system);
