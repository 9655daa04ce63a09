// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file of bfpmu doctor --report. docs/reference/formats.md has its format.
 *
 * Users send it to strangers, so it is built from chosen facts and never from a whole source:
 * uname's version names a host, and the log has addresses and whatever programs put there.
 */
#include <ctype.h>
#include <math.h>

#include "doctor/internal.h"

/* Raise it only when a reader of the old one would go wrong. New keys do not need that. */
#define REPORT_VERSION	1
#define REFUSED		"refused_"
#define MAX_LOG_LINES	200

/* Firmware's text may be any bytes, and JSON's must be Unicode. So all but ASCII is \ooo. */
static json_object *new_text(const char *text)
{
	char *copy = xzalloc(4 * strlen(text) + 1), *to = copy;
	const unsigned char *from;
	json_object *value;

	for (from = (const unsigned char *)text; *from; from++)
		to += sprintf(to, *from < ' ' || *from > '~' ? "\\%03o" : "%c", *from);
	value = xcheck(json_object_new_string(copy));
	free(copy);
	return value;
}

/* A kernel's release or a file's name may have been made from the host's. */
static json_object *new_anonymous_text(const struct machine *machine, const char *text)
{
	const char *host = machine->system.nodename, *at;
	size_t len = strcspn(host, ".");
	char *copy = xzalloc(4 * strlen(text) + 1), *to = copy;
	json_object *value;

	for (at = text; *at;) {
		if (len && !strncmp(at, host, len) && !isalnum((unsigned char)at[len]) &&
		    (at == text || !isalnum((unsigned char)at[-1]))) {
			to = stpcpy(to, "HOST");
			at += strncmp(at, host, strlen(host)) ? len : strlen(host);
		} else {
			*to++ = *at++;
		}
	}
	value = new_text(copy);
	free(copy);
	return value;
}

/* These three leave out what is not known. */
static void put_text(json_object *parent, const char *key, const char *text)
{
	if (text && *text)
		json_put(parent, key, new_text(text));
}

static void put_nonzero(json_object *parent, const char *key, uint64_t number)
{
	if (number)
		json_put_number(parent, key, number);
}

static void put_digits(json_object *parent, const char *key, const char *digits)
{
	uint64_t number;

	if (digits && parse_number(digits, 10, &number))
		json_put_number(parent, key, number);
}

static void put_machine(json_object *root, const struct machine *machine)
{
	json_object *part = json_put_object(root, "kernel");

	json_put(part, "release", new_anonymous_text(machine, machine->system.release));
	put_text(part, "machine", machine->system.machine);
	put_nonzero(part, "page_size", machine->page_size);
	put_nonzero(part, "cpus", machine->cpus);
	part = json_put_object(root, "card");
	put_text(part, "product", machine->product);
	put_text(part, "firmware", machine->firmware);
	part = json_put_object(root, "driver");
	put_text(part, "version", machine->driver);
	put_text(part, "skip", machine->skip);
}

static void put_block(json_object *block, const struct block_entry *entry,
		      const struct patient *patient)
{
	static const char *const numbers[] = { "size", "counters", "type" };
	const struct block_field *field;
	json_object *refused = NULL;
	size_t i;

	json_put(block, "name", new_text(entry->name));
	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		put_digits(block, numbers[i], block_fields_find(&entry->fields, numbers[i]));
	put_text(block, "pmu", entry->pmu);
	put_text(block, "status", patient && patient->closed ? "closed" : entry->status);
	put_text(block, "reason", why_left_out(entry));
	vec_for_each(field, &entry->fields) {
		if (strncmp(field->key, REFUSED, strlen(REFUSED)))
			continue;
		refused = refused ?: json_put_array(block, "refused");
		put_text(refused, NULL, field->key + strlen(REFUSED));
	}
	if (!patient)
		return;
	if (!isnan(patient->clock_hz))
		json_put_number(block, "clock_hz", llround(patient->clock_hz));
	put_nonzero(block, "monitor_hz", patient->monitor_hz);
	if (patient->still)
		json_put_flag(block, "still", true);
}

static void put_acpi(json_object *acpi, const struct machine *machine,
		     const struct findings *findings)
{
	char *hid = xstrndup(machine->device, strcspn(machine->device, ":"));
	const struct block_entry *entry;
	const struct block_field *field;
	json_object *part;

	put_text(acpi, "hid", hid);
	free(hid);
	if (!findings->table.dir)
		return;
	part = json_put_object(acpi, "properties");
	vec_for_each(field, &findings->table.properties)
		put_digits(part, field->key, field->value);
	part = json_put_array(acpi, "blocks");
	vec_for_each(entry, &findings->table.entries)
		put_block(json_put_object(part, NULL), entry, findings_patient(findings, entry));
}

static void put_question(json_object *item, const struct findings *findings,
			 const struct question *question)
{
	const char *why = why_unanswered(findings, question);
	const struct block_entry *entry;
	json_object *answers;

	put_text(item, "question", question->text);
	if (why) {
		put_text(item, "not_asked", why);
	} else if (question->see) {
		put_text(item, "see", question->see);
	} else {
		answers = json_put_object(item, "answers");
		vec_for_each(entry, &findings->table.entries)
			put_digits(answers, entry->name,
				   findings_answer(findings, entry, question->id));
	}
}

static void put_verdicts(json_object *root, const struct machine *machine,
			 const struct findings *findings)
{
	json_object *item, *list = json_put_array(root, "problems");
	const struct setup_problem *problem;
	const struct check *check;

	vec_for_each(problem, &findings->problems) {
		item = json_put_object(list, NULL);
		json_put(item, "cause", new_anonymous_text(machine, problem->cause));
		put_text(item, "remedy", problem->remedy);
	}
	list = json_put_array(root, "checks");
	vec_for_each(check, &findings->checks) {
		item = json_put_object(list, NULL);
		put_text(item, "subject", check->subject);
		put_text(item, "verdict", verdict_names[check->verdict]);
		put_text(item, "text", check->text + strspn(check->text, " "));
	}
}

/* Only what the driver has said of its device, which tells why a probe failed. */
static void put_log(json_object *log, const struct machine *machine)
{
	char *speaker = xasprintf(DRIVER_MODULE " %s: ", machine->device);
	struct vec lines = {};
	const char *line;

	kernel_log_said_by(speaker, &lines);
	vec_for_each(line, &lines)
		if (lines.len - line_i <= MAX_LOG_LINES)
			put_text(log, NULL, line);
	vec_free_items(&lines);
	free(speaker);
}

char *report_text(const struct machine *machine, const struct findings *findings)
{
	const int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			  JSON_C_TO_STRING_NOSLASHESCAPE;
	json_object *part, *root = json_new();
	const struct clock_monitor *monitor;
	const struct question *question;
	char *text;

	put_text(root, "format", "bfpmu-report");
	put_nonzero(root, "version", REPORT_VERSION);
	put_text(root, "bfpmu", BFPMU_VERSION);
	json_put_flag(root, "complete", findings->complete);
	json_put_flag(root, "all_blocks", findings->all_blocks);
	put_machine(root, machine);
	put_acpi(json_put_object(root, "acpi"), machine, findings);
	part = json_put_object(root, "clock_monitors");
	vec_for_each(monitor, &findings->monitors)
		json_put_number(part, monitor->name, monitor->hz ? (double)monitor->hz : NAN);
	put_nonzero(root, "dram_write_unit", findings->write_unit);
	put_verdicts(root, machine, findings);
	part = json_put_object(root, "questions");
	for (question = questions; question->id; question++)
		put_question(json_put_object(part, question->id), findings, question);
	put_log(json_put_array(root, "log"), machine);

	text = xasprintf("%s\n", (char *)xcheck(json_object_to_json_string_ext(root, style)));
	json_object_put(root);
	return text;
}
