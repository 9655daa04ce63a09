/* SPDX-License-Identifier: GPL-2.0-only */
/* The report as one web page. */
#ifndef BFPMU_OUTPUT_HTML_H
#define BFPMU_OUTPUT_HTML_H

#include "report/format/summary.h"

extern const struct summary_format html_format;

/* The text of the files in page/. */
extern const char html_head[], html_script[];

#endif
