// SPDX-License-Identifier: GPL-2.0-only
/* The most that the DRAM can carry, and how that is known. */
#include "board/board.h"

#define SMBIOS_TABLE		"/sys/firmware/dmi/tables/DMI"
#define SMBIOS_MAX_SIZE		(128 * 1024)
#define SMBIOS_HEADER_SIZE	4
#define SMBIOS_MEMORY_DEVICE	17
#define SMBIOS_END		127

/* The fields of a memory device. */
#define DEVICE_SIZE		0x0c	/* 0 for an empty socket */
#define DEVICE_TYPE		0x12
#define DEVICE_SPEED		0x15	/* the most that it can do, in MT/s; 0 if unknown */
#define DEVICE_CONFIGURED_SPEED	0x20

#define TYPE_ROM		0x08	/* from here to the next are ROM and flash */
#define TYPE_EPROM		0x0c
#define SPEED_EXTENDED		0xffff	/* beyond any DRAM of a BlueField */

/* A channel is 64 bits wide, without its ECC. */
#define CHANNEL_BYTES		8

/* A structure's second byte is its length. Those of older versions end early, and then give 0. */
static unsigned int word_at(const uint8_t *structure, unsigned int offset)
{
	return offset + 2 <= structure[1] ? structure[offset] | structure[offset + 1] << 8 : 0;
}

static unsigned int device_speed(const uint8_t *device)
{
	unsigned int speed = word_at(device, DEVICE_CONFIGURED_SPEED);
	unsigned int type = word_at(device, DEVICE_TYPE) & 0xff;

	if (!word_at(device, DEVICE_SIZE) || (type >= TYPE_ROM && type <= TYPE_EPROM))
		return 0;
	if (!speed)
		speed = word_at(device, DEVICE_SPEED);
	return speed == SPEED_EXTENDED ? 0 : speed;
}

/* That of the slowest memory device, in MT/s, or 0 if none has one. */
static unsigned int table_speed(const uint8_t *at, const uint8_t *end)
{
	unsigned int speed, slowest = 0;

	while (end - at >= SMBIOS_HEADER_SIZE && at[0] != SMBIOS_END &&
	       at[1] >= SMBIOS_HEADER_SIZE && at[1] <= end - at) {
		speed = at[0] == SMBIOS_MEMORY_DEVICE ? device_speed(at) : 0;
		if (speed && (!slowest || speed < slowest))
			slowest = speed;
		/* Its strings follow, and end with two NULs. */
		at = memmem(at + at[1], end - at - at[1], "\0", 2);
		if (!at)
			break;
		at += 2;
	}
	return slowest;
}

static void set_unknown(struct dram_peak *peak, const char *why)
{
	*peak = (struct dram_peak){};
	snprintf(peak->basis, sizeof(peak->basis),
		 "the DRAM's peak is not known, as %s; give it with --dram-peak", why);
}

/*
 * SMBIOS lists memory devices, not channels: a channel may have two modules, and soldered chips
 * may be one device for all channels. So only the speed is taken from it.
 */
void dram_peak_discover(struct dram_peak *peak, unsigned int channels)
{
	FILE *file = fopen(SMBIOS_TABLE, "re");
	unsigned int speed = 0;
	uint8_t *table;

	if (!file) {
		set_unknown(peak, errno == EACCES ? "only root may read SMBIOS" :
						    "this machine shows no SMBIOS");
		return;
	}
	table = xzalloc(SMBIOS_MAX_SIZE);
	speed = table_speed(table, table + fread(table, 1, SMBIOS_MAX_SIZE, file));
	fclose(file);
	free(table);

	if (!speed || !channels) {
		set_unknown(peak, speed ? "no block tells the number of channels" :
					  "SMBIOS gives no speed of the memory");
		return;
	}
	*peak = (struct dram_peak){ 1e6 * speed * CHANNEL_BYTES * channels, "smbios" };
	snprintf(peak->basis, sizeof(peak->basis),
		 "rated peak %g GB/s: %u x %u MT/s, from SMBIOS", peak->bytes_per_s / 1e9, channels,
		 speed);
}

int dram_peak_parse(struct dram_peak *peak, const char *text, struct error *error)
{
	char *unit;
	double gb = strtod(text, &unit);

	unit += strspn(unit, " ");
	if (!(gb >= DRAM_PEAK_MIN_GB && gb <= DRAM_PEAK_MAX_GB) || (*unit && strcmp(unit, "GB/s")))
		return error_input(error, EINVAL,
				   "the DRAM's peak must be a number of GB/s from %g to %g, like 89.6, not '%s'",
				   DRAM_PEAK_MIN_GB, DRAM_PEAK_MAX_GB, text);
	*peak = (struct dram_peak){ gb * 1e9, "option" };
	snprintf(peak->basis, sizeof(peak->basis), "peak %g GB/s, from --dram-peak", gb);
	return 0;
}
