// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells a block's type and instance from its name in ACPI. Known names are like tile3,
 * clock_measure, l3cachehalf1 and l3cache1half0. But no table of a BlueField-2 or -3 is
 * public, and mlxbf-pmc takes any name that has a type's in it. So this does too.
 */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "internal.h"

#define MAX_INSTANCE	255

/* Takes a number off the front of @text. None at all is 0. */
static unsigned int bf_pmc_take_number(const char **text)
{
	unsigned int number = 0;

	while (isdigit(**text) && number <= MAX_INSTANCE)
		number = 10 * number + *(*text)++ - '0';
	return number;
}

/* The name becomes that of a directory in sysfs, and goes into the log as it is. */
static bool bf_pmc_name_is_plain(const char *name)
{
	const char *c = name;

	while (isascii(*c) && (isalnum(*c) || *c == '_' || *c == '-'))
		c++;
	return !*c && c - name <= BF_PMC_MAX_NAME;
}

static bool bf_pmc_is_gated(const struct bf_pmc_type *type)
{
	return type->count_property || type->mask_property;
}

/* How well @type fits @name: 0 for not at all, and otherwise the higher the better. */
static unsigned int bf_pmc_rank(const struct bf_pmc_chip *chip, const struct bf_pmc_type *type,
				const char *name)
{
	const char *at = strstr(name, type->name);
	size_t length = strlen(type->name);

	if (!at)
		return 0;
	/* What must never be touched stays so, whatever else its name has in it. */
	if (!type->family)
		return UINT_MAX;
	/* The number says whether such a block is fused off, so it must be beyond doubt. */
	if (bf_pmc_is_gated(type) && (at != name || !isdigit(at[length])))
		return 0;
	/* "triogen" has "trio" in it. Of two rows with one name, this chip's is meant. */
	return 2 * length + !!(type->chips & chip->generation);
}

static const struct bf_pmc_type *bf_pmc_find_type(const struct bf_pmc_chip *chip, const char *name)
{
	const struct bf_pmc_type *type, *best = NULL;
	unsigned int rank, most = 0;
	bool gated = false;

	for (type = bf_pmc_types; type->name; type++) {
		if (bf_pmc_is_gated(type) && type->chips & chip->generation)
			gated |= !!strstr(name, type->name);
		rank = bf_pmc_rank(chip, type, name);
		if (rank > most) {
			most = rank;
			best = type;
		}
	}
	/* A block that may be fused off must not get past its gate as some other type. */
	if (gated && best && best->family && !bf_pmc_is_gated(best))
		return NULL;
	return best;
}

/* Returns whether there was one. */
static bool bf_pmc_take_separator(const char **text)
{
	bool found = **text == '_' || **text == '-';

	*text += found;
	return found;
}

/* Whether an entry before @entry is this instance of the type. */
static bool bf_pmc_instance_taken(const struct bf_pmc_table *table,
				  const struct bf_pmc_entry *entry, const struct bf_pmc_type *type)
{
	const struct bf_pmc_entry *other;

	for (other = table->entries; other < entry; other++) {
		if (other->type == type && other->instance == entry->instance)
			return true;
	}
	return false;
}

/* Sets the entry's type and instance, if its name tells them. Returns whether that is usual. */
bool bf_pmc_parse_name(const struct bf_pmc_chip *chip, const struct bf_pmc_table *table,
		       struct bf_pmc_entry *entry)
{
	const char *name = entry->name, *rest;
	const struct bf_pmc_type *type;
	bool odd;

	type = bf_pmc_name_is_plain(name) ? bf_pmc_find_type(chip, name) : NULL;
	if (!type)
		return false;

	rest = strstr(name, type->name);
	odd = rest != name || !(type->chips & chip->generation);
	rest += strlen(type->name);
	odd |= bf_pmc_take_separator(&rest);
	entry->instance = bf_pmc_take_number(&rest);
	odd |= bf_pmc_take_separator(&rest);
	if (type->has_halves && str_has_prefix(rest, "half")) {
		rest += strlen("half");
		odd |= bf_pmc_take_separator(&rest);
		entry->instance = 2 * entry->instance + bf_pmc_take_number(&rest);
	}
	odd |= !!*rest;

	/* Names such as gga_rx and gga_tx do not tell blocks apart by number. */
	while (odd && !bf_pmc_is_gated(type) && bf_pmc_instance_taken(table, entry, type))
		entry->instance++;
	if (entry->instance <= MAX_INSTANCE)
		entry->type = type;
	return !odd;
}

/* Whether @word names the entry or its type, as ACPI does or as perf does. */
bool bf_pmc_is_named(const struct bf_pmc_entry *entry, const char *word)
{
	const struct bf_pmc_type *type = entry->type;
	char pmu[BF_PMC_MAX_NAME];

	if (!strcasecmp(word, entry->name))
		return true;
	if (!type)
		return false;
	if (!strcasecmp(word, type->name))
		return true;
	if (!type->pmu_name)
		return false;

	word += str_has_prefix(word, BF_PMC_PREFIX);
	snprintf(pmu, sizeof(pmu), "%s_%u", type->pmu_name, entry->instance);
	return !strcasecmp(word, type->pmu_name) || !strcasecmp(word, pmu);
}
