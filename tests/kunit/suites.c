// SPDX-License-Identifier: GPL-2.0-only
/* One list, as a module of an older kernel can have no more. */
#include <linux/module.h>

#include "rig.h"

kunit_test_suites(&bf_pairing_suite, &bf_family_suite, &bf_chain_suite, &bf_pool_suite,
		  &bf_wrap_suite, &bf_interference_suite, &bf_torn_suite, &bf_fault_suite,
		  &bf_discovery_suite, &bf_random_suite);

MODULE_DESCRIPTION("KUnit tests for the BlueField performance counters");
MODULE_LICENSE("GPL");
