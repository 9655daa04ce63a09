/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets KUnit and our suites run as modules on a stock kernel that was built without it. Such a
 * kernel's struct task_struct and struct module lack KUnit's members.
 */
#include <linux/module.h>
#include <linux/sched.h>

/* From here on these change no structure of the kernel's. */
#define CONFIG_KUNIT_MODULE 1
#define CONFIG_KUNIT_DEFAULT_ENABLED 1

/* A test's thread touches no file system, so this member is free. */
#define kunit_test journal_info

#include <kunit/test.h>

/* That member has no type. */
#undef kunit_err
#define kunit_err(test, fmt, ...) kunit_printk(KERN_ERR, (struct kunit *)(test), fmt, ##__VA_ARGS__)

/* The kernel does not collect a module's suites, so the module runs them itself. */
#undef CONFIG_MODULES
#undef __kunit_test_suites
#define __kunit_test_suites(unused, ...)					\
	static struct kunit_suite *suites[] = { __VA_ARGS__ };			\
	static int __init run_suites(void)					\
	{									\
		return __kunit_test_suites_init(suites, ARRAY_SIZE(suites));	\
	}									\
	module_init(run_suites);						\
	static void __exit end_suites(void)					\
	{									\
		__kunit_test_suites_exit(suites, ARRAY_SIZE(suites));		\
	}									\
	module_exit(end_suites)
