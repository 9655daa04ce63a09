// SPDX-License-Identifier: GPL-2.0-only
/* Why there is nothing to count, or no right to count it, and what to do about that. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/kernel_log.h"
#include "lib/session.h"
#include "lib/setup_problems.h"
#include "lib/syntax.h"
#include "lib/sysfs.h"

#define DEVICES		"/sys/bus/platform/devices"

#define LOAD_IT		"Run 'modprobe " DRIVER_MODULE "' as root."
#define INSTALL_IT	"Install the bluefield-pmu package, or run 'make install' in its source."
#define SIGN_IT		"Sign the module, enrol the key with 'mokutil --import', and confirm it " \
			"on the console at the next boot. 'modinfo -F signer " DRIVER_MODULE \
			"' shows who signed it."
#define USE_THE_CARD	"Run bfpmu on a BlueField's own Arm cores, not on its host."
#define SWITCH_OVER	"Stop whatever reads its bfperf files, then run as root: " \
			"modprobe -r mlxbf_pmc " DRIVER_MODULE "; modprobe " DRIVER_MODULE
#define RELOAD		"Run 'modprobe -r " DRIVER_MODULE "; modprobe " DRIVER_MODULE "' as " \
			"root. If that does not help, report this with the output of 'dmesg' " \
			"and 'acpidump'."
#define REPORT_IT	"Report this with the output of 'dmesg'."
#define UNCONFINE	"In a container, grant CAP_PERFMON and allow perf_event_open. " \
			"Otherwise look at the SELinux or AppArmor policy."
#define GAIN_RIGHTS	"Run bfpmu as root or with CAP_PERFMON, or open system-wide counting " \
			"to everyone with 'sysctl kernel.perf_event_paranoid=0'."

static __printf(3, 4) int add_problem(struct vec *problems, const char *remedy,
				      const char *fmt, ...)
{
	struct setup_problem *problem = vec_add_new(problems, sizeof(*problem));
	va_list args;
	char *cause;
	int len;

	if (!problem)
		return -ENOMEM;
	va_start(args, fmt);
	len = vasprintf(&cause, fmt, args);
	va_end(args);
	if (len < 0)
		return -ENOMEM;
	*problem = (struct setup_problem){ cause, remedy };
	return 0;
}

static bool is_installed(const char *release)
{
	char path[PATH_MAX], *line = NULL;
	bool found = false;
	size_t size;
	FILE *file;

	snprintf(path, sizeof(path), "/lib/modules/%s/modules.dep", release);
	file = fopen(path, "re");
	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = glob_matches("*/" DRIVER_MODULE ".ko*:*", line);
	fclose(file);
	free(line);
	return found;
}

static bool signatures_are_enforced(void)
{
	char text[SYSFS_TEXT_SIZE];

	if (sysfs_read(text, "/sys/module/module/parameters/sig_enforce") && *text == 'Y')
		return true;
	return sysfs_read(text, "/sys/kernel/security/lockdown") && !strstr(text, "[none]");
}

/* The kernel does not log which module it refused, so take any refusal to be of ours. */
static int find_refusal(struct vec *problems)
{
	static const char *const patterns[] = {
		"*Loading of *module* is rejected*",
		"*module loading is restricted*",
		"*PKCS#7 signature not signed with a trusted key*",
	};
	struct vec lines = {};
	int ret = 0;
	size_t i;

	for (i = 0; !ret && !lines.len && i < ARRAY_SIZE(patterns); i++)
		ret = kernel_log_find(patterns[i], &lines);
	if (!ret && lines.len)
		ret = add_problem(problems, SIGN_IT,
				  "%s is not loaded, and the kernel has refused a module for its signature, as it does under Secure Boot: %s",
				  DRIVER_MODULE, (char *)lines.items[lines.len - 1]);
	vec_free_items(&lines);
	return ret;
}

static int explain_absent_module(struct vec *problems)
{
	bool enforced = signatures_are_enforced();
	struct utsname system;
	int ret;

	if (enforced) {
		ret = find_refusal(problems);
		if (ret || problems->len)
			return ret;
	}
	uname(&system);
	if (is_installed(system.release))
		ret = add_problem(problems, LOAD_IT, "The module %s is installed but not loaded.",
				  DRIVER_MODULE);
	else
		ret = add_problem(problems, INSTALL_IT,
				  "The module %s is not installed for kernel %s.", DRIVER_MODULE,
				  system.release);
	if (ret || !enforced)
		return ret;
	return add_problem(problems, SIGN_IT,
			   "Only signed modules will load: Secure Boot or lockdown is on.");
}

static int explain_unused_device(struct vec *problems, const char *device)
{
	char link[PATH_MAX], driver[PATH_MAX];
	int ret;

	if (access("/sys/module/" DRIVER_MODULE, F_OK)) {
		ret = explain_absent_module(problems);
		if (ret)
			return ret;
	}
	snprintf(link, sizeof(link), DEVICES "/%s/driver", device);
	if (realpath(link, driver) && strcmp(basename(driver), DRIVER_MODULE))
		return add_problem(problems, SWITCH_OVER, "The driver %s holds the device %s.",
				   basename(driver), device);
	if (problems->len)
		return 0;
	return add_problem(problems, RELOAD, "%s is loaded but has no counter block of %s.",
			   DRIVER_MODULE, device);
}

static int explain_no_counters(struct vec *problems)
{
	struct vec devices = {};
	int ret;

	ret = sysfs_list(DEVICES, "MLNXBFD[012]:*", &devices);
	if (ret)
		goto out;
	if (devices.len)
		ret = explain_unused_device(problems, devices.items[0]);
	else
		ret = add_problem(problems, USE_THE_CARD,
				  "The firmware lists no counter device (ACPI MLNXBFD0, 1 or 2).");
out:
	vec_free_items(&devices);
	return ret;
}

static int try_to_count(struct vec *problems, const struct pmu *pmu)
{
	char level[SYSFS_TEXT_SIZE];
	int ret = session_probe(pmu);
	bool known;

	if (!ret)
		return 0;
	if (ret != -EACCES && ret != -EPERM)
		return add_problem(problems, REPORT_IT, "%s cannot be opened: %s.", pmu->name,
				   strerror(-ret));
	if (!geteuid())
		return add_problem(problems, UNCONFINE,
				   "Permission to count is lacking even for root.");
	known = sysfs_read(level, "/proc/sys/kernel/perf_event_paranoid");
	return add_problem(problems, GAIN_RIGHTS,
			   "Permission to count is lacking (perf_event_paranoid is %s).",
			   known ? level : "unknown");
}

int setup_problems_find(const struct board *board, struct vec *problems)
{
	const struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		if (pmu->chip)
			return try_to_count(problems, pmu);
	return explain_no_counters(problems);
}

void setup_problems_free(struct vec *problems)
{
	struct setup_problem *problem;

	vec_for_each(problem, problems)
		free(problem->cause);
	vec_free_items(problems);
}
