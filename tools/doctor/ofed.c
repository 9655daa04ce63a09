// SPDX-License-Identifier: GPL-2.0-only
/* Why the RDMA modules cannot work with the RDMA stack that is installed, and what to do. */
#include <limits.h>
#include <unistd.h>

#include "doctor/internal.h"

#define PMUS		DRIVER_MODULE "_rdma"
#define CLIENT		DRIVER_MODULE "_ib"

#define BUILD_AGAIN	"'dpkg-reconfigure bluefield-pmu-dkms' or 'make install', or build the " \
			"RPM anew. Then run 'modprobe -a " CLIENT " " PMUS "'."
#define REBUILD		"Build it again, as root: run " BUILD_AGAIN
#define GET_HEADERS	"Install OFED's headers for this kernel, which mlnx-ofed-kernel-dkms, " \
			"mlnx-ofed-kernel-modules or mlnx-ofa_kernel-devel puts under " \
			"/usr/src/ofa_kernel. Then, as root, run " BUILD_AGAIN
#define READ_THE_LOG	"make.log under /var/lib/dkms/bluefield-pmu has the compiler's errors. " \
			"Once they are fixed, run " BUILD_AGAIN
#define LOAD_CLIENT	"Run 'modprobe " CLIENT "' as root."

static bool is_loaded(const char *module)
{
	char text[SYSFS_TEXT_SIZE];

	return sysfs_read(text, "/sys/module/%s/initstate", module);
}

/* Where the top Makefile looks for them. */
static bool has_ofed_headers(const char *release)
{
	static const char *const dirs[] = { "/aarch64", "" };
	char path[PATH_MAX];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(dirs); i++) {
		snprintf(path, sizeof(path), "/usr/src/ofa_kernel%s/%s/Module.symvers", dirs[i],
			 release);
		if (!access(path, F_OK))
			return true;
	}
	return false;
}

static struct setup_problem *add_mismatch(const struct machine *machine, struct vec *problems)
{
	/* Every module of OFED's needs this one. */
	bool ofed = is_loaded("mlx_compat");
	bool headers = has_ofed_headers(machine->system.release);

	return setup_problem_add(problems, ofed && !headers ? GET_HEADERS : REBUILD,
				 "%s was built against other RDMA headers than those of %s, so no RDMA port is counted.",
				 CLIENT,
				 ofed ? "the OFED that is running" : "the installed ib_core");
}

void ofed_problems(const struct machine *machine, struct vec *problems)
{
	char *line;

	/* Whatever the log says has been fixed. */
	if (is_loaded(CLIENT))
		return;
	line = kernel_log_last("*" CLIENT ": disagrees about version of symbol *") ?:
	       kernel_log_last("*" CLIENT ": Unknown symbol *");
	if (line) {
		add_mismatch(machine, problems)->log_line = line;
		return;
	}
	line = kernel_log_last("*" PMUS ": could not be built *");
	if (line)
		setup_problem_add(problems, READ_THE_LOG,
				  "The RDMA modules could not be built for kernel %s, so no RDMA port is counted.",
				  machine->system.release)->log_line = line;
	else if (is_loaded(PMUS) && is_loaded("ib_core"))
		setup_problem_add(problems, LOAD_CLIENT,
				  "%s is loaded but %s is not, so no RDMA port is counted.", PMUS,
				  CLIENT);
}
