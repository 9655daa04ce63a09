// SPDX-License-Identifier: GPL-2.0-only
/*
 * Receiving the markers that programs set with include/bfpmu.h, and pairing them.
 *
 * Any user's process may connect, so all that one can make the recorder do or keep has a limit.
 */
#include <poll.h>
#include <sys/socket.h>

#include "regions/internal.h"

#define MAX_PROCESSES		2048
#define MAX_WAITING		256
#define MAX_WAIT_NS		(5 * NSEC_PER_SEC)
#define MAX_OPEN		1024
#define MAX_SCRIPT_USERS	64
#define MAX_PER_SECOND		250000
/* A ring's last read gets this many in any case, so that a flood spares short programs. */
#define MIN_LAST_SHARE		16

enum trouble {
	TROUBLE_FULL,
	TROUBLE_DAMAGED,
	TROUBLE_NAMES,
	TROUBLE_DEPTH,
	TROUBLE_USERS,
	/* Those above count lost markers. */
	TROUBLE_UNMATCHED,
	TROUBLE_OPEN,
	TROUBLE_LONG,
	TROUBLE_REFUSED,
	TROUBLE_VERSION,
	TROUBLE_BACKLOG,
	NR_TROUBLES
};

static const char *const trouble_texts[NR_TROUBLES] = {
	[TROUBLE_FULL] = "markers lost, as they came faster than they could be read",
	[TROUBLE_DAMAGED] = "markers lost, as they were unfinished or had an impossible time",
	[TROUBLE_NAMES] = "markers lost, as a recording takes 1000 names of regions",
	[TROUBLE_DEPTH] = "markers lost, as a process may have 1024 regions open",
	[TROUBLE_USERS] = "markers lost, as the scripts of 64 users may have regions open",
	[TROUBLE_UNMATCHED] = "ends of regions ignored, as no region of that name was open",
	[TROUBLE_OPEN] = "regions never ended, and cut where their process or the recording did",
	[TROUBLE_LONG] = "names of regions cut to 63 bytes",
	[TROUBLE_REFUSED] = "processes whose markers could not be received",
	[TROUBLE_VERSION] = "processes whose markers are for another version of bfpmu",
	[TROUBLE_BACKLOG] = "times that processes came too fast, so that some may be missing",
};

struct open_regions {
	struct marker *begins;	/* the oldest first */
	size_t len;
	uint32_t *refused;	/* begins that found no room, by name; NULL if none ever has */
};

/* A script's regions outlive the process that marks them, so they are kept by user. */
struct script_user {
	uid_t uid;
	struct open_regions open;
};

struct process {
	int connection;		/* until the ring has come, and then -1 */
	uint64_t connected_ns;
	struct marker_ring ring;
	struct open_regions open;
};

struct markers {
	struct marker_sockets sockets;
	struct marker_names names;
	/* In the order of arrival, so that a script's begin is read before its end. */
	struct vec processes;
	size_t waiting;
	struct script_user users[MAX_SCRIPT_USERS];	/* one with nothing open is free */
	uint64_t start_ns, read_ns;
	uint64_t allowance;		/* how many markers may be read now */
	uint64_t troubles[NR_TROUBLES];
	marker_fn *fn;
	void *arg;
};

int markers_open(struct markers **result, struct vec *warnings, struct error *error)
{
	struct markers *markers = xzalloc(sizeof(*markers));
	int ret;

	*result = NULL;
	markers->start_ns = now_ns();
	markers->read_ns = markers->start_ns;
	markers->allowance = MAX_PER_SECOND;
	ret = marker_sockets_open(&markers->sockets, warnings, error);
	if (ret)
		markers_close(markers);
	else
		*result = markers;
	return ret;
}

char *markers_environment(const struct markers *markers)
{
	return (char *)markers->sockets.environment;
}

static void begin_region(struct markers *markers, struct open_regions *open,
			 const struct marker *begin)
{
	if (open->len == MAX_OPEN) {
		open->refused = open->refused ?: xcalloc(MARKERS_MAX_NAMES, sizeof(*open->refused));
		open->refused[begin->name_id]++;
		markers->troubles[TROUBLE_DEPTH]++;
		return;
	}
	open->begins = xgrow(open->begins, open->len, sizeof(*begin));
	open->begins[open->len++] = *begin;
	markers->fn(markers->arg, begin);
}

static void close_region(struct markers *markers, struct open_regions *open, struct marker *begin,
			 enum marker_kind kind, uint64_t ns)
{
	struct marker end = *begin;

	memmove(begin, begin + 1, (open->begins + --open->len - begin) * sizeof(*begin));
	end.kind = kind;
	end.ns = ns > end.begin_ns ? ns : end.begin_ns;
	markers->fn(markers->arg, &end);
}

/* The thread's innermost region of that name. Failing that, another thread's oldest. */
static void end_region(struct markers *markers, struct open_regions *open, const struct marker *end)
{
	struct marker *match = NULL;
	size_t i = open->len;

	/* The end of a begin that was refused must not close another region. */
	if (open->refused && open->refused[end->name_id]) {
		open->refused[end->name_id]--;
		markers->troubles[TROUBLE_DEPTH]++;
		return;
	}
	while (i-- && !(match && match->tid == end->tid))
		if (open->begins[i].name_id == end->name_id)
			match = &open->begins[i];
	if (match)
		close_region(markers, open, match, MARKER_END, end->ns);
	else
		markers->troubles[TROUBLE_UNMATCHED]++;
}

static void cut_regions(struct markers *markers, struct open_regions *open)
{
	uint64_t now = now_ns();

	free(open->refused);
	open->refused = NULL;
	markers->troubles[TROUBLE_OPEN] += open->len;
	while (open->len)
		close_region(markers, open, &open->begins[open->len - 1], MARKER_CUT, now);
}

/* Returns NULL if there is no room for another user. */
static struct open_regions *script_regions(struct markers *markers, uid_t uid)
{
	struct script_user *user, *spare = NULL;

	for (user = markers->users; user < markers->users + MAX_SCRIPT_USERS; user++) {
		if (user->uid == uid)
			return &user->open;
		if (!spare && !user->open.len)
			spare = user;
	}
	if (!spare)
		return NULL;
	spare->uid = uid;
	return &spare->open;
}

static void take_marker(struct markers *markers, struct process *process,
			const struct bfpmu_slot *slot)
{
	bool script = slot->flags & BFPMU_SLOT_SCRIPT;
	struct open_regions *open = &process->open;
	const struct marker_name *name;
	struct marker marker;
	int ret;

	if (slot->ns < markers->start_ns || (slot->ns > markers->read_ns && slot->ns > now_ns())) {
		markers->troubles[TROUBLE_DAMAGED]++;
		return;
	}
	if (script)
		open = script_regions(markers, process->ring.uid);
	if (!open) {
		markers->troubles[TROUBLE_USERS]++;
		return;
	}
	ret = marker_names_find(&markers->names, slot, &name);
	if (ret) {
		markers->troubles[ret == -ENOENT ? TROUBLE_UNMATCHED : TROUBLE_NAMES]++;
		return;
	}
	markers->troubles[TROUBLE_LONG] = markers->names.cut;

	marker = (struct marker){
		.kind = MARKER_BEGIN, .ns = slot->ns, .begin_ns = slot->ns,
		.pid = script ? slot->tid : (uint32_t)process->ring.pid, .tid = slot->tid,
		.name_id = name->id, .name = name->text,
	};
	if (slot->flags & BFPMU_SLOT_END)
		end_region(markers, open, &marker);
	else
		begin_region(markers, open, &marker);
}

/* Take up to @share markers. With @last no more will come, so what is left over is lost. */
static void read_ring(struct markers *markers, struct process *process, uint64_t share, bool last)
{
	struct bfpmu_slot slot;
	int i;

	if (last && share < MIN_LAST_SHARE)
		share = MIN_LAST_SHARE;
	for (i = 0; i < BFPMU_RING_SLOTS && share; i++, share--) {
		if (!marker_ring_next(&process->ring, &slot, last))
			break;
		if (markers->allowance)
			markers->allowance--;
		take_marker(markers, process, &slot);
	}
	if (last)
		markers->troubles[TROUBLE_FULL] += marker_ring_unread(&process->ring);
	markers->troubles[TROUBLE_FULL] += marker_ring_take_lost(&process->ring);
}

static void stop_waiting(struct markers *markers, struct process *process)
{
	marker_socket_close(process->connection);
	process->connection = -1;
	markers->waiting--;
}

/* A process connects first, and only then makes its ring. */
static void await_ring(struct markers *markers, struct process *process)
{
	struct marker_alarm saved;
	int ret;

	marker_alarm_start(&saved);
	ret = marker_ring_receive(&process->ring, process->connection);
	marker_alarm_stop(&saved);
	if (ret == -EAGAIN && markers->waiting <= MAX_WAITING &&
	    markers->read_ns - process->connected_ns < MAX_WAIT_NS)
		return;
	if (ret)
		markers->troubles[ret == -EPROTONOSUPPORT ? TROUBLE_VERSION : TROUBLE_REFUSED]++;
	stop_waiting(markers, process);
}

static void accept_processes(struct markers *markers, int listener)
{
	struct process *process;
	int count, fd;

	for (count = 0; count < MARKER_BACKLOG; count++) {
		fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		if (fd < 0)
			return;
		if (markers->processes.len == MAX_PROCESSES) {
			markers->troubles[TROUBLE_REFUSED]++;
			marker_socket_close(fd);
			continue;
		}
		process = vec_add_new(&markers->processes, sizeof(*process));
		process->connection = fd;
		process->connected_ns = markers->read_ns;
		markers->waiting++;
		await_ring(markers, process);
	}
	markers->troubles[TROUBLE_BACKLOG]++;
}

static void accept_all(struct markers *markers)
{
	struct pollfd polls[NR_MARKER_SOCKETS];
	int i;

	/* An accept() that finds nothing has made and destroyed a socket, so ask first. */
	for (i = 0; i < NR_MARKER_SOCKETS; i++)
		polls[i] = (struct pollfd){ markers->sockets.fds[i], POLLIN };
	poll(polls, NR_MARKER_SOCKETS, 0);
	for (i = 0; i < NR_MARKER_SOCKETS; i++)
		if (polls[i].revents)
			accept_processes(markers, polls[i].fd);
}

static void free_process(struct markers *markers, struct process *process)
{
	if (process->connection >= 0)
		stop_waiting(markers, process);
	if (process->ring.shared)
		marker_ring_close(&process->ring);
	free(process->open.refused);
	free(process->open.begins);
	free(process);
}

/* Returns false if nothing more will come from the process. */
static bool read_process(struct markers *markers, struct process *process, uint64_t share)
{
	bool over;

	if (process->connection >= 0)
		await_ring(markers, process);
	if (!process->ring.shared)
		return process->connection >= 0;
	over = marker_ring_is_abandoned(&process->ring);
	read_ring(markers, process, share, over);
	if (over)
		cut_regions(markers, &process->open);
	return !over;
}

static void renew_allowance(struct markers *markers)
{
	uint64_t now = now_ns();

	markers->allowance += (now - markers->read_ns) / (NSEC_PER_SEC / MAX_PER_SECOND);
	if (markers->allowance > MAX_PER_SECOND)
		markers->allowance = MAX_PER_SECOND;
	markers->read_ns = now;
}

void markers_read(struct markers *markers, marker_fn *fn, void *arg)
{
	struct vec *processes = &markers->processes;
	size_t kept = 0, i;

	markers->fn = fn;
	markers->arg = arg;
	renew_allowance(markers);
	accept_all(markers);
	for (i = 0; i < processes->len; i++) {
		struct process *process = processes->items[i];
		/* None may take more than half of what is left, unless it is the last. */
		uint64_t share = markers->allowance / (i + 1 < processes->len ? 2 : 1);

		if (read_process(markers, process, share))
			processes->items[kept++] = process;
		else
			free_process(markers, process);
	}
	processes->len = kept;
}

void markers_finish(struct markers *markers, marker_fn *fn, void *arg)
{
	struct process *process;
	int i;

	markers->allowance = MAX_PER_SECOND;
	markers_read(markers, fn, arg);
	vec_for_each(process, &markers->processes)
		cut_regions(markers, &process->open);
	for (i = 0; i < MAX_SCRIPT_USERS; i++)
		cut_regions(markers, &markers->users[i].open);
}

uint64_t markers_lost(const struct markers *markers)
{
	uint64_t lost = 0;
	int i;

	for (i = 0; i < TROUBLE_UNMATCHED; i++)
		lost += markers->troubles[i];
	return lost;
}

void markers_describe_trouble(const struct markers *markers, struct vec *sentences)
{
	int i;

	for (i = 0; i < NR_TROUBLES; i++)
		if (markers->troubles[i])
			vec_add_text(sentences, "%s: %lu", trouble_texts[i], markers->troubles[i]);
}

void markers_close(struct markers *markers)
{
	struct process *process;
	int i;

	if (!markers)
		return;
	marker_sockets_close(&markers->sockets);
	vec_for_each(process, &markers->processes)
		free_process(markers, process);
	vec_free(&markers->processes);
	for (i = 0; i < MAX_SCRIPT_USERS; i++) {
		free(markers->users[i].open.refused);
		free(markers->users[i].open.begins);
	}
	marker_names_free(&markers->names);
	free(markers);
}
