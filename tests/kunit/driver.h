/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tests' own copy of the driver's lower layers. Each global symbol of those
 * needs a line here, or a kernel with both built in fails to link.
 */
#ifndef BLUEFIELD_PMU_KUNIT_DRIVER_H
#define BLUEFIELD_PMU_KUNIT_DRIVER_H

#define bf_pmc_chain_probe		bf_test_chain_probe
#define bf_pmc_clocks			bf_test_clocks
#define bf_pmc_counter_get		bf_test_counter_get
#define bf_pmc_counter_put		bf_test_counter_put
#define bf_pmc_counter_read		bf_test_counter_read
#define bf_pmc_crspace			bf_test_crspace
#define bf_pmc_discover			bf_test_discover
#define bf_pmc_event_by_code		bf_test_event_by_code
#define bf_pmc_event_next		bf_test_event_next
#define bf_pmc_io_check_firmware	bf_test_io_check_firmware
#define bf_pmc_io_modify		bf_test_io_modify
#define bf_pmc_io_reread		bf_test_io_reread
#define bf_pmc_io_write			bf_test_io_write
#define bf_pmc_l3			bf_test_l3
#define bf_pmc_layout_get		bf_test_layout_get
#define bf_pmc_layout_init		bf_test_layout_init
#define bf_pmc_layout_put		bf_test_layout_put
#define bf_pmc_mmio_ops			bf_test_mmio_ops
#define bf_pmc_pcie			bf_test_pcie
#define bf_pmc_perfmon			bf_test_perfmon
#define bf_pmc_poll_arm			bf_test_poll_arm
#define bf_pmc_pool_exchange		bf_test_pool_exchange
#define bf_pmc_pool_peek		bf_test_pool_peek
#define bf_pmc_pool_probe		bf_test_pool_probe
#define bf_pmc_pool_refresh		bf_test_pool_refresh
#define bf_pmc_pool_resume		bf_test_pool_resume
#define bf_pmc_pool_suspend		bf_test_pool_suspend
#define bf_pmc_pool_tend		bf_test_pool_tend
#define bf_pmc_smc_ops			bf_test_smc_ops
#define bf_pmc_types			bf_test_types

#include "../../bluefield_pmu.h"

#endif
