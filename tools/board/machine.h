/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel, card and driver that bfpmu runs on. */
#ifndef BFPMU_LIB_MACHINE_H
#define BFPMU_LIB_MACHINE_H

#include <sys/utsname.h>

#include "util/sysfs.h"

#define DRIVER_MODULE	"bluefield_pmu"
#define DEVICES		"/sys/bus/platform/devices"

/* A text that is not known is empty. */
struct machine {
	struct utsname system;	/* its nodename and version name hosts */
	long page_size, cpus;
	char product[SYSFS_TEXT_SIZE], firmware[SYSFS_TEXT_SIZE];
	char device[32];	/* MLNXBFD2:00 */
	char driver[SYSFS_TEXT_SIZE];	/* its version */
	char skip[SYSFS_TEXT_SIZE];	/* its parameter */
};

/* Returns 0 or -ENOMEM. */
__must_check int machine_read(struct machine *machine);

#endif
