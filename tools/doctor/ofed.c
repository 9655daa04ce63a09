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
			"Once they are mended, run " BUILD_AGAIN
#define LOAD_CLIENT	"Run 'modprobe " CLIENT "' as root."

static bool is_loaded(const char *module)
{
	char text[SYSFS_TEXT_SIZE];

	return sysfs_read(text, "/sys/module/%s/initstate", module);
}

/* Where the top Makefile looks for them. */
static bool has_ofed_headers(const char *release)
{
	static const char *const folders[] = { "/aarch64", "" };
	char path[PATH_MAX];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "/usr/src/ofa_kernel%s/%s/Module.symvers", folders[i],
			 release);
		if (!access(path, F_OK))
			return true;
	}
	return false;
}

static int add_mismatch(const struct machine *machine, struct vec *problems)
{
	/* Every module of OFED's needs this one. */
	bool ofed = is_loaded("mlx_compat");
	bool headers = has_ofed_headers(machine->system.release);

	return setup_problem_add(problems, ofed && !headers ? GET_HEADERS : REBUILD,
				 "%s was built against other RDMA headers than those of %s, so no RDMA port is counted.",
				 CLIENT,
				 ofed ? "the OFED that is running" : "the installed ib_core");
}

static int add_placeholder(const struct machine *machine, struct vec *problems)
{
	return setup_problem_add(problems, READ_THE_LOG,
				 "The RDMA modules could not be built for kernel %s, so no RDMA port is counted.",
				 machine->system.release);
}

static const struct {
	const char *pattern;
	int (*add)(const struct machine *machine, struct vec *problems);
} symptoms[] = {
	{ "*" CLIENT ": disagrees about version of symbol *", add_mismatch },
	{ "*" CLIENT ": Unknown symbol *", add_mismatch },
	{ "*" PMUS ": could not be built *", add_placeholder },
};

int ofed_problems(const struct machine *machine, struct vec *problems)
{
	struct setup_problem *problem;
	struct vec lines = {};
	int ret = 0;
	size_t i;

	/* Whatever the log says has been mended. */
	if (is_loaded(CLIENT))
		return 0;

	for (i = 0; !ret && !lines.len && i < ARRAY_SIZE(symptoms); i++)
		ret = kernel_log_find(symptoms[i].pattern, &lines);
	if (!ret && lines.len) {
		ret = symptoms[i - 1].add(machine, problems);
		if (!ret) {
			problem = problems->items[problems->len - 1];
			problem->log_line = lines.items[--lines.len];
		}
	} else if (!ret && is_loaded(PMUS) && is_loaded("ib_core")) {
		ret = setup_problem_add(problems, LOAD_CLIENT,
					"%s is loaded but %s is not, so no RDMA port is counted.",
					PMUS, CLIENT);
	}
	vec_free_items(&lines);
	return ret;
}
