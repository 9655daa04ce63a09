// SPDX-License-Identifier: GPL-2.0-only
/* What one run of bfpmu doctor has found so far. */
#include <fcntl.h>
#include <unistd.h>

#include "doctor/internal.h"

const char *const verdict_names[NR_VERDICTS] = {
	[VERDICT_PASSED] = "ok",
	[VERDICT_FAILED] = "FAILED",
	[VERDICT_UNCLEAR] = "unclear",
	[VERDICT_NOTE] = "note",
};

void findings_add(struct findings *findings, enum verdict verdict, const char *subject,
		  const char *fmt, ...)
{
	struct check *check = vec_add_new(&findings->checks, sizeof(*check));
	va_list args;

	check->verdict = verdict;
	check->subject = xstrdup(subject);
	va_start(args, fmt);
	check->text = xvasprintf(fmt, args);
	va_end(args);
}

void findings_add_incidents(struct findings *findings, const struct measurement *measurement)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &measurement->incidents.blocks) {
		for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
			if (!block->count[WINDOW_TOTAL][kind])
				continue;
			findings_add(findings, VERDICT_FAILED, block->pmu->block, "%s: %s",
				     doubt_kinds[kind].name, doubt_kinds[kind].meaning);
		}
	}
}

int findings_read_table(struct findings *findings, struct error *error)
{
	block_table_free(&findings->table);
	return block_table_read(&findings->table, error);
}

const char *why_left_out(const struct block_entry *entry)
{
	if (!strcmp(entry->status, "fused-off"))
		return "the firmware says that this chip lacks it";
	if (!strcmp(entry->status, "excluded"))
		return "the module parameter skip= names it";
	if (!strcmp(entry->status, "ignored"))
		return "reading it would hide memory errors";
	return entry->reason;
}

/* A block that is listed twice has two entries with one PMU's name, of which one was left out. */
static bool stands_for(const struct block_entry *entry, const struct patient *patient)
{
	return entry->pmu && !why_left_out(entry) && !strcmp(entry->pmu, patient->pmu->name);
}

struct patient *findings_patient(const struct findings *findings, const struct block_entry *entry)
{
	struct patient *patient;

	vec_for_each(patient, &findings->patients)
		if (stands_for(entry, patient))
			break;
	return patient;
}

const struct block_entry *findings_entry(const struct findings *findings,
					 const struct patient *patient)
{
	const struct block_entry *entry;

	vec_for_each(entry, &findings->table.entries)
		if (stands_for(entry, patient))
			break;
	return entry;
}

const char *findings_answer(const struct findings *findings, const struct block_entry *entry,
			    const char *question)
{
	const struct patient *patient = findings_patient(findings, entry);

	if (!patient || !patient->surveyed || patient->survey_error)
		return NULL;
	return block_fields_find(&entry->fields, question);
}

int survey_block(const struct block_entry *entry)
{
	int ret, fd = open(entry->path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	ret = write(fd, "survey", strlen("survey")) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

void findings_free(struct findings *findings)
{
	struct patient *patient;
	struct check *check;

	vec_for_each(check, &findings->checks) {
		free(check->subject);
		free(check->text);
	}
	vec_free_items(&findings->checks);
	vec_for_each(patient, &findings->patients)
		vec_free_items(&patient->events);
	vec_free_items(&findings->patients);
	vec_free_items(&findings->monitors);
	setup_problems_free(&findings->problems);
	block_table_free(&findings->table);
}
