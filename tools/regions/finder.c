// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding the rings of a family among the system's shared memory.
 *
 * The kernel tells who made each segment, so a stranger's is never even mapped. A process that has
 * ended can no longer be placed in the family. Its ring is believed if it names us, and is of a
 * user who has a part in the recording anyway.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "regions/internal.h"

/* The kernel's default limit on indexes. */
#define MAX_SEGMENTS	32768
#define SEARCH_NS	(100 * NSEC_PER_MSEC)
/* However many segments others make, these bound what they cost us. */
#define REST_FACTOR	20
#define MAX_STRANGERS	32

/* An IPC namespace. A container has its own. */
struct space {
	int fd;
	ino_t inode;
	int id;			/* of the beacon */
	struct bfpmu_beacon *beacon;
	int count;		/* of its segments at the last search, or -1 to search again */
	int last;		/* the highest index among them */
	unsigned int judged[MAX_SEGMENTS];	/* by index: 1 more than the id that is settled */
};

bool beacon_believes(const struct bfpmu_beacon *beacon, uid_t uid)
{
	uint32_t i;

	for (i = 0; i < BFPMU_LOAD(beacon->nr_users) && i < ARRAY_SIZE(beacon->users); i++)
		if (beacon->users[i] == uid)
			return true;
	return false;
}

static void believe(struct bfpmu_beacon *beacon, uid_t uid)
{
	if (!beacon_believes(beacon, uid) && beacon->nr_users < ARRAY_SIZE(beacon->users))
		beacon->users[beacon->nr_users++] = uid;
}

static void enter(const struct ring_finder *finder, const struct space *space)
{
	if (finder->spaces.len > 1 && setns(space->fd, CLONE_NEWIPC))
		die("cannot change the IPC namespace: %m");
}

static int raise_beacon(struct space *space, const pid_t *pids, struct error *error)
{
	uint64_t uid;
	size_t i;

	space->id = shmget(IPC_PRIVATE, sizeof(*space->beacon), BFPMU_MODE | 0044);
	space->beacon = space->id < 0 ? NULL : bfpmu_attach(space->id, 0);
	if (!space->beacon)
		return error_system(error, errno, "cannot get System V shared memory: %m");
	shmctl(space->id, IPC_RMID, NULL);
	for (i = 0; pids[i]; i++)
		space->beacon->roots[i] = pids[i];
	believe(space->beacon, 0);
	believe(space->beacon, geteuid());
	if (!geteuid() && parse_number(getenv("SUDO_UID") ?: "", 10, &uid))
		believe(space->beacon, uid);
	BFPMU_STORE(space->beacon->until, now_ns() + LEASE_NS);
	return 0;
}

static int add_space(struct ring_finder *finder, pid_t pid, const pid_t *pids, struct error *error)
{
	char *path = xasprintf("/proc/%d/ns/ipc", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC), ret;
	struct stat status = {};
	struct space *space;

	free(path);
	/* A process may hide that, and a kernel may have no namespaces. */
	fstat(fd, &status);
	vec_for_each(space, &finder->spaces)
		if (fd < 0 || space->inode == status.st_ino)
			break;
	if (space) {
		close(fd);
		return 0;
	}
	space = vec_add_new(&finder->spaces, sizeof(*space));
	space->fd = fd;
	space->inode = status.st_ino;
	space->count = -1;
	if (finder->spaces.len > 1 && setns(fd, CLONE_NEWIPC))
		return error_system(error, errno, "cannot enter the container of process %d: %m",
				    pid);
	ret = raise_beacon(space, pids, error);
	enter(finder, finder->spaces.items[0]);
	return ret;
}

int finder_open(struct ring_finder *finder, const pid_t *pids, struct error *error)
{
	int ret = add_space(finder, getpid(), pids, error);
	const pid_t *pid;

	for (pid = pids; !ret && *pid; pid++)
		ret = family_check(*pid, error) ?: add_space(finder, *pid, pids, error);
	return ret;
}

static bool is_beacon(int id)
{
	struct shmid_ds info;

	return !shmctl(id, IPC_STAT, &info) && info.shm_segsz == sizeof(struct bfpmu_beacon);
}

static bool has_other_recorder(const struct space *space)
{
	int id, count, index = bfpmu_last_segment(&count);
	struct shmid_ds info;

	while ((id = bfpmu_next_segment(&index, sizeof(*space->beacon), &info)) >= 0)
		if (id != space->id && beacon_believes(space->beacon, info.shm_perm.cuid))
			return true;
	return false;
}

/* Returns false if the ring is not ready. One of @kin is of a process in the family. */
static bool claim(struct ring_finder *finder, struct space *space, int id,
		  const struct shmid_ds *info, bool kin)
{
	struct bfpmu_ring *shared = bfpmu_attach(id, 0);
	uint64_t *troubles = finder->inbox->troubles, named, us = space->id + 1;
	bool ready, unclaimed;

	if (!shared) {
		troubles[TROUBLE_REFUSED] += kin && errno == EACCES;
		return true;
	}
	ready = BFPMU_LOAD(shared->born);
	named = BFPMU_LOAD(shared->recorder);
	unclaimed = !named || !is_beacon(named - 1);
	if (ready &&
	    (named == us || (kin && unclaimed && BFPMU_SWAP(shared->recorder, named, us)))) {
		shmctl(id, IPC_RMID, NULL);
		vec_add(&finder->rings,
			ring_open(shared, info->shm_cpid, info->shm_perm.cuid, finder->inbox));
		return true;
	}
	troubles[TROUBLE_TAKEN] += ready && kin;
	shmdt(shared);
	return ready;
}

/* Returns false if it must be looked at again. */
static bool judge(struct ring_finder *finder, struct space *space, int id,
		  const struct shmid_ds *info)
{
	uid_t uid = info->shm_perm.cuid;
	bool kin = family_has(space->beacon->roots, info->shm_cpid, uid);
	bool alive = kin || !info->shm_cpid || process_is_alive(info->shm_cpid);

	if (kin)
		believe(space->beacon, uid);
	if (beacon_believes(space->beacon, uid))
		return claim(finder, space, id, info, kin) || !alive;
	/* Only a process that expected a recorder leaves its ring behind. */
	if (!alive && !(info->shm_perm.mode & SHM_DEST) && !has_other_recorder(space)) {
		finder->inbox->troubles[TROUBLE_UNCHECKED]++;
		shmctl(id, IPC_RMID, NULL);
	}
	return true;
}

static void search_space(struct ring_finder *finder, struct space *space)
{
	int id, index = bfpmu_last_segment(&space->count), strangers = 0;
	struct shmid_ds info;

	space->last = index;
	while ((id = bfpmu_next_segment(&index, sizeof(struct bfpmu_ring), &info)) >= 0) {
		unsigned int *judged = &space->judged[(index + 1) % MAX_SEGMENTS];

		if (*judged == id + 1U)
			continue;
		if ((beacon_believes(space->beacon, info.shm_perm.cuid) ||
		     strangers++ < MAX_STRANGERS) && judge(finder, space, id, &info))
			*judged = id + 1U;
		else
			space->count = -1;
	}
}

/* One call tells the number of segments and their highest index, which show nearly all new ones. */
static bool has_news(const struct ring_finder *finder)
{
	const struct space *space = finder->spaces.items[0];
	int count;

	return bfpmu_last_segment(&count) != space->last || count != space->count;
}

void finder_search(struct ring_finder *finder, bool urgent)
{
	uint64_t now = now_ns(), cpu;
	struct space *space;

	vec_for_each(space, &finder->spaces)
		BFPMU_STORE(space->beacon->until, now + LEASE_NS);
	if (!urgent && (now < finder->rested_ns ||
			(now < finder->searched_ns + SEARCH_NS && !has_news(finder))))
		return;
	cpu = cpu_time_ns();
	vec_for_each(space, &finder->spaces) {
		enter(finder, space);
		search_space(finder, space);
	}
	enter(finder, finder->spaces.items[0]);
	finder->searched_ns = now;
	finder->rested_ns = now + REST_FACTOR * (cpu_time_ns() - cpu);
}

/* Remove the rings that wait for a recorder, be it this one or one that was killed. */
static void sweep(const struct space *space)
{
	int id, count, index = bfpmu_last_segment(&count);
	struct shmid_ds info;

	if (has_other_recorder(space))
		return;
	/* One that is not attached yet has yet to look for us. */
	while ((id = bfpmu_next_segment(&index, sizeof(struct bfpmu_ring), &info)) >= 0)
		if (info.shm_nattch || !process_is_alive(info.shm_cpid))
			shmctl(id, IPC_RMID, NULL);
}

void finder_close(struct ring_finder *finder)
{
	struct space *space;

	vec_for_each(space, &finder->spaces) {
		if (space->beacon && (finder->spaces.len == 1 || !setns(space->fd, CLONE_NEWIPC))) {
			BFPMU_STORE(space->beacon->until, 0);
			sweep(space);
			shmdt(space->beacon);
		}
		close(space->fd);
	}
	vec_free_items(&finder->spaces);
	vec_free(&finder->rings);
}
