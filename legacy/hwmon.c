// SPDX-License-Identifier: GPL-2.0-only
/* The hwmon device bfperf, with the files that mlxbf-pmc's users rely on. */
#include <linux/device.h>
#include <linux/hwmon.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "legacy.h"
#include "slots.h"

/* mlxbf-pmc's name for selector 0, where that counts nothing. */
#define DISABLE		"DISABLE"
#define EVENT_LINE	"0x%x: %s\n"

/* enable, count_clock and use_odd_counter. */
#define BLOCK_FILES	3

/* Holds the longest event name. */
#define WORD_SIZE	64

#define SLOT(n)		{ "counter" #n, "event" #n }

static const struct {
	char counter[sizeof("counter31")];
	char event[sizeof("event31")];
} bf_pmc_slot_names[] = {
	SLOT(0), SLOT(1), SLOT(2), SLOT(3), SLOT(4), SLOT(5), SLOT(6), SLOT(7),
	SLOT(8), SLOT(9), SLOT(10), SLOT(11), SLOT(12), SLOT(13), SLOT(14), SLOT(15),
	SLOT(16), SLOT(17), SLOT(18), SLOT(19), SLOT(20), SLOT(21), SLOT(22), SLOT(23),
	SLOT(24), SLOT(25), SLOT(26), SLOT(27), SLOT(28), SLOT(29), SLOT(30), SLOT(31),
};

static_assert(ARRAY_SIZE(bf_pmc_slot_names) == BF_PMC_MAX_COUNTERS);

enum bf_pmc_file_kind {
	FILE_COUNTER,
	FILE_EVENT,
	FILE_ENABLE,
	FILE_COUNT_CLOCK,
	FILE_USE_ODD_COUNTER,
	FILE_REGISTER,
};

struct bf_pmc_file {
	struct device_attribute attr;
	struct bf_pmc_dir *dir;
	enum bf_pmc_file_kind kind;
	unsigned int index;		/* a slot, or a register's offset */
};

/* Called with the slots locked. @store gets a copy of the settings to change and apply. */
struct bf_pmc_file_ops {
	ssize_t (*show)(struct bf_pmc_slots *slots, unsigned int index, char *buf);
	int (*store)(struct bf_pmc_slots *slots, unsigned int index, const char *word,
		     struct bf_pmc_settings *settings);
};

struct bf_pmc_dir {
	BF_PMC_BIN_ATTRS_CONST struct bin_attribute *lists[2];
	struct bf_pmc_block *block;
	struct mutex lock;		/* for @slots, and all that is in them */
	struct bf_pmc_slots *slots;	/* NULL until a file is used, which most never are */
	struct attribute_group group;
	struct bin_attribute event_list;
	unsigned int nr_files;
	struct bf_pmc_file files[];
};

static bool bf_pmc_is_zero(const char *word)
{
	unsigned int value;

	return !kstrtouint(word, 0, &value) && !value;
}

static unsigned int bf_pmc_hex_digits(u64 value)
{
	return DIV_ROUND_UP(fls64(value | 1), 4);
}

/* Prints "0x%llx\n". Scripts poll hundreds of counts, and printf would be a fifth of each read. */
static ssize_t bf_pmc_emit_count(char *buf, u64 value)
{
	unsigned int digits = bf_pmc_hex_digits(value);
	char *at = buf;

	*at++ = '0';
	*at++ = 'x';
	while (digits--)
		*at++ = "0123456789abcdef"[value >> 4 * digits & 0xf];
	*at++ = '\n';
	return at - buf;
}

static ssize_t counter_show(struct bf_pmc_slots *slots, unsigned int slot, char *buf)
{
	u64 value;
	int err;

	err = bf_pmc_slots_read(slots, slot, &value);
	if (err)
		return err;
	return bf_pmc_emit_count(buf, value);
}

static int counter_store(struct bf_pmc_slots *slots, unsigned int slot, const char *word,
			 struct bf_pmc_settings *settings)
{
	const struct bf_pmc_caps *caps = slots->block->caps;

	/* We could clear any slot, but mlxbf-pmc refuses where the hardware cannot. */
	if (!bf_pmc_is_zero(word) || caps->shared_reset)
		return -EINVAL;
	if (caps->separate_start)
		settings->started |= BIT(slot);
	return bf_pmc_slots_apply(slots, settings, BIT(slot));
}

static ssize_t event_show(struct bf_pmc_slots *slots, unsigned int slot, char *buf)
{
	u8 code = slots->settings.event[slot];
	const struct bf_pmc_event_name *event = bf_pmc_event_by_code(slots->block, code);

	/* Some BlueField-3 blocks have no name for the selector's reset value. */
	if (!event && !slots->block->type->zero_is_off)
		return -EINVAL;
	return sysfs_emit(buf, EVENT_LINE, code, event ? event->name : DISABLE);
}

static int bf_pmc_parse_event(const struct bf_pmc_block *block, const char *word)
{
	const struct bf_pmc_event_name *event = NULL;
	unsigned int code;

	if (block->type->zero_is_off && (bf_pmc_is_zero(word) || !strcmp(word, DISABLE)))
		return 0;
	if (!kstrtouint(word, 0, &code))
		return bf_pmc_event_by_code(block, code) ? code : -EINVAL;
	while ((event = bf_pmc_event_next(block, event))) {
		if (!strcmp(word, event->name))
			return event->code;
	}
	return -EINVAL;
}

static int event_store(struct bf_pmc_slots *slots, unsigned int slot, const char *word,
		       struct bf_pmc_settings *settings)
{
	const struct bf_pmc_caps *caps = slots->block->caps;
	int code;

	/* These blocks have no enable file, so this stops a slot even where 0 is a real event. */
	if (caps->separate_start && !strcmp(word, DISABLE)) {
		settings->event[slot] = 0;
		settings->started &= ~BIT(slot);
		return bf_pmc_slots_apply(slots, settings, BIT(slot));
	}

	code = bf_pmc_parse_event(slots->block, word);
	if (code < 0)
		return code;
	settings->event[slot] = code;
	/* As with mlxbf-pmc, selecting restarts a perfmon slot and stops a whole L3 block. */
	if (caps->separate_start)
		settings->started |= BIT(slot);
	else if (caps->shared_reset)
		settings->started = 0;
	/* A spoiled slot has no count to go on from. */
	return bf_pmc_slots_apply(slots, settings,
				  BIT(slot) & (caps->separate_start ? U32_MAX : settings->spoiled));
}

static ssize_t enable_show(struct bf_pmc_slots *slots, unsigned int unused, char *buf)
{
	return sysfs_emit(buf, "%d\n", !!slots->settings.started);
}

/* kstrtobool() goes by the first letter, and so takes the 0x1 of NVIDIA's tool for off. */
static int bf_pmc_parse_switch(const char *word)
{
	static const char * const off_on[] = {
		"n", "y", "no", "yes", "f", "t", "false", "true", "off", "on",
		"d", "e", "disable", "enable", "disabled", "enabled",
	};
	unsigned int i;

	if (!kstrtouint(word, 0, &i))
		return i <= 1 ? i : -EINVAL;
	for (i = 0; i < ARRAY_SIZE(off_on); i++) {
		if (!strcasecmp(word, off_on[i]))
			return i % 2;
	}
	return -EINVAL;
}

static int enable_store(struct bf_pmc_slots *slots, unsigned int unused, const char *word,
			struct bf_pmc_settings *settings)
{
	int on = bf_pmc_parse_switch(word);

	if (on < 0)
		return on;
	settings->started = on ? U32_MAX : 0;
	return bf_pmc_slots_apply(slots, settings, settings->started);
}

static ssize_t count_clock_show(struct bf_pmc_slots *slots, unsigned int unused, char *buf)
{
	return sysfs_emit(buf, "%u\n", slots->settings.count_clock);
}

static int count_clock_store(struct bf_pmc_slots *slots, unsigned int unused, const char *word,
			     struct bf_pmc_settings *settings)
{
	if (kstrtou32(word, 0, &settings->count_clock))
		return -EINVAL;
	return bf_pmc_slots_apply(slots, settings, 0);
}

static ssize_t use_odd_counter_show(struct bf_pmc_slots *slots, unsigned int unused, char *buf)
{
	return sysfs_emit(buf, "%u\n", slots->settings.use_odd_counter);
}

static int use_odd_counter_store(struct bf_pmc_slots *slots, unsigned int unused, const char *word,
				 struct bf_pmc_settings *settings)
{
	if (kstrtou32(word, 0, &settings->use_odd_counter) ||
	    settings->use_odd_counter >> slots->block->nr_counters / 2)
		return -EINVAL;
	return bf_pmc_slots_apply(slots, settings, 0);
}

static ssize_t register_show(struct bf_pmc_slots *slots, unsigned int offset, char *buf)
{
	u64 value;
	int err;

	err = bf_pmc_slots_read_fixed(slots, offset, &value);
	if (err)
		return err;
	return bf_pmc_emit_count(buf, value);
}

static int register_store(struct bf_pmc_slots *slots, unsigned int offset, const char *word,
			  struct bf_pmc_settings *settings)
{
	if (!bf_pmc_is_zero(word) || slots->block->caps->read_only)
		return -EINVAL;
	return bf_pmc_slots_zero_fixed(slots, offset);
}

static const struct bf_pmc_file_ops bf_pmc_kinds[] = {
	[FILE_COUNTER] = { counter_show, counter_store },
	[FILE_EVENT] = { event_show, event_store },
	[FILE_ENABLE] = { enable_show, enable_store },
	[FILE_COUNT_CLOCK] = { count_clock_show, count_clock_store },
	[FILE_USE_ODD_COUNTER] = { use_odd_counter_show, use_odd_counter_store },
	[FILE_REGISTER] = { register_show, register_store },
};

/* Returns NULL if there is no memory. */
static struct bf_pmc_slots *bf_pmc_dir_slots(struct bf_pmc_dir *dir)
{
	lockdep_assert_held(&dir->lock);
	if (!dir->slots)
		dir->slots = bf_pmc_slots_create(dir->block);
	return dir->slots;
}

static ssize_t bf_pmc_file_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_pmc_file *file = container_of(attr, struct bf_pmc_file, attr);
	struct bf_pmc_slots *slots;
	ssize_t ret;

	mutex_lock(&file->dir->lock);
	slots = bf_pmc_dir_slots(file->dir);
	ret = slots ? bf_pmc_kinds[file->kind].show(slots, file->index, buf) : -ENOMEM;
	mutex_unlock(&file->dir->lock);
	return ret;
}

/*
 * A write is one word. A line ending may follow, and then the NULs of a C buffer.
 * sysfs cuts a longer write to a page, so the smallest page is too much on any kernel.
 */
static int bf_pmc_take_word(char word[WORD_SIZE], const char *buf, size_t count)
{
	size_t length = strnlen(buf, count);

	if (count >= SZ_4K || memchr_inv(buf + length, 0, count - length))
		return -EINVAL;
	if (length && buf[length - 1] == '\n')
		length--;
	if (length && buf[length - 1] == '\r')
		length--;
	if (length >= WORD_SIZE || memchr(buf, '\n', length))
		return -EINVAL;
	memcpy(word, buf, length);
	word[length] = '\0';
	return 0;
}

static ssize_t bf_pmc_file_store(struct device *dev, struct device_attribute *attr,
				 const char *buf, size_t count)
{
	struct bf_pmc_file *file = container_of(attr, struct bf_pmc_file, attr);
	struct bf_pmc_settings settings;
	struct bf_pmc_slots *slots;
	char word[WORD_SIZE];
	int err;

	err = bf_pmc_take_word(word, buf, count);
	if (err)
		return err;

	mutex_lock(&file->dir->lock);
	slots = bf_pmc_dir_slots(file->dir);
	if (slots) {
		settings = slots->settings;
		err = bf_pmc_kinds[file->kind].store(slots, file->index, word, &settings);
	} else {
		err = -ENOMEM;
	}
	mutex_unlock(&file->dir->lock);
	return err ? err : count;
}

/* Of an EVENT_LINE. */
static size_t bf_pmc_line_length(u8 code, const char *name)
{
	return strlen("0x") + bf_pmc_hex_digits(code) + strlen(": ") + strlen(name) + 1;
}

/* Printing each block's list just to measure it would cost more than making its files. */
static size_t bf_pmc_list_length(const struct bf_pmc_block *block)
{
	size_t length = block->type->zero_is_off ? bf_pmc_line_length(0, DISABLE) : 0;
	const struct bf_pmc_event_name *event = NULL;

	while ((event = bf_pmc_event_next(block, event)))
		length += bf_pmc_line_length(event->code, event->name);
	return length;
}

static size_t bf_pmc_print_events(const struct bf_pmc_block *block, char *text, size_t size)
{
	const struct bf_pmc_event_name *event = NULL;
	size_t at = 0;

	if (block->type->zero_is_off)
		at = scnprintf(text, size, EVENT_LINE, 0, DISABLE);
	while ((event = bf_pmc_event_next(block, event)))
		at += scnprintf(text + at, size - at, EVENT_LINE, event->code, event->name);
	return at;
}

/* A binary attribute, because some lists are longer than a page. */
static ssize_t event_list_read(struct file *file, struct kobject *kobj,
			       BF_PMC_BIN_READ_CONST struct bin_attribute *attr, char *buf,
			       loff_t offset, size_t count)
{
	char *text = kmalloc(attr->size + 1, GFP_KERNEL);
	size_t length;
	ssize_t ret;

	if (!text)
		return -ENOMEM;
	length = bf_pmc_print_events(attr->private, text, attr->size + 1);
	ret = memory_read_from_buffer(buf, count, &offset, text, length);
	kfree(text);
	return ret;
}

static void bf_pmc_add_event_list(struct bf_pmc_dir *dir)
{
	struct bin_attribute *list = &dir->event_list;

	sysfs_bin_attr_init(list);
	list->attr.name = "event_list";
	list->attr.mode = 0444;
	list->size = bf_pmc_list_length(dir->block);
	list->private = dir->block;
	list->read = event_list_read;
	dir->lists[0] = list;
	dir->group.bin_attrs = dir->lists;
}

static void bf_pmc_add_file(struct bf_pmc_dir *dir, const char *name,
			    enum bf_pmc_file_kind kind, unsigned int index)
{
	struct bf_pmc_file *file = &dir->files[dir->nr_files];

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0644;
	file->attr.show = bf_pmc_file_show;
	file->attr.store = bf_pmc_file_store;
	file->dir = dir;
	file->kind = kind;
	file->index = index;
	dir->group.attrs[dir->nr_files++] = &file->attr.attr;
}

static void bf_pmc_add_files(struct bf_pmc_dir *dir)
{
	const struct bf_pmc_block *block = dir->block;
	const struct bf_pmc_event_name *event = NULL;
	unsigned int i;

	if (block->caps->fixed) {
		while ((event = bf_pmc_event_next(block, event)))
			bf_pmc_add_file(dir, event->name, FILE_REGISTER, event->code);
		return;
	}

	bf_pmc_add_event_list(dir);
	if (!block->caps->separate_start)
		bf_pmc_add_file(dir, "enable", FILE_ENABLE, 0);
	if (block->caps->has_modes) {
		bf_pmc_add_file(dir, "count_clock", FILE_COUNT_CLOCK, 0);
		bf_pmc_add_file(dir, "use_odd_counter", FILE_USE_ODD_COUNTER, 0);
	}
	for (i = 0; i < block->nr_counters; i++) {
		bf_pmc_add_file(dir, bf_pmc_slot_names[i].counter, FILE_COUNTER, i);
		bf_pmc_add_file(dir, bf_pmc_slot_names[i].event, FILE_EVENT, i);
	}
}

static void bf_pmc_dir_release(void *data)
{
	struct bf_pmc_dir *dir = data;

	if (dir->slots)
		bf_pmc_slots_destroy(dir->slots);
}

static const struct attribute_group *bf_pmc_make_dir(struct bf_pmc_block *block)
{
	bool fixed = block->caps->fixed;
	size_t most = fixed ? block->type->nr_events : 2 * block->nr_counters + BLOCK_FILES;
	struct device *dev = block->chip->dev;
	struct bf_pmc_dir *dir;

	dir = devm_kzalloc(dev, struct_size(dir, files, most), GFP_KERNEL);
	if (!dir)
		return NULL;
	dir->block = block;
	mutex_init(&dir->lock);
	dir->group.name = block->name;
	dir->group.attrs = devm_kcalloc(dev, most + 1, sizeof(*dir->group.attrs), GFP_KERNEL);
	if (!dir->group.attrs || devm_add_action(dev, bf_pmc_dir_release, dir))
		return NULL;
	bf_pmc_add_files(dir);
	return &dir->group;
}

int bf_pmc_hwmon_register(struct bf_pmc_chip *chip)
{
	const struct attribute_group **groups;
	struct bf_pmc_block *block;
	size_t n = 0;

	list_for_each_entry(block, &chip->blocks, node)
		n++;
	groups = devm_kcalloc(chip->dev, n + 1, sizeof(*groups), GFP_KERNEL);
	if (!groups)
		return -ENOMEM;

	n = 0;
	list_for_each_entry(block, &chip->blocks, node) {
		groups[n] = bf_pmc_make_dir(block);
		if (!groups[n++])
			return -ENOMEM;
	}
	return PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_groups(chip->dev, "bfperf", chip,
								      groups));
}
