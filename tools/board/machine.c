// SPDX-License-Identifier: GPL-2.0-only
/* The kernel, card and driver that bfpmu runs on. */
#include <unistd.h>

#include "board/board.h"

#define DMI	"/sys/class/dmi/id"
#define MODULE	"/sys/module/" DRIVER_MODULE

void machine_read(struct machine *machine)
{
	struct vec devices = {};

	memset(machine, 0, sizeof(*machine));
	uname(&machine->system);
	machine->page_size = sysconf(_SC_PAGESIZE);
	machine->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	sysfs_read(machine->product, DMI "/product_name");
	sysfs_read(machine->firmware, DMI "/bios_version");
	if (!sysfs_read(machine->driver, MODULE "/version"))
		sysfs_read(machine->driver, MODULE "/srcversion");
	sysfs_read(machine->skip, MODULE "/parameters/skip");

	sysfs_list(DEVICES, "MLNXBFD[012]:*", &devices);
	if (devices.len)
		snprintf(machine->device, sizeof(machine->device), "%s", (char *)devices.items[0]);
	vec_free_items(&devices);
}
