/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Regions for "bfpmu record", in C and C++. This header is all that a program needs.
 *
 *	bfpmu_begin("parse");
 *	...
 *	bfpmu_end("parse");
 *
 * Regions nest, and any thread may mark them. A name is copied, up to BFPMU_NAME_MAX bytes.
 * A marker never waits, fails or changes errno. With BFPMU_DISABLE defined it compiles to nothing.
 *
 * How it works: a process that finds a recorder's socket hands it a ring in shared memory, and
 * from then on sets markers without a system call. It keeps no file open. It looks for a
 * recorder, or checks that its own is alive, at most once a second.
 */
#ifndef BFPMU_H
#define BFPMU_H

#include <stdint.h>

#define BFPMU_NAME_MAX		63

/* What follows, up to bfpmu_begin(), is private to bfpmu. */

/* The variable has the path of a recorder's socket, or "off". The other is an abstract socket. */
#define BFPMU_VARIABLE		"BFPMU_MARKERS"
#define BFPMU_SOCKET		"bfpmu-markers"

/* Programs keep the header that they were built with, so this layout is permanent. */
#define BFPMU_RING_VERSION	1
#define BFPMU_RING_SLOTS	16384
/* A ring this full takes no more begins, which leaves room to end the regions that are open. */
#define BFPMU_RING_CROWDED	(BFPMU_RING_SLOTS - 1024)

#define BFPMU_SLOT_END		1u
#define BFPMU_SLOT_SCRIPT	2u	/* set on behalf of the parent, whose id is in @tid */

struct bfpmu_slot {
	uint64_t number;	/* of the marker, from 1; written last */
	uint64_t ns;		/* CLOCK_MONOTONIC */
	uint32_t tid;
	uint32_t flags;
	char name[BFPMU_NAME_MAX + 1];	/* has no final zero if the name was too long */
};

struct bfpmu_ring {
	uint64_t claimed;	/* slots that writers have taken */
	uint64_t lost;		/* markers that found no room */
	uint64_t consumed;	/* slots that the recorder has read */
	uint32_t closed;	/* either side has let go */
	uint32_t recorder;	/* its process id, or 0 if that cannot be seen */
	struct bfpmu_slot slots[BFPMU_RING_SLOTS];
};

#if defined(__linux__) && !defined(BFPMU_DISABLE)

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
#define BFPMU_CAST(type, value)	static_cast<type>(value)
#define BFPMU_NULL		nullptr
extern "C" {
#else
#define BFPMU_CAST(type, value)	((type)(value))
#define BFPMU_NULL		NULL
#endif

/* The C library hides these unless a program asks for them before its first include. */
#ifndef CLOCK_MONOTONIC
int clock_gettime(int clock, struct timespec *time);
#endif
#if !defined(_DEFAULT_SOURCE) && !defined(_GNU_SOURCE) && !defined(_BSD_SOURCE)
long syscall(long number, ...);
#endif
enum {
	BFPMU_CLOCK_MONOTONIC = 1,
	BFPMU_CLOCK_MONOTONIC_COARSE = 6,
	BFPMU_SO_PEERCRED = 17,
	BFPMU_MFD_CLOEXEC_SEALING = 3,
	BFPMU_F_ADD_SEALS = 1033,
	BFPMU_F_SEAL_SHRINK = 2
};

struct bfpmu_process {
	struct bfpmu_ring *ring;	/* NULL while nothing records */
	time_t next_check;
	int watches_forks;
};

/* A name of which a thread has an open region whose begin was lost. */
struct bfpmu_loss {
	uint64_t hash;
	uint64_t lost;		/* which of its open regions; bit 0 is the innermost */
};

struct bfpmu_thread {
	uint32_t tid;		/* 0 until it is needed */
	uint32_t losses;
	struct bfpmu_loss loss[16];
};

/* Weak, so that all the files of a program that include this header share them. */
extern struct bfpmu_process bfpmu_process_v2;
extern __thread struct bfpmu_thread bfpmu_thread_v2;
__attribute__((weak)) struct bfpmu_process bfpmu_process_v2;
__attribute__((weak)) __thread struct bfpmu_thread bfpmu_thread_v2;

/* The recorder knows a process by its ring, so a child must get its own. */
static inline void bfpmu_forked(void)
{
	if (bfpmu_process_v2.ring)
		munmap(bfpmu_process_v2.ring, sizeof(struct bfpmu_ring));
	bfpmu_process_v2.ring = BFPMU_NULL;
	bfpmu_process_v2.next_check = 0;
	bfpmu_thread_v2.tid = 0;
	bfpmu_thread_v2.losses = 0;
}

/* Returns a socket that is connected to a recorder, or -1. */
static inline int bfpmu_connect(const char *name, size_t abstract, uint32_t *recorder)
{
	size_t len = strlen(name);
	struct { uint32_t pid, uid, gid; } peer;
	socklen_t peer_size = sizeof(peer);
	struct sockaddr_un address;
	int fd;

	if (len >= sizeof(address.sun_path) - 1)
		return -1;
	memset(&address, 0, sizeof(address));
	address.sun_family = AF_UNIX;
	memcpy(address.sun_path + abstract, name, len);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -1;
	/* Anybody can take an abstract name, so talk only to root and to our own user there. */
	if (syscall(SYS_connect, fd, &address, offsetof(struct sockaddr_un, sun_path) + len + 1) ||
	    getsockopt(fd, SOL_SOCKET, BFPMU_SO_PEERCRED, &peer, &peer_size) ||
	    (abstract && peer.uid && peer.uid != geteuid())) {
		syscall(SYS_close, fd);
		return -1;
	}
	*recorder = peer.pid;
	return fd;
}

static inline int bfpmu_send(int fd, int memory)
{
	union {
		char bytes[CMSG_SPACE(sizeof(int))];
		size_t alignment;
	} control;
	char version = BFPMU_RING_VERSION;
	struct iovec data = { &version, 1 };
	struct cmsghdr header;
	struct msghdr message;

	memset(&header, 0, sizeof(header));
	header.cmsg_len = CMSG_LEN(sizeof(memory));
	header.cmsg_level = SOL_SOCKET;
	header.cmsg_type = SCM_RIGHTS;
	memset(&control, 0, sizeof(control));
	memcpy(control.bytes, &header, sizeof(header));
	memcpy(control.bytes + CMSG_LEN(0), &memory, sizeof(memory));
	memset(&message, 0, sizeof(message));
	message.msg_iov = &data;
	message.msg_iovlen = 1;
	message.msg_control = control.bytes;
	message.msg_controllen = sizeof(control.bytes);
	/* Unlike sendmsg(), connect() and close(), syscall() is no point of cancellation. */
	return syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL) == 1 ? 0 : -1;
}

/* Returns a ring that a recorder has been sent, or NULL. */
static inline struct bfpmu_ring *bfpmu_attach(void)
{
	/* A set-user-ID program must not connect to where its caller says. */
	const char *path = getauxval(AT_SECURE) ? BFPMU_NULL : getenv(BFPMU_VARIABLE);
	const size_t size = sizeof(struct bfpmu_ring);
	void *map = MAP_FAILED;
	uint32_t recorder = 0;
	int fd = -1, memory;

	if (path && !strcmp(path, "off"))
		return BFPMU_NULL;
	if (path && *path)
		fd = bfpmu_connect(path, 0, &recorder);
	/* sudo clears the environment, and a program may be older than the recording. */
	if (fd < 0)
		fd = bfpmu_connect(BFPMU_SOCKET, 1, &recorder);
	if (fd < 0)
		return BFPMU_NULL;

	/* Memory that shrinks kills whoever has it mapped, so the recorder wants it sealed. */
	memory = BFPMU_CAST(int, syscall(SYS_memfd_create, "bfpmu", BFPMU_MFD_CLOEXEC_SEALING));
	if (memory >= 0 && !syscall(SYS_ftruncate, memory, size) &&
	    !syscall(SYS_fcntl, memory, BFPMU_F_ADD_SEALS, BFPMU_F_SEAL_SHRINK))
		map = mmap(BFPMU_NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (map != MAP_FAILED && bfpmu_send(fd, memory)) {
		munmap(map, size);
		map = MAP_FAILED;
	}
	if (memory >= 0)
		syscall(SYS_close, memory);
	syscall(SYS_close, fd);
	if (map == MAP_FAILED)
		return BFPMU_NULL;
	BFPMU_CAST(struct bfpmu_ring *, map)->recorder = recorder;
	return BFPMU_CAST(struct bfpmu_ring *, map);
}

static inline int bfpmu_is_abandoned(struct bfpmu_ring *ring)
{
	return __atomic_load_n(&ring->closed, __ATOMIC_RELAXED) ||
	       (ring->recorder && syscall(SYS_kill, ring->recorder, 0) && errno == ESRCH);
}

/* No thread waits for another, so several may get here at once. The first to finish wins. */
static inline void bfpmu_check(time_t now)
{
	struct bfpmu_process *process = &bfpmu_process_v2;
	struct bfpmu_ring *ring, *old = __atomic_load_n(&process->ring, __ATOMIC_ACQUIRE);
	int error = errno;

	if (!old || bfpmu_is_abandoned(old)) {
		if (!__atomic_exchange_n(&process->watches_forks, 1, __ATOMIC_RELAXED))
			pthread_atfork(BFPMU_NULL, BFPMU_NULL, bfpmu_forked);
		ring = bfpmu_attach();
		/* The old ring stays mapped, since another thread may still be writing to it. */
		if (!__atomic_compare_exchange_n(&process->ring, &old, ring, 0, __ATOMIC_ACQ_REL,
						 __ATOMIC_ACQUIRE) && ring) {
			__atomic_store_n(&ring->closed, 1, __ATOMIC_RELEASE);
			munmap(ring, sizeof(*ring));
		}
	}
	__atomic_store_n(&process->next_check, now + 1, __ATOMIC_RELEASE);
	errno = error;
}

/* Returns whether the ring had fewer than @limit markers waiting, and so took this one. */
static inline int bfpmu_put(struct bfpmu_ring *ring, const char *name, uint32_t flags,
			    uint64_t limit)
{
	uint64_t consumed, claimed;
	struct bfpmu_slot *slot;
	struct timespec now;
	size_t i;

	do {
		consumed = __atomic_load_n(&ring->consumed, __ATOMIC_ACQUIRE);
		claimed = __atomic_load_n(&ring->claimed, __ATOMIC_RELAXED);
		if (claimed - consumed >= limit)
			return 0;
	} while (!__atomic_compare_exchange_n(&ring->claimed, &claimed, claimed + 1, 1,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));

	if (!bfpmu_thread_v2.tid)
		bfpmu_thread_v2.tid = BFPMU_CAST(uint32_t, syscall(SYS_gettid));
	slot = &ring->slots[claimed % BFPMU_RING_SLOTS];
	slot->tid = flags & BFPMU_SLOT_SCRIPT ? BFPMU_CAST(uint32_t, getppid()) :
						bfpmu_thread_v2.tid;
	slot->flags = flags;
	for (i = 0; i < sizeof(slot->name); i++) {
		slot->name[i] = name[i];
		if (!name[i])
			break;
	}
	clock_gettime(BFPMU_CLOCK_MONOTONIC, &now);
	slot->ns = BFPMU_CAST(uint64_t, now.tv_sec) * 1000000000 +
		   BFPMU_CAST(uint64_t, now.tv_nsec);
	__atomic_store_n(&slot->number, claimed + 1, __ATOMIC_RELEASE);
	return 1;
}

/* With @add, a new one if need be and there is room. Otherwise NULL. */
static inline struct bfpmu_loss *bfpmu_find_loss(const char *name, int add)
{
	struct bfpmu_thread *thread = &bfpmu_thread_v2;
	uint64_t hash = 0;
	uint32_t i;

	if (!thread->losses && !add)
		return BFPMU_NULL;
	for (i = 0; i <= BFPMU_NAME_MAX && name[i]; i++)
		hash = 257 * hash + BFPMU_CAST(unsigned char, name[i]);
	for (i = 0; i < thread->losses; i++)
		if (thread->loss[i].hash == hash)
			return &thread->loss[i];
	if (!add || i == sizeof(thread->loss) / sizeof(thread->loss[0]))
		return BFPMU_NULL;
	thread->losses++;
	thread->loss[i].hash = hash;
	thread->loss[i].lost = 0;
	return &thread->loss[i];
}

static inline void bfpmu_mark(const char *name, uint32_t flags)
{
	struct bfpmu_thread *thread = &bfpmu_thread_v2;
	struct bfpmu_loss *loss;
	struct bfpmu_ring *ring;
	struct timespec now;
	int taken;

	clock_gettime(BFPMU_CLOCK_MONOTONIC_COARSE, &now);
	if (now.tv_sec >= __atomic_load_n(&bfpmu_process_v2.next_check, __ATOMIC_ACQUIRE))
		bfpmu_check(now.tv_sec);
	ring = __atomic_load_n(&bfpmu_process_v2.ring, __ATOMIC_ACQUIRE);
	if (!ring)
		return;

	/* An end whose begin was lost could pass for that of an outer region, so it goes too. */
	if (!name)
		name = "";
	if (flags & BFPMU_SLOT_END) {
		loss = bfpmu_find_loss(name, 0);
		taken = !(loss && loss->lost & 1) && bfpmu_put(ring, name, flags, BFPMU_RING_SLOTS);
		if (loss)
			loss->lost >>= 1;
	} else {
		taken = bfpmu_put(ring, name, flags, BFPMU_RING_CROWDED);
		loss = bfpmu_find_loss(name, !taken);
		if (loss)
			loss->lost = loss->lost << 1 | !taken;
	}
	if (loss && !loss->lost)
		*loss = thread->loss[--thread->losses];
	if (!taken)
		__atomic_fetch_add(&ring->lost, 1, __ATOMIC_RELAXED);
}

#ifdef __cplusplus
}
#endif

#else

static inline void bfpmu_mark(const char *name, uint32_t flags)
{
	(void)name;
	(void)flags;
}

#endif

static inline void bfpmu_begin(const char *name)
{
	bfpmu_mark(name, 0);
}

static inline void bfpmu_end(const char *name)
{
	bfpmu_mark(name, BFPMU_SLOT_END);
}

#ifdef __cplusplus
/* A region that lasts as long as this object does, and so must @name. */
struct bfpmu_region {
	explicit bfpmu_region(const char *name) : m_name(name) { bfpmu_begin(name); }
	~bfpmu_region() { bfpmu_end(m_name); }
	bfpmu_region(const bfpmu_region &) = delete;
	void operator=(const bfpmu_region &) = delete;
	const char *const m_name;
};
#endif

#endif
