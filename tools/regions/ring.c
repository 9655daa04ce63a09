// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading one process's ring.
 *
 * The program can change it at any time, and the recorder may be root. So each value is copied
 * before it is checked, and what must be right is kept beside the ring.
 */
#include <poll.h>
#include <sys/param.h>

#include "regions/internal.h"

#define MAX_HOLES	1024
#define SCRIPTS		(UINT64_C(1) << 32)

/* What is known of an entry of the ring's names. */
struct entry {
	struct marker_name *name;
	bool is_work;		/* it is among the ring's @works */
	uint64_t done;		/* the total up to which work has been passed on */
	uint64_t total;		/* before the present read */
	uint64_t stamp_ns;	/* when the work after @done began */
};

struct ring {
	struct bfpmu_ring *shared;
	struct inbox *inbox;
	pid_t pid;
	uid_t uid;
	int pidfd;		/* -1 if there was none to be had */
	uint64_t tail, tick, lost, unnamed;
	uint64_t last_ns;	/* of its latest marker */
	uint64_t read_ns;	/* when the read before this one began */
	struct vec works;	/* of struct entry */
	/* Slots that were busy when the tail passed them. */
	uint16_t holes[MAX_HOLES];
	size_t nr_holes;
	struct entry entries[BFPMU_NAMES];
};

struct ring *ring_open(struct bfpmu_ring *shared, pid_t pid, uid_t uid, struct inbox *inbox)
{
	struct ring *ring = xzalloc(sizeof(*ring));

	ring->shared = shared;
	ring->inbox = inbox;
	ring->pid = pid;
	ring->uid = uid;
	ring->pidfd = syscall(SYS_pidfd_open, pid, 0);
	/* One that is older than we are has the names and totals of earlier recordings. */
	if (BFPMU_LOAD(shared->born) < inbox->start_ns) {
		BFPMU_STORE(shared->until, 0);
		memset(&shared->head, 0,
		       offsetof(struct bfpmu_ring, text) - offsetof(struct bfpmu_ring, head));
		shared->tail = 0;
		BFPMU_STORE(shared->until, now_ns() + LEASE_NS);
	}
	return ring;
}

static struct arrival *arrive(struct ring *ring, enum marker_kind kind,
			      const struct marker_name *name, uint64_t ns)
{
	uint32_t shell = BFPMU_LOAD(ring->shared->shell);
	struct inbox *inbox = ring->inbox;
	struct arrival *arrival;

	if (inbox->len == inbox->room)
		inbox->arrivals = xgrow(inbox->arrivals, inbox->room++, sizeof(*arrival));
	arrival = &inbox->arrivals[inbox->len++];
	*arrival = (struct arrival){
		{ kind, ns, ns, shell ?: (uint32_t)ring->pid, shell, name ? name->id : 0,
		  name ? name->text : NULL },
		shell && name ? SCRIPTS | ring->uid : (uint64_t)ring->pid, inbox->serial++,
	};
	return arrival;
}

/* NULL if the entry has none, which is then counted. */
static struct marker_name *name_of(struct ring *ring, size_t index)
{
	const struct bfpmu_name *shared = &ring->shared->names[index];
	uint64_t text = BFPMU_LOAD(shared->text), len = text & 0xffff, at = text << 1 >> 17;
	struct entry *entry = &ring->entries[index];
	bool damaged = !text || len > BFPMU_NAME_MAX + 1 || at + len > BFPMU_TEXT;

	if (!entry->name && !damaged)
		entry->name = marker_names_find(&ring->inbox->names, ring->shared->text + at, len,
						BFPMU_LOAD(shared->key) >> 28);
	if (!entry->name)
		ring->inbox->troubles[damaged ? TROUBLE_DAMAGED : TROUBLE_NAMES]++;
	return entry->name;
}

static struct entry *work_entry(struct ring *ring, size_t index)
{
	struct entry *entry = &ring->entries[index];

	if (!entry->is_work)
		vec_add(&ring->works, entry);
	entry->is_work = true;
	return entry;
}

/* Pass on the work up to @total, at the time at which it began. */
static void take_work(struct ring *ring, struct entry *entry, uint64_t total)
{
	struct marker_names *names = &ring->inbox->names;
	uint64_t amount = total - entry->done;
	struct marker_name *name;

	if ((int64_t)amount <= 0)
		return;
	entry->done = total;
	name = name_of(ring, entry - ring->entries);
	if (!name)
		return;
	if (!name->is_unit && names->units == MARKERS_MAX_UNITS) {
		ring->inbox->troubles[TROUBLE_UNITS]++;
		return;
	}
	names->units += !name->is_unit;
	name->is_unit = true;
	/* If it found no slot, all that is known is that it came after the last read. */
	arrive(ring, MARKER_WORK, name, MAX(entry->stamp_ns, ring->read_ns) ?:
					now_ns())->marker.amount = amount;
}

static void take_slot(struct ring *ring, struct bfpmu_slot slot, uint64_t now)
{
	struct marker_name *name;
	struct arrival *arrival;
	struct entry *entry;

	if (slot.name >= BFPMU_NAMES || slot.kind > BFPMU_WORK || slot.ns < ring->inbox->start_ns ||
	    (slot.ns > now && slot.ns > now_ns())) {
		ring->inbox->troubles[TROUBLE_DAMAGED]++;
		return;
	}
	ring->last_ns = MAX(ring->last_ns, slot.ns);
	if (slot.kind == BFPMU_WORK) {
		entry = work_entry(ring, slot.name);
		take_work(ring, entry, slot.total);
		entry->stamp_ns = slot.ns;
		return;
	}
	name = name_of(ring, slot.name);
	if (!name)
		return;
	arrival = arrive(ring, slot.kind == BFPMU_END ? MARKER_END : MARKER_BEGIN, name, slot.ns);
	arrival->marker.tid = arrival->marker.tid ?: slot.tid ?: (uint32_t)ring->pid;
}

/* Take a slot's marker if it has one, and free it for its next lap. Returns false if it is busy. */
static bool visit(struct ring *ring, size_t index, uint64_t now)
{
	uint64_t lap = ring->tail / BFPMU_SLOTS + (index < ring->tail % BFPMU_SLOTS);
	struct bfpmu_slot *slot = &ring->shared->slots[index];
	uint64_t state = BFPMU_LOAD(slot->state);

	/* A writer that has yet to claim it then fails to, and takes another. */
	if (state % BFPMU_LAP == BFPMU_FREE && BFPMU_SWAP(slot->state, state, lap * BFPMU_LAP))
		return true;
	if (state % BFPMU_LAP == BFPMU_BUSY)
		return false;
	take_slot(ring, *slot, now);
	BFPMU_STORE(slot->state, lap * BFPMU_LAP);
	return true;
}

static void add_hole(struct ring *ring, size_t index)
{
	size_t i;

	for (i = 0; i < ring->nr_holes; i++)
		if (ring->holes[i] == index)
			return;
	if (ring->nr_holes < MAX_HOLES)
		ring->holes[ring->nr_holes++] = index;
}

/* Returns whether it has got to the head. */
static bool read_slots(struct ring *ring, uint64_t *allowance, uint64_t now)
{
	uint64_t left = BFPMU_LOAD(ring->shared->head) - ring->tail;
	size_t i, kept = 0;

	for (i = 0; i < ring->nr_holes; i++)
		if (!visit(ring, ring->holes[i], now))
			ring->holes[kept++] = ring->holes[i];
	ring->nr_holes = kept;
	for (left = left > 2 * BFPMU_SLOTS ? 0 : left; left && *allowance; left--) {
		i = ring->tail++ % BFPMU_SLOTS;
		*allowance -= BFPMU_PEEK(ring->shared->slots[i].kind) != BFPMU_WORK;
		if (!visit(ring, i, now))
			add_hole(ring, i);
	}
	BFPMU_STORE(ring->shared->tail, ring->tail);
	return !left;
}

/* Kept to 32 bits, so that a scribbled ring cannot wrap the recorder's sum. */
static uint32_t take_count(uint64_t *seen, const uint64_t *shared)
{
	uint64_t before = *seen;

	*seen = BFPMU_LOAD(*shared);
	return *seen - before;
}

/* Work takes its slot first. So the totals are read before the slots, which then explain them. */
static void read_totals(struct ring *ring)
{
	struct bfpmu_ring *shared = ring->shared;
	struct entry *entry;
	size_t i;

	BFPMU_STORE(shared->tick, ++ring->tick);
	if (BFPMU_LOAD(shared->unstamped)) {
		BFPMU_STORE(shared->unstamped, 0);
		for (i = 0; i < BFPMU_NAMES; i++)
			if ((uint8_t)BFPMU_LOAD(shared->names[i].key) > 1)
				work_entry(ring, i);
	}
	vec_for_each(entry, &ring->works)
		entry->total = BFPMU_LOAD(shared->names[entry - ring->entries].total);
}

/* kill() takes a process for alive until its parent has noticed. */
static bool is_gone(const struct ring *ring)
{
	if (ring->pidfd < 0)
		return kill(ring->pid, 0) && errno == ESRCH;
	return poll(&(struct pollfd){ ring->pidfd, POLLIN }, 1, 0) > 0;
}

bool ring_read(struct ring *ring, uint64_t *allowance)
{
	bool gone = is_gone(ring), whole;
	uint64_t *troubles = ring->inbox->troubles, now = now_ns();
	struct bfpmu_ring *shared = ring->shared;
	bool paused = !__atomic_exchange_n(&shared->until, now + LEASE_NS, __ATOMIC_ACQ_REL);
	struct entry *entry;
	size_t known;

	/* A unit that is new to us needs its total too, and that takes a second round. */
	do {
		read_totals(ring);
		known = ring->works.len;
		whole = read_slots(ring, allowance, now);
	} while (ring->works.len > known);
	vec_for_each(entry, &ring->works)
		if (whole)
			take_work(ring, entry, entry->total);
	if (whole)
		ring->read_ns = now;
	troubles[TROUBLE_FULL] += take_count(&ring->lost, &shared->lost);
	troubles[TROUBLE_NAMES] += take_count(&ring->unnamed, &shared->unnamed);
	troubles[TROUBLE_PAUSED] += paused;

	/* The ends that came while it was off are lost. */
	if (paused || (gone && whole))
		arrive(ring, MARKER_CUT, NULL, paused ? ring->last_ns : now);
	if (gone && whole)
		troubles[TROUBLE_DAMAGED] += ring->nr_holes;
	return !gone || !whole;
}

void ring_close(struct ring *ring)
{
	BFPMU_STORE(ring->shared->until, 0);
	BFPMU_STORE(ring->shared->recorder, 0);
	shmdt(ring->shared);
	close(ring->pidfd);
	vec_free(&ring->works);
	free(ring);
}
