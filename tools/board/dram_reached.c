// SPDX-License-Identifier: GPL-2.0-only
/* The peak that bfpmu doctor has measured, which is kept on the card. */
#include <sys/stat.h>
#include <unistd.h>

#include "board/board.h"

static void set_unknown(struct dram_peak *peak, const char *why)
{
	snprintf(peak->basis, sizeof(peak->basis),
		 "the DRAM's measured peak is not known, as %s; 'bfpmu doctor' measures it", why);
}

static int64_t number_of(struct json_object *root, const char *key)
{
	return json_object_get_int64(jsonfile_member(root, key, json_type_int));
}

/* A card's image may be copied to others, so the file tells what it was measured on. */
static void take(struct board *board, struct json_object *root)
{
	struct dram_peak *peak = &board->reached;
	double gb = number_of(root, "bytes_per_s") / 1e9;

	if (gb < DRAM_PEAK_MIN_GB || gb > DRAM_PEAK_MAX_GB) {
		set_unknown(peak, REACHED_FILE " is damaged");
	} else if (strcmp(jsonfile_text(root, "chip") ?: "", board->chip ?: "") ||
		   number_of(root, "cores") != (int64_t)board->cores.len) {
		set_unknown(peak, REACHED_FILE " is of another card");
	} else {
		*peak = (struct dram_peak){ number_of(root, "bytes_per_s"), "doctor" };
		snprintf(peak->basis, sizeof(peak->basis),
			 "measured peak %.1f GB/s, from bfpmu doctor", gb);
	}
}

void dram_reached_read(struct board *board)
{
	struct error error = {};
	struct json_object *root;

	if (access(REACHED_FILE, F_OK)) {
		set_unknown(&board->reached, "it has not been measured");
	} else if (jsonfile_read(REACHED_FILE, &root, &error)) {
		set_unknown(&board->reached, REACHED_FILE " cannot be read");
		error_clear(&error);
	} else {
		take(board, root);
		json_object_put(root);
	}
}

int dram_reached_save(const struct board *board, double bytes_per_s, struct error *error)
{
	/* Whoever may count must be able to read it, whatever root's umask is. */
	mode_t mask = umask(022);
	struct json_object *root;
	struct outfile out;
	int ret;

	if (mkdir(STATE_DIR, 0755) && errno != EEXIST)
		ret = error_system(error, errno, "cannot make " STATE_DIR ": %m");
	else
		ret = outfile_open(&out, REACHED_FILE, OUT_PLAIN, error);
	umask(mask);
	if (ret)
		return ret;
	root = json_new();
	json_put_number(root, "bytes_per_s", (uint64_t)bytes_per_s);
	json_put_text(root, "chip", board->chip);
	json_put_number(root, "cores", board->cores.len);
	fprintf(out.file, "%s\n", json_text(root));
	json_object_put(root);
	return outfile_finish(&out, error);
}
