/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Regions and counts of work for "bfpmu record", in C and C++. This header is all that it takes.
 *
 *	bfpmu_begin("parse");
 *	...
 *	bfpmu_work("packets", n);
 *	bfpmu_end("parse");
 *
 * Regions nest, and any thread or signal handler may mark them. A marker never waits, fails or
 * changes errno. With BFPMU_DISABLE defined it compiles to nothing.
 *
 * How it works: the first marker of a process makes a ring in System V shared memory, which only
 * its user and root can read. That takes no file, so no limit on files applies. A recorder finds
 * the ring by its size and its creator, and turns it on. Later markers touch nothing but the ring.
 */
#ifndef BFPMU_H
#define BFPMU_H

#include <stddef.h>
#include <stdint.h>

/* A longer name is shown cut, with a hash of the whole. */
#define BFPMU_NAME_MAX		255

/* What follows, up to bfpmu_begin(), is private to bfpmu. bfpmu.py has the same layout. */

#define BFPMU_SLOTS		16384
/* A ring this full takes no more begins, which leaves room to end the regions that are open. */
#define BFPMU_CROWDED		(BFPMU_SLOTS - 1024)
#define BFPMU_NAMES		2048
#define BFPMU_TEXT		(128 * 1024)
#define BFPMU_LOSSES		256
/* Shared memory makes no use of the owner's bit for execution, so that marks a segment as ours. */
#define BFPMU_MODE		0700

enum { BFPMU_BEGIN, BFPMU_END, BFPMU_WORK };
/* A slot's state is one of these, plus BFPMU_LAP for each lap of the ring. */
enum { BFPMU_FREE, BFPMU_BUSY, BFPMU_FULL, BFPMU_LAP = 4 };

struct bfpmu_slot {
	uint64_t state;
	uint64_t ns;		/* CLOCK_MONOTONIC, as are all times here */
	uint64_t total;		/* of BFPMU_WORK: the name's, before the work that starts now */
	uint32_t tid;		/* 0 stands for the process's id */
	uint16_t name, kind;
};

/* Each has a cache line, as threads add to different ones at once. */
struct bfpmu_name {
	uint64_t key;		/* a hash. Its lowest byte is 1 for a region, and 2 for work */
	uint64_t text;		/* 1 << 63 | place << 16 | length; 0 until that is written */
	uint64_t total;		/* of work */
	uint64_t stamped;	/* the ring's tick plus its boundary, at the latest BFPMU_WORK */
	uint64_t unused[4];
};

/* A thread's open regions of one name, if the begin of any was lost. */
struct bfpmu_loss {
	uint64_t key;
	uint64_t lost;		/* which of them; bit 0 is the innermost */
};

/* Programs keep the header that they were built with, so another layout needs another size. */
struct bfpmu_ring {
	uint64_t until;		/* 0 if it is off. It goes off if it is full after this time */
	uint64_t tick;		/* rises at each read */
	uint64_t tail;		/* slots that the recorder has passed */
	uint64_t recorder;	/* 1 more than the id of its beacon; 0 for none */
	uint64_t born;		/* written last */
	uint64_t anchor;	/* its address in the program, or 0 */
	uint64_t shell;		/* if it is that of "bfpmu mark", the process that ran that */
	uint64_t unstamped;	/* some work has found no slot */

	uint64_t head;		/* slots that writers have taken */
	uint64_t boundary;	/* the same, at the latest begin or end */
	uint64_t lost;		/* markers that found no slot */
	uint64_t unnamed;	/* those that found no room for their name */
	uint64_t text_used;
	uint64_t unused[3];

	struct bfpmu_slot slots[BFPMU_SLOTS];
	struct bfpmu_name names[BFPMU_NAMES];
	struct bfpmu_loss losses[BFPMU_LOSSES];
	char text[BFPMU_TEXT];
};

/* A recorder's own segment. All may read it, so that a new process knows what to expect. */
struct bfpmu_beacon {
	uint64_t until;
	uint32_t roots[256];	/* it records these processes and their descendants; 0 ends them */
	uint32_t nr_users;
	uint32_t users[61];	/* whose processes it believes, once it can no longer check them */
};

#if defined(__linux__) && defined(__LP64__) && !defined(BFPMU_DISABLE)

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
#define BFPMU_CAST(type, value)	static_cast<type>(value)
#define BFPMU_PUN(type, value)	reinterpret_cast<type>(value)
#define BFPMU_NULL		nullptr
extern "C" {
#else
#define BFPMU_CAST(type, value)	((type)(value))
#define BFPMU_PUN(type, value)	((type)(value))
#define BFPMU_NULL		NULL
#endif

#define BFPMU_PEEK(place)	  __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define BFPMU_LOAD(place)	  __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define BFPMU_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define BFPMU_ADD(place, value)	  __atomic_fetch_add(&(place), value, __ATOMIC_ACQ_REL)
#define BFPMU_SWAP(place, old, value) \
	__atomic_compare_exchange_n(&(place), &(old), value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#define BFPMU_APART		static __attribute__((__noinline__, __unused__))
/* So that the compiler works out the hash of a literal name. */
#define BFPMU_INLINE		static inline __attribute__((__always_inline__))
#define BFPMU_MIX		0x9e3779b97f4a7c15u

/* The C library hides these unless a program asks for them before its first include. */
int bfpmu_clock_gettime(int clock, long *time) __asm__("clock_gettime");
long bfpmu_syscall(long number, ...) __asm__("syscall");
int bfpmu_thread_clock(pthread_t thread, int *clock) __asm__("pthread_getcpuclockid");
enum {
	BFPMU_CLOCK_MONOTONIC = 1,
	BFPMU_SHM_STAT = 13,
	BFPMU_SHM_INFO = 14,
	BFPMU_MAP_ANONYMOUS = 0x20,
	BFPMU_MADV_WIPEONFORK = 18,
	BFPMU_O_CLOEXEC = 02000000,
	BFPMU_FUTEX_CMP_REQUEUE_PRIVATE = 132
};

/* Before glibc 2.34 it is in libpthread, which a program with one thread may lack. */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
int bfpmu_thread_clock(pthread_t thread, int *clock) __attribute__((__weak__));
#define BFPMU_HAS_THREADS	(bfpmu_thread_clock != BFPMU_NULL)
#else
#define BFPMU_HAS_THREADS	1
#endif

/* It outlasts any plug-in. fork() wipes its first page, so that a child makes its own ring. */
struct bfpmu_anchor {
	uint32_t born;
	struct bfpmu_ring *ring;
	char rest_of_page[65536];
	struct bfpmu_ring *parents;	/* the same, for a child to let go of */
};

/* The anchor's address; 0 before the first marker, and 1 if there can be no ring. */
extern uintptr_t bfpmu_anchor_v2;
__attribute__((__weak__, __visibility__("default"))) uintptr_t bfpmu_anchor_v2;

static inline uint64_t bfpmu_now(void)
{
	long now[2];

	bfpmu_clock_gettime(BFPMU_CLOCK_MONOTONIC, now);
	return BFPMU_CAST(uint64_t, now[0] * 1000000000 + now[1]);
}

/* The id of a thread's clock holds that of the thread, and takes no system call. */
static inline uint32_t bfpmu_tid(void)
{
	int clock = -1;

	if (BFPMU_HAS_THREADS)
		bfpmu_thread_clock(pthread_self(), &clock);
	return ~BFPMU_CAST(uint32_t, clock) >> 3;
}

BFPMU_INLINE uint64_t bfpmu_mix(uint64_t word)
{
	__uint128_t product = BFPMU_CAST(__uint128_t, word) * BFPMU_MIX;

	return BFPMU_CAST(uint64_t, product ^ product >> 64);
}

BFPMU_INLINE uint64_t bfpmu_hash(const char *name, size_t len)
{
	uint64_t hash = len * BFPMU_MIX, word = 0;
	size_t at;

	for (at = 0; at + sizeof(word) < len; at += sizeof(word)) {
		memcpy(&word, name + at, sizeof(word));
		hash = bfpmu_mix(hash ^ word);
	}
	if (len >= sizeof(word))
		memcpy(&word, name + len - sizeof(word), sizeof(word));
	else
		memcpy(&word, name, len);
	return bfpmu_mix(bfpmu_mix(hash ^ word)) >> 8 << 8 | 1;
}

/* The entry with that key. With @name it is added if need be. NULL if there is none. */
BFPMU_APART struct bfpmu_name *bfpmu_search(struct bfpmu_ring *ring, uint64_t key, const char *name,
					    size_t len)
{
	uint64_t at = key >> 53, last = at + 48, found;
	struct bfpmu_name *entry;

	for (;; at++) {
		entry = &ring->names[at % BFPMU_NAMES];
		found = BFPMU_PEEK(entry->key);
		if (found == key ||
		    (!found && name && (BFPMU_SWAP(entry->key, found, key) || found == key)))
			break;
		if (!found || at == last)
			return BFPMU_NULL;
	}
	if (BFPMU_LOAD(entry->text))
		return entry;
	/* No thread waits for another, so several may write a copy. */
	len = len > BFPMU_NAME_MAX ? BFPMU_NAME_MAX + 1 : len;
	at = name ? BFPMU_ADD(ring->text_used, len) : BFPMU_TEXT;
	if (at >= BFPMU_TEXT - len)
		return BFPMU_NULL;
	memcpy(ring->text + at, name, len);
	BFPMU_STORE(entry->text, BFPMU_CAST(uint64_t, 1) << 63 | at << 16 | len);
	return entry;
}

/* The same, but quick if it is in its first place. It counts a failure. */
static inline struct bfpmu_name *bfpmu_find(struct bfpmu_ring *ring, uint64_t key,
					    const char *name, size_t len)
{
	struct bfpmu_name *entry = &ring->names[key >> 53];

	if (BFPMU_PEEK(entry->key) == key && BFPMU_LOAD(entry->text))
		return entry;
	entry = bfpmu_search(ring, key, name, len);
	if (!entry && name)
		BFPMU_ADD(ring->unnamed, 1);
	return entry;
}

/*
 * Returns whether it got a slot. Each is claimed by itself, and the recorder reads past one that is
 * busy, so a thread that is preempted here holds up no other.
 */
static inline int bfpmu_try(struct bfpmu_ring *ring, const struct bfpmu_name *entry, uint32_t tid,
			    int kind, uint64_t ns)
{
	uint64_t place = BFPMU_PEEK(ring->head), state;
	struct bfpmu_slot *slot;

	if (place >= BFPMU_PEEK(ring->tail) + (kind == BFPMU_END ? BFPMU_SLOTS : BFPMU_CROWDED))
		return 0;
	place = BFPMU_ADD(ring->head, 1);
	slot = &ring->slots[place % BFPMU_SLOTS];
	state = place / BFPMU_SLOTS * BFPMU_LAP;
	if (!BFPMU_SWAP(slot->state, state, state + BFPMU_BUSY))
		return 0;
	slot->ns = ns;
	slot->tid = tid;
	slot->name = BFPMU_CAST(uint16_t, entry - ring->names);
	slot->kind = BFPMU_CAST(uint16_t, kind);
	if (kind == BFPMU_WORK)
		slot->total = BFPMU_PEEK(entry->total);
	else
		__atomic_store_n(&ring->boundary, place + 1, __ATOMIC_RELAXED);
	BFPMU_STORE(slot->state, state + BFPMU_FULL);
	return 1;
}

/* The same with a few slots, as one may be busy since the last lap. */
BFPMU_APART int bfpmu_push(struct bfpmu_ring *ring, const struct bfpmu_name *entry, uint32_t tid,
			   int kind, uint64_t ns)
{
	uint64_t until = BFPMU_PEEK(ring->until);
	int tries = 3;

	while (tries && !bfpmu_try(ring, entry, tid, kind, ns))
		tries--;
	/* The recorder was killed, or never came. */
	if (!tries && ns > until)
		BFPMU_SWAP(ring->until, until, 0);
	return tries;
}

/* With @add, a new one if need be and there is room. Otherwise NULL. */
static inline struct bfpmu_loss *bfpmu_find_loss(struct bfpmu_ring *ring, uint64_t key, int add)
{
	struct bfpmu_loss *near = &ring->losses[key * BFPMU_MIX >> 58 << 2];
	uint64_t none;
	int i;

	for (i = 0; i < 4; i++)
		if (BFPMU_LOAD(near[i].key) == key)
			return &near[i];
	for (i = 0; add && i < 4; i++) {
		none = 0;
		if (BFPMU_SWAP(near[i].key, none, key))
			return &near[i];
	}
	return BFPMU_NULL;
}

/* An end whose begin was lost would close another region, so it goes too. */
BFPMU_APART void bfpmu_put_with_losses(struct bfpmu_ring *ring, const struct bfpmu_name *entry,
				       uint32_t tid, int kind, uint64_t ns)
{
	uint64_t key = BFPMU_PEEK(entry->key) ^ tid;
	struct bfpmu_loss *loss = bfpmu_find_loss(ring, key, 0);
	uint64_t lost = (loss && kind == BFPMU_END && loss->lost & 1) ||
			!bfpmu_push(ring, entry, tid, kind, ns);

	if (lost) {
		BFPMU_ADD(ring->lost, 1);
		loss = loss ? loss : bfpmu_find_loss(ring, key, kind == BFPMU_BEGIN);
	}
	if (!loss)
		return;
	loss->lost = kind == BFPMU_END ? loss->lost >> 1 : loss->lost << 1 | lost;
	if (!loss->lost)
		BFPMU_STORE(loss->key, 0);
}

/* An end may give NULL for the name. */
BFPMU_APART void bfpmu_put(struct bfpmu_ring *ring, uint64_t key, const char *name, size_t len,
			   int kind)
{
	const struct bfpmu_name *entry = bfpmu_find(ring, key, name, len);
	uint32_t tid = bfpmu_tid();
	uint64_t ns = bfpmu_now();

	if (entry && (BFPMU_PEEK(ring->lost) || !bfpmu_try(ring, entry, tid, kind, ns)))
		bfpmu_put_with_losses(ring, entry, tid, kind, ns);
}

/*
 * Work is added up in place, as no ring could hold a poll loop's calls. Only the first after a
 * read, a begin or an end takes a slot, which tells the recorder when the sum went on.
 */
BFPMU_APART void bfpmu_add(struct bfpmu_ring *ring, uint64_t key, const char *name, size_t len,
			   uint64_t amount)
{
	uint32_t tid = bfpmu_tid();
	/* Threads have entries apart, so that they do not fight over a cache line. */
	uint64_t stripe = BFPMU_CAST(uint64_t, tid % 16) << 60, stamp;
	struct bfpmu_name *entry = bfpmu_find(ring, key + stripe + 1, name, len);

	if (!entry)
		return;
	stamp = BFPMU_PEEK(ring->tick) + BFPMU_PEEK(ring->boundary) + 1;
	if (BFPMU_PEEK(entry->stamped) != stamp) {
		if (bfpmu_push(ring, entry, tid, BFPMU_WORK, bfpmu_now()))
			BFPMU_STORE(entry->stamped, stamp);
		else
			BFPMU_STORE(ring->unstamped, 1);
	}
	BFPMU_ADD(entry->total, amount);
}

/* The id of the next of our segments that has that size, from *@index down; or -1. */
static inline int bfpmu_next_segment(int *index, size_t size, struct shmid_ds *info)
{
	int id;

	while (*index >= 0) {
		id = shmctl((*index)--, BFPMU_SHM_STAT, info);
		if (id >= 0 && info->shm_segsz == size &&
		    (info->shm_perm.mode & BFPMU_MODE) == BFPMU_MODE)
			return id;
	}
	return -1;
}

/* The highest index of any segment. Sets *@count to their number. */
static inline int bfpmu_last_segment(int *count)
{
	struct shmid_ds info;
	int index;

	memset(&info, 0, sizeof(info));
	index = shmctl(0, BFPMU_SHM_INFO, &info);
	memcpy(count, &info, sizeof(*count));
	return index;
}

static inline void *bfpmu_attach(int id, int flags)
{
	void *map = shmat(id, BFPMU_NULL, flags);

	return map == MAP_FAILED ? BFPMU_NULL : map;
}

/* The anchor that another library of this process has made, or 0. */
static inline uintptr_t bfpmu_adopt(int index)
{
	struct bfpmu_ring *ring;
	struct shmid_ds info;
	uintptr_t anchor;
	uint32_t born;
	int id;

	while ((id = bfpmu_next_segment(&index, sizeof(*ring), &info)) >= 0) {
		if (info.shm_cpid != getpid() || info.shm_perm.cuid != geteuid())
			continue;
		ring = BFPMU_CAST(struct bfpmu_ring *, bfpmu_attach(id, SHM_RDONLY));
		if (!ring)
			continue;
		born = BFPMU_CAST(uint32_t, BFPMU_LOAD(ring->born));
		anchor = ring->anchor;
		shmdt(ring);
		/* It may be from before an exec(). The kernel can compare a word at any address. */
		if (born && !bfpmu_syscall(SYS_futex, anchor, BFPMU_FUTEX_CMP_REQUEUE_PRIVATE, 0,
					   0L, anchor, born))
			return anchor;
	}
	return 0;
}

/* 0 if it cannot be told. The C library's read() would be a point of cancellation. */
static inline uint32_t bfpmu_parent(uint32_t pid)
{
	char text[128], *at = text + 32;
	long fd, len = -1;

	memcpy(at, "/stat", sizeof("/stat"));
	for (; pid; pid /= 10)
		*--at = BFPMU_CAST(char, '0' + pid % 10);
	memcpy(at - 6, "/proc/", 6);
	fd = bfpmu_syscall(SYS_openat, -1, at - 6, BFPMU_O_CLOEXEC);
	if (fd >= 0) {
		len = bfpmu_syscall(SYS_read, fd, text, sizeof(text) - 1);
		bfpmu_syscall(SYS_close, fd);
	}
	text[len < 0 ? 0 : len] = '\0';
	at = strrchr(text, ')');
	for (at = at ? at + strlen(") S ") : at; at && *at >= '0' && *at <= '9'; at++)
		pid = 10 * pid + BFPMU_CAST(uint32_t, *at - '0');
	return pid;
}

/* How many generations this process is below one of the beacon's roots, or else @most. */
static inline int bfpmu_descent(const struct bfpmu_beacon *beacon, int most)
{
	uint32_t pid = BFPMU_CAST(uint32_t, getpid());
	int depth, i;

	for (depth = 0; pid && depth < most; depth++) {
		for (i = 0; i < 256 && beacon->roots[i]; i++)
			if (beacon->roots[i] == pid)
				return depth;
		pid = depth ? bfpmu_parent(pid) : BFPMU_CAST(uint32_t, getppid());
	}
	return most;
}

/*
 * A recorder takes some milliseconds to find a ring. So while there is one, a new ring starts on;
 * and it names the nearest that is sure to want it.
 */
static inline void bfpmu_expect(struct bfpmu_ring *ring)
{
	int id, count, index = bfpmu_last_segment(&count), nearest = 64, depth;
	uint64_t now = bfpmu_now();
	struct bfpmu_beacon *beacon;
	struct shmid_ds info;

	while ((id = bfpmu_next_segment(&index, sizeof(*beacon), &info)) >= 0) {
		if (info.shm_perm.cuid && info.shm_perm.cuid != geteuid())
			continue;
		beacon = BFPMU_CAST(struct bfpmu_beacon *, bfpmu_attach(id, SHM_RDONLY));
		if (!beacon)
			continue;
		if (BFPMU_LOAD(beacon->until) > now) {
			ring->until = beacon->until;
			/* Its process ids mean nothing in a namespace that it is outside of. */
			depth = info.shm_cpid ? bfpmu_descent(beacon, nearest) : nearest;
			if (depth < nearest)
				ring->recorder = BFPMU_CAST(uint64_t, id) + 1;
			nearest = depth;
		}
		shmdt(beacon);
	}
}

/* Have the loader bind the functions that later markers call, which takes it a while. */
static inline void bfpmu_bind(void)
{
	uint64_t words[2] = { bfpmu_now(), bfpmu_tid() }, *copy = words;
	const char *name = "";

	__asm__("" : "+r"(name), "+r"(copy));
	memcpy(copy, name, strlen(name));
}

/* Take now every page fault that a later marker would. */
static inline void bfpmu_warm(struct bfpmu_ring *ring)
{
	size_t at;

	for (at = 4096; at < sizeof(*ring); at += 4096)
		BFPMU_PUN(char *, ring)[at] = 0;
	bfpmu_put(ring, 1, "", 0, BFPMU_END);
	bfpmu_add(ring, 1, "", 0, 0);
	memset(ring->slots, 0, 2 * sizeof(ring->slots[0]));
	memset(ring->names, 0, sizeof(ring->names));
	ring->head = 0;
}

/* Several threads may get here at once. The first to finish wins. */
static inline void bfpmu_create(uintptr_t state)
{
	void *page = mmap(BFPMU_NULL, sizeof(struct bfpmu_anchor), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | BFPMU_MAP_ANONYMOUS, -1, 0);
	struct bfpmu_anchor *anchor = BFPMU_CAST(struct bfpmu_anchor *, page);
	struct bfpmu_ring *ring = BFPMU_NULL;
	uint64_t born = bfpmu_now() | 1;
	int id = -1;

	if (page == MAP_FAILED)
		return;
	if (!bfpmu_syscall(SYS_madvise, page, 1L, BFPMU_MADV_WIPEONFORK))
		id = shmget(IPC_PRIVATE, sizeof(*ring), BFPMU_MODE);
	if (id >= 0)
		ring = BFPMU_CAST(struct bfpmu_ring *, bfpmu_attach(id, 0));
	if (ring)
		bfpmu_expect(ring);
	/* Then it goes with its last user. A recorder does this itself, lest we end first. */
	if (!ring || !ring->recorder)
		shmctl(id, IPC_RMID, BFPMU_NULL);
	if (ring) {
		bfpmu_warm(ring);
		ring->anchor = BFPMU_PUN(uintptr_t, page);
		anchor->born = BFPMU_CAST(uint32_t, born);
		anchor->ring = ring;
		anchor->parents = ring;
		if (BFPMU_SWAP(bfpmu_anchor_v2, state, BFPMU_PUN(uintptr_t, page))) {
			BFPMU_STORE(ring->born, born);
			return;
		}
		shmctl(id, IPC_RMID, BFPMU_NULL);
		shmdt(ring);
	}
	munmap(page, sizeof(*anchor));
}

BFPMU_APART struct bfpmu_ring *bfpmu_start(uintptr_t state)
{
	const char *setting = getenv("BFPMU_MARKERS");
	struct bfpmu_ring *ring = BFPMU_NULL;
	uintptr_t next = 0;
	int error = errno, index, count;

	/* A signal handler may have forked within a marker, so the addresses must stay valid. */
	if (state)
		mmap(BFPMU_PUN(struct bfpmu_anchor *, state)->parents, sizeof(*ring),
		     PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | BFPMU_MAP_ANONYMOUS, -1, 0);
	if (!setting || strcmp(setting, "off")) {
		bfpmu_bind();
		index = bfpmu_last_segment(&count);
		next = bfpmu_adopt(index);
		/* The system has 4,096 segments as a rule, and other programs need some. */
		if (!next && count < 2048)
			bfpmu_create(state);
	}
	BFPMU_SWAP(bfpmu_anchor_v2, state, next ? next : 1);
	state = BFPMU_LOAD(bfpmu_anchor_v2);
	if (state > 1)
		ring = BFPMU_PUN(struct bfpmu_anchor *, state)->ring;
	errno = error;
	return ring && BFPMU_LOAD(ring->until) ? ring : BFPMU_NULL;
}

/* The process's ring if it is on, and otherwise NULL. */
BFPMU_INLINE struct bfpmu_ring *bfpmu_ring_if_on(void)
{
	uintptr_t state = BFPMU_LOAD(bfpmu_anchor_v2);
	struct bfpmu_ring *ring = BFPMU_NULL;

	if (state > 1)
		ring = BFPMU_PUN(struct bfpmu_anchor *, state)->ring;
	if (ring)
		return BFPMU_PEEK(ring->until) ? ring : BFPMU_NULL;
	return state == 1 ? BFPMU_NULL : bfpmu_start(state);
}

/* Returns the name's key, or 0 if nothing records. A @len of SIZE_MAX stands for its length. */
BFPMU_INLINE uint64_t bfpmu_mark(const char *name, size_t len, int kind, uint64_t amount)
{
	struct bfpmu_ring *ring = bfpmu_ring_if_on();
	uint64_t key;

	if (!ring)
		return 0;
	name = name ? name : "";
	len = len == SIZE_MAX ? strlen(name) : len;
	key = bfpmu_hash(name, len);
	if (kind == BFPMU_WORK)
		bfpmu_add(ring, key, name, len, amount);
	else
		bfpmu_put(ring, key, name, len, kind);
	return key;
}

static inline void bfpmu_end_key(uint64_t key)
{
	struct bfpmu_ring *ring = key ? bfpmu_ring_if_on() : BFPMU_NULL;

	if (ring)
		bfpmu_put(ring, key, BFPMU_NULL, 0, BFPMU_END);
}

#ifdef __cplusplus
}
#endif

#else

static inline uint64_t bfpmu_mark(const char *name, size_t len, int kind, uint64_t amount)
{
	(void)name, (void)len, (void)kind, (void)amount;
	return 0;
}

static inline void bfpmu_end_key(uint64_t key)
{
	(void)key;
}

#endif

static inline void bfpmu_begin(const char *name)
{
	bfpmu_mark(name, SIZE_MAX, BFPMU_BEGIN, 0);
}

static inline void bfpmu_end(const char *name)
{
	bfpmu_mark(name, SIZE_MAX, BFPMU_END, 0);
}

/* The program has done that many more of @unit, such as "packets". */
static inline void bfpmu_work(const char *unit, uint64_t amount)
{
	bfpmu_mark(unit, SIZE_MAX, BFPMU_WORK, amount);
}

#ifdef __cplusplus
/* A region that lasts as long as this object does. The ring has the copy of its name. */
class bfpmu_region {
	const uint64_t m_key;

public:
	explicit bfpmu_region(const char *name) :
		m_key(bfpmu_mark(name, SIZE_MAX, BFPMU_BEGIN, 0)) {}
	/* For std::string and std::string_view. */
	template <class T, class = decltype(static_cast<const T *>(nullptr)->data())>
	explicit bfpmu_region(const T &name) :
		m_key(bfpmu_mark(name.data(), name.size(), BFPMU_BEGIN, 0)) {}
	~bfpmu_region() { bfpmu_end_key(m_key); }
	bfpmu_region(const bfpmu_region &) = delete;
	void operator=(const bfpmu_region &) = delete;
};
#endif

#endif
