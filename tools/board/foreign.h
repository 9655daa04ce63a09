/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs of other drivers, and the network interfaces. */
#ifndef BFPMU_LIB_FOREIGN_H
#define BFPMU_LIB_FOREIGN_H

#include "board/pmu.h"

/*
 * A card has hundreds of interfaces, and asking one for its port takes the kernel's lock on all
 * networking. So each list is filled only when it is first needed. All zeroes is an empty one.
 */
struct foreign {
	struct vec pmus, netdevs;
	bool has_pmus, has_netdevs;
};

/* Both do nothing if their list has been filled. @cores has names such as "cpu2". */
__must_check int foreign_read_pmus(struct foreign *foreign, const struct vec *cores);
__must_check int foreign_read_netdevs(struct foreign *foreign);
void foreign_free(struct foreign *foreign);

#endif
