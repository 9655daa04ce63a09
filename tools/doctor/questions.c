// SPDX-License-Identifier: GPL-2.0-only
/* What NVIDIA's sources leave open about the hardware, and how a card can be asked. */
#include <math.h>

#include "doctor/internal.h"

#define TWO_WORDS	(LAYOUT_L3 | LAYOUT_CRSPACE)
#define SEE_TABLE	"acpi"
#define SEE_CLOCKS	"clock_hz of each block, and clock_monitors"
#define SEE_UNIT	"dram_write_unit"
#define SEE_ACCESS	"status and refused of each block"
#define UNDOCUMENTED	"it takes accesses that no document describes, which may be unsafe"
#define NO_WORKLOAD	"it takes a known workload for each event"

const struct question questions[] = {
	{ "access_ns", "How many nanoseconds does a read take?",
	  LAYOUT_PERFMON | TWO_WORDS | LAYOUT_FIXED },
	{ "chain_absent", "Do the chain bits fail to join two counters?", LAYOUT_CRSPACE },
	{ "chain_odd_low", "Is a chained pair's low word its odd counter?", LAYOUT_CRSPACE },
	{ "chain_bit_2n", "Does bit 2n, not bit n, chain pair n?", LAYOUT_CRSPACE },
	{ "latched", "Does reading a low word freeze the high one?", TWO_WORDS },
	{ "latch_sticks", "Does it stay frozen until the next low word?", TWO_WORDS },
	{ "enable_zeroes", "Does enabling without a reset zero the counts?", TWO_WORDS },
	{ "select_spike", "What false count comes of changing a running selector?", TWO_WORDS },
	{ "reserved_bits", "Are undocumented bits of the settings set?", LAYOUT_CRSPACE },
	{ "value_write_zeroes", "Does any write to a counter clear it?", LAYOUT_CRSPACE },
	{ "l3_high_junk", "Are bits 31:24 of an L3 high word set?", LAYOUT_L3 },
	{ "perfmon_32bit", "Has a perfmon counter 32 bits, not 56?", LAYOUT_PERFMON },
	{ "perfmon_lags", "Does VALUE answer the command before the last?", LAYOUT_PERFMON },
	{ "perfmon_stop_zeroes", "Does stopping a perfmon counter zero it?", LAYOUT_PERFMON },
	{ "perfmon_start_count", "What does a zeroed perfmon counter hold?", LAYOUT_PERFMON },

	{ "table", "What does the firmware list, and does it ask for SMC?",
	  .see = SEE_TABLE },
	{ "permitted", "Which blocks and accesses does the firmware permit?", .see = SEE_ACCESS },
	{ "clocks", "How fast is each block's clock, and which monitor measures it?",
	  .see = SEE_CLOCKS },
	{ "dram_write_unit", "Does TOTAL_EMEM_WR_REQ count 32 or 64 bytes?", .see = SEE_UNIT },

	{ "bases", "Where are the blocks?", .not_asked = "a report holds no address" },
	{ "gated_access", "What does an access to a fused-off or powered-down block do?",
	  .not_asked = "it can hang the chip" },
	{ "tile_gaps", "Are the tiles numbered from 0 without gaps?",
	  .not_asked = "touching a tile beyond tile_num can hang the chip" },
	{ "ecc_read_clears", "Does a read clear the ecc counts?",
	  .not_asked = "if so, asking would hide memory errors" },
	{ "pcie_saturates", "Do PCIe counts stick at 2^56, or wrap?",
	  .not_asked = "they take weeks to get there, and cannot be preset" },
	{ "pcie_np_bytes", "Are the bytes of non-posted PCIe packets counted?",
	  .not_asked = NO_WORKLOAD },
	{ "perfmon_overflow", "What does a perfmon counter do as it overflows?",
	  .not_asked = "the driver's survey does not ask it" },
	{ "perfmon_inner", "Where are perfmon's other four inner registers?",
	  .not_asked = UNDOCUMENTED },
	{ "perfmon_cycles", "Which accumulator mode counts cycles?", .not_asked = UNDOCUMENTED },
	{ "l3_filters", "Which L3 events obey the filters?", .not_asked = NO_WORKLOAD },
	{ "l3_value_write", "Can an L3 count be written?", .not_asked = UNDOCUMENTED },
	{ "crspace_spare_word", "What is the word at 2N + 8?", .not_asked = UNDOCUMENTED },
	{ "crspace_odd_counters", "Where are the registers of an odd number of counters?",
	  .not_asked = UNDOCUMENTED },
	{ "crspace_reset_values", "What do the registers hold after a reset?",
	  .not_asked = "the firmware or an earlier user may have changed them since" },
	{ "crspace_rate", "Can an event count more than once a cycle?", .not_asked = NO_WORKLOAD },
	{ "event_meanings", "What does each event count, code 0 included, and which never do?",
	  .not_asked = NO_WORKLOAD },
	{}
};

/* As in the driver, the firmware's type decides, and L3 is told by its name. */
static unsigned int layout_of(const struct block_entry *entry, const struct patient *patient)
{
	const char *type = block_fields_find(&entry->fields, "type") ?: "0";

	if (!strcmp(patient->pmu->kind, "l3cache"))
		return LAYOUT_L3;
	if (!strcmp(type, "0"))
		return LAYOUT_FIXED;
	return strcmp(type, "1") ? LAYOUT_CRSPACE : LAYOUT_PERFMON;
}

static const char *why_silent(const struct block_entry *entry, const struct patient *patient,
			      const struct question *question)
{
	const char *absent = block_fields_find(&entry->fields, "chain_absent");

	switch (patient->survey_error) {
	case 0:
		break;
	case EACCES:
	case EPERM:
		return "only root may ask";
	case EBUSY:
		return "another program was counting on the block";
	default:
		return strerror(patient->survey_error);
	}
	if (absent && *absent == '1' &&
	    (strstr(question->id, "chain") || strstr(question->id, "latch")))
		return "the block does not chain";
	return "the firmware refused an access that it takes, or the block's clock is too slow";
}

static const char *why_not_surveyed(const struct findings *findings,
				    const struct question *question)
{
	const char *why = "no block that was checked has such registers";
	const struct block_entry *entry;

	vec_for_each(entry, &findings->table.entries)
		if (findings_answer(findings, entry, question->id))
			return NULL;
	vec_for_each(entry, &findings->table.entries) {
		const struct patient *patient = findings_patient(findings, entry);

		if (!patient || !(layout_of(entry, patient) & question->layouts))
			continue;
		if (patient->surveyed)
			return why_silent(entry, patient, question);
		why = "the blocks that have such registers are closed";
	}
	return why;
}

const char *why_unanswered(const struct findings *findings, const struct question *question)
{
	const struct patient *patient;

	if (question->not_asked)
		return question->not_asked;
	if (!findings->table.dir)
		return "the driver is not bound; see problems";
	if (question->see && !strcmp(question->see, SEE_TABLE))
		return NULL;
	if (findings->problems.len)
		return "nothing could be counted; see problems";
	if (!findings->complete)
		return "doctor did not get that far";
	if (question->layouts)
		return why_not_surveyed(findings, question);

	if (!strcmp(question->see, SEE_CLOCKS)) {
		vec_for_each(patient, &findings->patients)
			if (!isnan(patient->clock_hz))
				return NULL;
		return "no block counted its clock; see checks";
	}
	if (strcmp(question->see, SEE_UNIT) || findings->write_unit)
		return NULL;
	if (!board_find(findings->catalogue->board, "l3cache"))
		return "no block has that event";
	return "it was not settled; see checks";
}
