/* SPDX-License-Identifier: GPL-2.0-only */
/* What the writer and the reader of recordings agree on. docs/recording.md describes it. */
#ifndef BFPMU_LIB_RECORDING_FORMAT_H
#define BFPMU_LIB_RECORDING_FORMAT_H

#include "events/health.h"

/* Raise it only for a change that an older reader would misread, and keep reading the older. */
#define RECORDING_VERSION	1

#define CHUNK_HEADER	"HEAD"
#define CHUNK_INTERVAL	"INTV"
#define CHUNK_INCIDENT	"INCI"
#define CHUNK_MARK	"MARK"
#define CHUNK_PACE	"PACE"
#define CHUNK_NAME	"NAME"
#define CHUNK_MARKERS	"REGN"
#define CHUNK_NOTE	"NOTE"
#define CHUNK_RUN_END	"DONE"
#define CHUNK_END	"TAIL"

enum stored_marker_kind {
	STORED_BEGIN = 0,
	STORED_END = 1,
	STORED_CUT = 2,
};

/* The file lists these names, so the order of enum mark may change. */
extern const char *const mark_names[NR_MARKS];

#endif
