// SPDX-License-Identifier: GPL-2.0-only
/* Why there is nothing to count, or no right to count it, and what to do about that. */
#include <limits.h>
#include <unistd.h>

#include "doctor/internal.h"

#define LOAD_IT		"Run 'modprobe " DRIVER_MODULE "' as root."
#define INSTALL_IT	"Install the bluefield-pmu package, or run 'make install' in its source."
#define SIGN_IT		"Sign the module, enrol the key with 'mokutil --import', and confirm it " \
			"on the console at the next boot. 'modinfo -F signer " DRIVER_MODULE \
			"' shows who signed it."
#define USE_THE_CARD	"Run bfpmu on a BlueField's own Arm cores, not on its host."
#define SWITCH_OVER	"Stop whatever reads its bfperf files, then run as root: " \
			"modprobe -r mlxbf_pmc " DRIVER_MODULE "; modprobe " DRIVER_MODULE
#define REBOOT		"Reboot. Do not switch before that: " TELEMETRY " reads the counters, " \
			"and would go on with wrong figures."
#define RELOAD		"Run 'modprobe -r " DRIVER_MODULE "; modprobe " DRIVER_MODULE "' as " \
			"root. If that does not help, report this with the output of 'dmesg' " \
			"and 'acpidump'."
#define UNLIST_IT	"Somebody may have done that because the module hung this card. If not, " \
			"remove the setting, update the initramfs and reboot."
#define SKIP_LESS	"Take the blocks that are safe out of skip=, in /etc/modprobe.d or on " \
			"the kernel's command line, and load the module again."
#define UNCONFINE	"In a container, grant CAP_PERFMON and allow perf_event_open. " \
			"Otherwise look at the SELinux or AppArmor policy."
#define OPEN_TO_ALL	"Or let everyone count with 'sysctl kernel.perf_event_paranoid=0'."
#define GAIN_PERFMON	"Run bfpmu as root or with CAP_PERFMON. " OPEN_TO_ALL
#define GAIN_ADMIN	"Run bfpmu as root or with CAP_SYS_ADMIN. " OPEN_TO_ALL
#define RELAX_LEVEL	"Run bfpmu as root or with CAP_SYS_ADMIN, as Debian's kernels want from " \
			"level 3 and Ubuntu's from 4. Or make CAP_PERFMON enough with " \
			"'sysctl kernel.perf_event_paranoid=2'. " OPEN_TO_ALL

struct setup_problem *setup_problem_add(struct vec *problems, const char *remedy,
					const char *fmt, ...)
{
	struct setup_problem *problem = vec_add_new(problems, sizeof(*problem));
	va_list args;

	va_start(args, fmt);
	*problem = (struct setup_problem){ xvasprintf(fmt, args), remedy };
	va_end(args);
	return problem;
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
static void find_refusal(struct vec *problems)
{
	static const char *const patterns[] = {
		"*Loading of *module* is rejected*",
		"*module loading is restricted*",
		"*PKCS#7 signature not signed with a trusted key*",
	};
	char *line = NULL;
	size_t i;

	for (i = 0; !line && i < ARRAY_SIZE(patterns); i++)
		line = kernel_log_last(patterns[i]);
	if (line)
		setup_problem_add(problems, SIGN_IT,
				  "%s is not loaded, and the kernel has refused a module for its signature, as it does under Secure Boot.",
				  DRIVER_MODULE)->log_line = line;
}

static void explain_absent_module(struct vec *problems, const char *release)
{
	bool enforced = signatures_are_enforced();
	struct vec places = {};
	const char *place;

	blacklist_find(&places);
	vec_for_each(place, &places)
		setup_problem_add(problems, UNLIST_IT, "The module %s is kept out by %s.",
				  DRIVER_MODULE, place);
	vec_free_items(&places);
	if (!problems->len && enforced)
		find_refusal(problems);
	if (problems->len)
		return;
	if (is_installed(release))
		setup_problem_add(problems, LOAD_IT, "The module %s is installed but not loaded.",
				  DRIVER_MODULE);
	else
		setup_problem_add(problems, INSTALL_IT,
				  "The module %s is not installed for kernel %s.", DRIVER_MODULE,
				  release);
	if (enforced)
		setup_problem_add(problems, SIGN_IT,
				  "Only signed modules will load: Secure Boot or lockdown is on.");
}

void setup_problems_of_driver(const struct machine *machine, struct vec *problems)
{
	const char *device = machine->device;
	char link[PATH_MAX], driver[PATH_MAX];

	if (!*device) {
		setup_problem_add(problems, USE_THE_CARD,
				  "The firmware lists no counter device (ACPI MLNXBFD0, 1 or 2).");
		return;
	}
	if (access("/sys/module/" DRIVER_MODULE, F_OK))
		explain_absent_module(problems, machine->system.release);
	snprintf(link, sizeof(link), DEVICES "/%s/driver", device);
	if (realpath(link, driver) && strcmp(basename(driver), DRIVER_MODULE))
		setup_problem_add(problems, telemetry_takes_counters() ? REBOOT : SWITCH_OVER,
				  "The driver %s holds the device %s.", basename(driver), device);
	if (problems->len)
		return;
	if (*machine->skip)
		setup_problem_add(problems, SKIP_LESS,
				  "%s is loaded with skip=%s, and has no other block of %s.",
				  DRIVER_MODULE, machine->skip, device);
	else
		setup_problem_add(problems, RELOAD, "%s is loaded but has no counter block of %s.",
				  DRIVER_MODULE, device);
}

void setup_problems_of_user(const struct pmu *pmu, struct vec *problems)
{
	int ret = session_probe(pmu);
	struct rights rights;

	/* Any other failure is the block's own, and the checks name it. */
	if (ret != -EACCES && ret != -EPERM)
		return;
	rights = rights_find();
	if (rights_suffice(&rights))
		setup_problem_add(problems, UNCONFINE,
				  "Permission to count is lacking, though perf_event_paranoid and the capabilities allow it.");
	else if (rights.need == NEED_UNKNOWN)
		setup_problem_add(problems, GAIN_PERFMON,
				  "Permission to count is lacking, and perf_event_paranoid cannot be read.");
	else
		setup_problem_add(problems, rights.need == NEED_PERFMON ? GAIN_PERFMON :
				  rights.need == NEED_ADMIN_OLD ? GAIN_ADMIN : RELAX_LEVEL,
				  "Permission to count is lacking: perf_event_paranoid is %d, at which %s.",
				  rights.paranoid, need_text(rights.need));
}

void setup_problems_free(struct vec *problems)
{
	struct setup_problem *problem;

	vec_for_each(problem, problems) {
		free(problem->cause);
		free(problem->log_line);
	}
	vec_free_items(problems);
}
