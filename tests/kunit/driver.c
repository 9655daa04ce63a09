// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compiles the driver's sources against the fake's clock and the rig's log. So
 * an hour passes in an instant, and the driver needs neither hooks nor exports.
 */
#include <linux/delay.h>
#include <linux/ktime.h>

#include "../../compat/compat.h"
#include "rig.h"

#undef udelay
#undef dev_err
#undef dev_warn
#undef dev_err_probe
#define udelay(us)			(fake_now += (us) * NSEC_PER_USEC)
#define usleep_range(...)		cond_resched()
#define ktime_get_mono_fast_ns()	fake_now
#define dev_err(dev, ...)		rig_log(dev, 0, __VA_ARGS__)
#define dev_warn(dev, ...)		rig_log(dev, 0, __VA_ARGS__)
#define dev_err_probe			rig_log

#include "../../bluefield_pmu_hw.c"
#include "../../chip/acpi.c"
#include "../../chip/events.c"
#include "../../chip/names.c"
#include "../../hw/chain.c"
#include "../../hw/io.c"
#include "../../hw/survey.c"
#include "../../pool/interference.c"
#include "../../pool/layout.c"
#include "../../pool/lock.c"
#include "../../pool/open.c"
#include "../../pool/poll.c"
#include "../../pool/pool.c"
#include "../../pool/program.c"
#include "../../pool/totals.c"
