/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tests' own copy of the driver's lower layers. Each global symbol of those
 * needs a line here, or a kernel with both built in fails to link.
 */
#ifndef BLUEFIELD_PMU_KUNIT_DRIVER_H
#define BLUEFIELD_PMU_KUNIT_DRIVER_H

#define bf_pmc_accumulate		bf_test_accumulate
#define bf_pmc_advance			bf_test_advance
#define bf_pmc_audit			bf_test_audit
#define bf_pmc_audit_chip		bf_test_audit_chip
#define bf_pmc_chain_bit		bf_test_chain_bit
#define bf_pmc_chain_probe		bf_test_chain_probe
#define bf_pmc_check_due		bf_test_check_due
#define bf_pmc_clock_hz			bf_test_clock_hz
#define bf_pmc_clocks			bf_test_clocks
#define bf_pmc_could_gain		bf_test_could_gain
#define bf_pmc_counter_get		bf_test_counter_get
#define bf_pmc_counter_put		bf_test_counter_put
#define bf_pmc_counter_read		bf_test_counter_read
#define bf_pmc_crspace			bf_test_crspace
#define bf_pmc_discover			bf_test_discover
#define bf_pmc_drop_sentinel		bf_test_drop_sentinel
#define bf_pmc_event_by_code		bf_test_event_by_code
#define bf_pmc_event_next		bf_test_event_next
#define bf_pmc_gain			bf_test_gain
#define bf_pmc_invalidate		bf_test_invalidate
#define bf_pmc_io_call_ns		bf_test_io_call_ns
#define bf_pmc_io_check_firmware	bf_test_io_check_firmware
#define bf_pmc_io_modify		bf_test_io_modify
#define bf_pmc_io_read			bf_test_io_read
#define bf_pmc_io_write			bf_test_io_write
#define bf_pmc_is_named			bf_test_is_named
#define bf_pmc_is_ordinary		bf_test_is_ordinary
#define bf_pmc_l3			bf_test_l3
#define bf_pmc_layout_get		bf_test_layout_get
#define bf_pmc_layout_init		bf_test_layout_init
#define bf_pmc_layout_put		bf_test_layout_put
#define bf_pmc_lock			bf_test_lock
#define bf_pmc_lock_held_here		bf_test_lock_held_here
#define bf_pmc_mmio_ops			bf_test_mmio_ops
#define bf_pmc_narrow			bf_test_narrow
#define bf_pmc_need			bf_test_need
#define bf_pmc_note_interference	bf_test_note_interference
#define bf_pmc_parse_name		bf_test_parse_name
#define bf_pmc_pcie			bf_test_pcie
#define bf_pmc_perfmon			bf_test_perfmon
#define bf_pmc_perfmon_get		bf_test_perfmon_get
#define bf_pmc_perfmon_get_once		bf_test_perfmon_get_once
#define bf_pmc_perfmon_set		bf_test_perfmon_set
#define bf_pmc_poll_block		bf_test_poll_block
#define bf_pmc_pool_clock_hz		bf_test_pool_clock_hz
#define bf_pmc_pool_create		bf_test_pool_create
#define bf_pmc_pool_exchange		bf_test_pool_exchange
#define bf_pmc_pool_has_closed		bf_test_pool_has_closed
#define bf_pmc_pool_new_user		bf_test_pool_new_user
#define bf_pmc_pool_open		bf_test_pool_open
#define bf_pmc_pool_open_for_file	bf_test_pool_open_for_file
#define bf_pmc_pool_peek		bf_test_pool_peek
#define bf_pmc_pool_resume		bf_test_pool_resume
#define bf_pmc_pool_set_flexible	bf_test_pool_set_flexible
#define bf_pmc_pool_start		bf_test_pool_start
#define bf_pmc_pool_state		bf_test_pool_state
#define bf_pmc_pool_survey		bf_test_pool_survey
#define bf_pmc_pool_suspend		bf_test_pool_suspend
#define bf_pmc_pool_take_back		bf_test_pool_take_back
#define bf_pmc_pool_update		bf_test_pool_update
#define bf_pmc_post_sentinel		bf_test_post_sentinel
#define bf_pmc_program			bf_test_program
#define bf_pmc_read_raw			bf_test_read_raw
#define bf_pmc_smc_ops			bf_test_smc_ops
#define bf_pmc_stop			bf_test_stop
#define bf_pmc_survey			bf_test_survey
#define bf_pmc_timers_arm		bf_test_timers_arm
#define bf_pmc_timers_arm_check		bf_test_timers_arm_check
#define bf_pmc_types			bf_test_types
#define bf_pmc_unlock			bf_test_unlock
#define bf_pmc_verify			bf_test_verify

#include "../../chip/internal.h"
#include "../../pool/internal.h"

#endif
