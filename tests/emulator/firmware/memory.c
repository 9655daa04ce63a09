// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's physical address space: an identity map with a hole for the blocks.
 *
 * To follow memory traffic, only the pages touched last stay mapped. They play
 * the cache, and a fault is a page's worth of lines moving to or from DRAM.
 */
#include "firmware.h"

#define GIB_SHIFT	30
#define PAGE_SHIFT	12
#define ENTRIES		512
#define MAX_RAM_GIB	4
#define LINES_PER_PAGE	64
#define CACHE_PAGES	4096
#define EVICT_PAGES	512	/* at a time, as each eviction flushes the TLBs */

#define S2_BLOCK	0x1
#define S2_TABLE	0x3
#define S2_PAGE		0x3
#define S2_READ		BIT(6)
#define S2_WRITE	BIT(7)
#define S2_NORMAL	0x73c	/* write-back, inner shareable, accessed */
#define VTCR_40_BITS	0x80023558

#define FDT_SEARCH_WORDS 0x40000

static u64 level1[2 * ENTRIES] __attribute__((aligned(8192)));
static u64 level2[MAX_RAM_GIB * ENTRIES] __attribute__((aligned(4096)));
static u64 level3[MAX_RAM_GIB * ENTRIES * ENTRIES] __attribute__((aligned(4096)));

static u32 cache[CACHE_PAGES];
static u64 oldest, newest;
static bool following;

u64 memory_lines[2];	/* read, written */

static void flush_tlbs(void)
{
	asm volatile("dsb ish; tlbi vmalls12e1is; dsb ish; isb" : : : "memory");
}

static u64 whole_gib(u64 gib)
{
	return gib << GIB_SHIFT | S2_NORMAL | S2_READ | S2_WRITE | S2_BLOCK;
}

/* Take our own memory out of the device tree, from which UEFI learns the RAM's size. */
static void hide_firmware(void)
{
	u64 size = (u64)firmware_start - RAM_START, full = size + FIRMWARE_SIZE;
	u32 *cell = (u32 *)RAM_START;

	for (int i = 0; i < FDT_SEARCH_WORDS; i++, cell++) {
		if (!cell[0] && cell[1] == __builtin_bswap32(RAM_START) &&
		    cell[2] == __builtin_bswap32(full >> 32) &&
		    cell[3] == __builtin_bswap32(full)) {
			cell[2] = __builtin_bswap32(size >> 32);
			cell[3] = __builtin_bswap32(size);
			return;
		}
	}
	crash();
}

void memory_init(void)
{
	hide_firmware();
	for (u64 gib = 0; gib < 2 * ENTRIES; gib++)
		if (gib < BFSIM_HOLE_START >> GIB_SHIFT || gib >= BFSIM_HOLE_END >> GIB_SHIFT)
			level1[gib] = whole_gib(gib);
	for (u64 i = 0; i < MAX_RAM_GIB * ENTRIES; i++)
		level2[i] = (u64)&level3[i * ENTRIES] | S2_TABLE;
}

void memory_attach(void)
{
	write_sysreg(vtcr_el2, VTCR_40_BITS);
	write_sysreg(vttbr_el2, level1);
	asm volatile("isb; tlbi vmalls12e1; dsb ish" : : : "memory");
}

static void evict(u64 pages)
{
	while (pages--)
		level3[cache[oldest++ % CACHE_PAGES]] = 0;
	flush_tlbs();
}

void memory_follow(bool on)
{
	if (on == following)
		return;
	following = on;
	for (u64 i = 0, gib = RAM_START >> GIB_SHIFT; i < MAX_RAM_GIB; i++, gib++)
		level1[gib] = on ? (u64)&level2[i * ENTRIES] | S2_TABLE : whole_gib(gib);
	evict(newest - oldest);
}

/* A page that is only written is not read first, as with streaming stores. */
void memory_fault(u64 address, bool write)
{
	u64 page = (address - RAM_START) >> PAGE_SHIFT, *entry = &level3[page];
	u64 access = S2_READ | (write ? S2_WRITE : 0);

	/* Another CPU may have got here first. */
	if (!following || (*entry & access) == access)
		return;
	if (!*entry) {
		if (newest - oldest == CACHE_PAGES)
			evict(EVICT_PAGES);
		cache[newest++ % CACHE_PAGES] = page;
	}
	*entry = (address & ~MASK(PAGE_SHIFT)) | S2_NORMAL | access | S2_PAGE;
	if (!time_paused())
		memory_lines[write] += LINES_PER_PAGE;
}
