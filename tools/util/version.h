/* SPDX-License-Identifier: GPL-2.0-only */
/* The release that bfpmu belongs to. */
#ifndef BFPMU_LIB_VERSION_H
#define BFPMU_LIB_VERSION_H

#define BFPMU_VERSION	"1.0.0"

#endif
