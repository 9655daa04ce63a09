// SPDX-License-Identifier: GPL-2.0-only
/* Why there is nothing to count, or no right to count it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/doctor.h"
#include "lib/session.h"
#include "output/terminal.h"

#define DEVICES		"/sys/bus/platform/devices"
#define MODULE		"bluefield_pmu"
#define LOG_LINES	20

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

/* The longer remedies. */
#define SIGN_IT		"Sign the module, enrol the key with 'mokutil --import', and confirm it " \
			"on the console at the next boot. 'modinfo -F signer " MODULE "' shows " \
			"who signed it."
#define SWITCH_OVER	"Stop whatever reads its bfperf files, then run as root: " \
			"modprobe -r mlxbf_pmc " MODULE "; modprobe " MODULE
#define RELOAD		"Run 'modprobe -r " MODULE "; modprobe " MODULE "' as root. If that " \
			"does not help, report this with the output of 'dmesg' and 'acpidump'."
#define UNCONFINE	"In a container, grant CAP_PERFMON and allow perf_event_open. " \
			"Otherwise look at the SELinux or AppArmor policy."
#define GAIN_RIGHTS	"Run bfpmu as root or with CAP_PERFMON, or open system-wide counting " \
			"to everyone with 'sysctl kernel.perf_event_paranoid=0'."

static int problem(const char *cause, const char *remedy)
{
	puts("Problem:");
	text_put_wrapped(stdout, cause, 2);
	puts("Remedy:");
	text_put_wrapped(stdout, remedy, 2);
	putchar('\n');
	return 1;
}

/* Empty for a user who may not read the log. */
static struct vec log_lines(const char *pattern)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	struct vec lines = {};
	char *text, *rest;

	if (size <= 0)
		return lines;
	text = zalloc(size + 1);
	klogctl(SYSLOG_ACTION_READ_ALL, text, size);
	for (rest = text; rest;) {
		const char *line = strsep(&rest, "\n"), *level_end = strchr(line, '>');

		if (level_end && matches(pattern, line))
			vec_add(&lines, text_printable(level_end + 1));
	}
	free(text);
	return lines;
}

void diagnose_print_log(void)
{
	struct vec lines = log_lines("*" MODULE "*");
	size_t i;

	if (!lines.len)
		return;
	puts("Kernel log:");
	for (i = lines.len > LOG_LINES ? lines.len - LOG_LINES : 0; i < lines.len; i++)
		printf("  %s\n", (char *)lines.items[i]);
	putchar('\n');
}

static bool is_installed(const char *release)
{
	char *path = format("/lib/modules/%s/modules.dep", release), *line = NULL;
	FILE *file = fopen(path, "re");
	bool found = false;
	size_t size;

	while (file && !found && getline(&line, &size, file) > 0)
		found = matches("*/" MODULE ".ko*:*", line);
	if (file)
		fclose(file);
	free(line);
	free(path);
	return found;
}

static bool signatures_are_enforced(void)
{
	const char *enforce = read_text("/sys/module/module/parameters", "sig_enforce");
	const char *lockdown = read_text("/sys/kernel/security", "lockdown");

	return (enforce && *enforce == 'Y') || (lockdown && !strstr(lockdown, "[none]"));
}

/* The kernel's messages do not say which module it was. */
static const char *logged_refusal(void)
{
	static const char *const patterns[] = {
		"*Loading of *module* is rejected*",
		"*module loading is restricted*",
		"*PKCS#7 signature not signed with a trusted key*",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(patterns); i++) {
		struct vec lines = log_lines(patterns[i]);

		if (lines.len)
			return lines.items[lines.len - 1];
	}
	return NULL;
}

static int diagnose_absent_module(void)
{
	bool enforced = signatures_are_enforced();
	const char *refusal = enforced ? logged_refusal() : NULL;
	struct utsname system;

	uname(&system);
	if (refusal)
		return problem(format("%s is not loaded, and the kernel has refused a module %s %s",
				      MODULE, "for its signature, as it does under Secure Boot:",
				      refusal), SIGN_IT);
	if (is_installed(system.release))
		problem("The module " MODULE " is installed but not loaded.",
			"Run 'modprobe " MODULE "' as root.");
	else
		problem(format("The module " MODULE " is not installed for kernel %s.",
			       system.release),
			"Install the bluefield-pmu package, or run 'make install' in its source.");
	if (!enforced)
		return 1;
	return 1 + problem("Only signed modules will load: Secure Boot or lockdown is on.",
			   SIGN_IT);
}

static char *bound_driver(const char *device)
{
	char *link = format(DEVICES "/%s/driver", device), *target = realpath(link, NULL);

	free(link);
	return target ? strrchr(target, '/') + 1 : NULL;
}

static int diagnose_no_counters(void)
{
	struct vec devices = list_dir(DEVICES, "MLNXBFD[012]:*");
	const char *device = vec_at(&devices, 0), *driver;
	int problems = 0;

	if (!device)
		return problem("The firmware lists no counter device (ACPI MLNXBFD0, 1 or 2).",
			       "Run bfpmu on a BlueField's own Arm cores, not on its host.");
	driver = bound_driver(device);
	if (access("/sys/module/" MODULE, F_OK))
		problems += diagnose_absent_module();
	if (driver && strcmp(driver, MODULE))
		problems += problem(format("The driver %s holds the device %s.", driver, device),
				    SWITCH_OVER);
	return problems ?:
	       problem(format(MODULE " is loaded but has no counter block of %s.", device), RELOAD);
}

static int diagnose_open(const struct pmu *pmu)
{
	const char *level = read_text("/proc/sys/kernel", "perf_event_paranoid");
	int error = session_probe(pmu);

	if (!error)
		return 0;
	if (error != EACCES && error != EPERM)
		return problem(format("%s cannot be opened: %s.", pmu->name, strerror(error)),
			       "Report this with the output of 'dmesg'.");
	if (!geteuid())
		return problem("Permission to count is lacking even for root.", UNCONFINE);
	return problem(format("Permission to count is lacking (perf_event_paranoid is %s).",
			      level ?: "unknown"), GAIN_RIGHTS);
}

int diagnose(void)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus())
		if (pmu->chip)
			return diagnose_open(pmu);
	return diagnose_no_counters();
}
