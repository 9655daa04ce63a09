/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that find and set up a chip share. */
#ifndef BLUEFIELD_PMU_CHIP_INTERNAL_H
#define BLUEFIELD_PMU_CHIP_INTERNAL_H

#include "../hw/hw.h"

#define BF_PMC_MAX_NAME		32

/* Each block has a property of its own name in _DSD, with these four numbers. */
enum { BF_PMC_DSD_BASE, BF_PMC_DSD_SIZE, BF_PMC_DSD_COUNTERS, BF_PMC_DSD_KIND, BF_PMC_DSD_WORDS };

enum bf_pmc_verdict {
	BF_PMC_TAKEN,
	BF_PMC_FUSED_OFF,
	BF_PMC_EXCLUDED,		/* by the operator */
	BF_PMC_IGNORED,			/* its type must never be touched */
	BF_PMC_SKIPPED,			/* its description cannot be used */
};

/* A name in the firmware's table, and what became of it. */
struct bf_pmc_entry {
	const char *name;
	const struct bf_pmc_type *type;	/* NULL if unknown */
	unsigned int instance;
	bool described;			/* @dsd could be read */
	u64 dsd[BF_PMC_DSD_WORDS];
	enum bf_pmc_verdict verdict;
	const char *reason;		/* if skipped */
	struct bf_pmc_block *block;	/* if taken */
};

struct bf_pmc_table {
	/* Given to discovery. */
	struct bf_pmc_io io;		/* only how registers are reached */
	char * const *excluded;		/* names of blocks or types */
	unsigned int nr_excluded;

	/* Found by it. */
	struct bf_pmc_entry *entries;
	unsigned int nr_entries;
};

/* events.c. Ends with an empty row. */
extern const struct bf_pmc_type bf_pmc_types[];

/* names.c */
bool bf_pmc_parse_name(const struct bf_pmc_chip *chip, const struct bf_pmc_table *table,
		       struct bf_pmc_entry *entry);
bool bf_pmc_is_named(const struct bf_pmc_entry *entry, const char *word);

/* acpi.c */
int bf_pmc_discover(struct bf_pmc_chip *chip, struct bf_pmc_table *table);

/* listing.c */
int bf_pmc_listing_register(struct bf_pmc_chip *chip, const struct bf_pmc_table *table);

#endif
