// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recorder's side of the rings of include/bfpmu.h: taking one over, and reading it.
 *
 * The recorder is root and the writer may be anybody, so nothing in a ring is used as an index or
 * a length, and each marker is copied before it is looked at.
 */
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "regions/internal.h"

/* Returns the file that was sent, or a negative errno. */
static int receive_file(int connection)
{
	union {
		char bytes[CMSG_SPACE(sizeof(int))];
		struct cmsghdr header;
	} control = {};
	char version = 0;
	struct iovec data = { &version, 1 };
	/* CMSG_SPACE() would leave room for a second file, which we would then have to close. */
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = CMSG_LEN(sizeof(int)),
	};
	int fd;

	if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return -errno;
	if (control.header.cmsg_type != SCM_RIGHTS ||
	    control.header.cmsg_len != CMSG_LEN(sizeof(fd)))
		return -EPROTO;
	memcpy(&fd, control.bytes + CMSG_LEN(0), sizeof(fd));
	if (version == BFPMU_RING_VERSION)
		return fd;
	close(fd);
	return -EPROTONOSUPPORT;
}

/* Reading a mapped file raises SIGBUS if the file has shrunk, or if huge pages have run out. */
static bool is_safe_to_map(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs system;
	struct stat status;

	return seals >= 0 && (seals & F_SEAL_SHRINK) &&
	       !fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC &&
	       !fstat(fd, &status) && status.st_size == sizeof(struct bfpmu_ring);
}

int marker_ring_receive(struct marker_ring *ring, int connection)
{
	int fd = receive_file(connection);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	void *map = MAP_FAILED;

	if (fd < 0)
		return fd;
	if (!getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && is_safe_to_map(fd))
		map = mmap(NULL, sizeof(*ring->shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (map == MAP_FAILED)
		return -EPROTO;
	*ring = (struct marker_ring){ .shared = map, .pid = peer.pid, .uid = peer.uid };
	return 0;
}

uint64_t marker_ring_unread(const struct marker_ring *ring)
{
	uint64_t left = __atomic_load_n(&ring->shared->claimed, __ATOMIC_RELAXED) - ring->consumed;

	return left > BFPMU_RING_SLOTS ? 0 : left;
}

bool marker_ring_next(struct marker_ring *ring, struct bfpmu_slot *slot, bool last)
{
	struct bfpmu_ring *shared = ring->shared;
	const struct bfpmu_slot *next = &shared->slots[ring->consumed % BFPMU_RING_SLOTS];

	if (!marker_ring_unread(ring))
		return false;
	if (__atomic_load_n(&next->number, __ATOMIC_ACQUIRE) == ring->consumed + 1)
		*slot = *next;
	else if (last)
		*slot = (struct bfpmu_slot){};
	else
		return false;
	__atomic_store_n(&shared->consumed, ++ring->consumed, __ATOMIC_RELEASE);
	return true;
}

uint64_t marker_ring_take_lost(struct marker_ring *ring)
{
	uint64_t lost = __atomic_load_n(&ring->shared->lost, __ATOMIC_RELAXED);
	/* Kept to 32 bits, so that a scribbled ring cannot wrap the recorder's sum. */
	uint32_t more = lost - ring->lost;

	ring->lost = lost;
	return more;
}

bool marker_ring_is_abandoned(const struct marker_ring *ring)
{
	return __atomic_load_n(&ring->shared->closed, __ATOMIC_ACQUIRE) ||
	       (ring->pid && kill(ring->pid, 0) && errno == ESRCH);
}

void marker_ring_close(struct marker_ring *ring)
{
	size_t page = sysconf(_SC_PAGESIZE);

	__atomic_store_n(&ring->shared->closed, 1, __ATOMIC_RELEASE);
	/* A program that lives on never unmaps its ring, so give the slots' memory back for it. */
	madvise((char *)ring->shared + page, sizeof(*ring->shared) - page, MADV_REMOVE);
	munmap(ring->shared, sizeof(*ring->shared));
}
