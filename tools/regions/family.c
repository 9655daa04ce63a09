// SPDX-License-Identifier: GPL-2.0-only
/* Which processes a recording is of. */
#include "regions/internal.h"

#define MAX_DEPTH	64

struct process {
	pid_t leader, parent;
	uid_t uids[3];		/* real, effective and saved */
	bool is_zombie;
};

static bool read_process(pid_t pid, struct process *process)
{
	char text[SYSFS_TEXT_SIZE], path[FIELD_SIZE], state;
	const char *field;
	FILE *file;

	/* The list of groups can make the file long, and comes after all that is wanted here. */
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	file = fopen(path, "re");
	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	field = strstr(text, "\nState:");
	if (!field || sscanf(field,
			     " State: %c %*[^\n] Tgid: %d Ngid: %*d Pid: %*d PPid: %d TracerPid: %*d Uid: %u %u %u",
			     &state, &process->leader, &process->parent, &process->uids[0],
			     &process->uids[1], &process->uids[2]) != 6)
		return false;
	/* The first thread is one too if it has ended before the others. */
	process->is_zombie = state == 'Z' && strstr(text, "\nThreads:\t1\n");
	return true;
}

bool process_is_alive(pid_t pid)
{
	struct process process;

	return read_process(pid, &process) && !process.is_zombie;
}

int family_check(pid_t pid, struct error *error)
{
	struct process process;

	if (!read_process(pid, &process) || process.is_zombie)
		return error_input(error, ESRCH, "there is no process %d", pid);
	if (process.leader != pid)
		return error_input(error, EINVAL, "%d is a thread; name its process, %d", pid,
				   process.leader);
	if (geteuid() && geteuid() != process.uids[1])
		return error_input(error, EPERM,
				   "process %d is another user's, so only root can read its markers",
				   pid);
	return 0;
}

bool family_has(const uint32_t *roots, pid_t pid, uid_t uid)
{
	struct process process;
	const uint32_t *root;
	int depth;

	for (depth = 0; depth < MAX_DEPTH && pid && read_process(pid, &process); depth++) {
		/* A stranger could leave a segment behind, and wait for its id to come round. */
		if (!depth && uid && uid != process.uids[0] && uid != process.uids[1] &&
		    uid != process.uids[2])
			return false;
		for (root = roots; *root; root++)
			if (*root == (uint32_t)pid || *root == (uint32_t)process.parent)
				return true;
		pid = process.parent;
	}
	return false;
}
