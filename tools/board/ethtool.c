// SPDX-License-Identifier: GPL-2.0-only
/* The counters that a network driver keeps for "ethtool -S". */
#include <linux/ethtool.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "board/board.h"

/*
 * The kernel writes as many counters as the driver has at that moment, whatever room we offer, and
 * their number changes with that of its queues. So there is room for twice the most that we take.
 * Pages that are never written cost nothing.
 */
#define MAX_COUNTERS	65536
#define ROOM		(2 * MAX_COUNTERS)

struct ethtool {
	int socket;
	unsigned int index;	/* of the interface, which keeps it when it is renamed */
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
};

/* Outside switchdev mode, and on a multi-host card, sysfs does not give the port's own bytes. */
static const struct statistic statistics[] = {
	{ "wire_rx_bytes", "rx_bytes_phy", "rx_bytes" },
	{ "wire_tx_bytes", "tx_bytes_phy", "tx_bytes" },
	{ "rx_out_of_buffer", "rx_out_of_buffer", .kind = STATISTIC_COUNT_32 },
	{ "outbound_pci_stalled_rd_ns", "outbound_pci_stalled_rd", .kind = STATISTIC_LEVEL },
	{ "outbound_pci_stalled_wr_ns", "outbound_pci_stalled_wr", .kind = STATISTIC_LEVEL },
};

/* A driver has thousands, most of them for single queues. These are of the port and its link. */
static const char *const plain_counters[] = {
	"*_phy", "outbound_pci_*_events", "*_pci_*_overflow", "?x_prio?_pause",
	"rx_prio?_buf_discard",
};

static bool ask(const struct ethtool *ethtool, void *request)
{
	struct ifreq interface = { .ifr_ifindex = ethtool->index };

	if (ioctl(ethtool->socket, SIOCGIFNAME, &interface))
		return false;
	interface.ifr_data = request;
	return !ioctl(ethtool->socket, SIOCETHTOOL, &interface);
}

static bool read_names(struct ethtool *ethtool)
{
	struct ethtool_sset_info *sets = xzalloc(sizeof(*sets) + sizeof(sets->data[0]));
	uint32_t len;

	*sets = (struct ethtool_sset_info){ ETHTOOL_GSSET_INFO, .sset_mask = BIT(ETH_SS_STATS) };
	len = ask(ethtool, sets) && sets->sset_mask ? sets->data[0] : 0;
	free(sets);
	if (!len || len > MAX_COUNTERS)
		return false;
	*ethtool->names = (struct ethtool_gstrings){ ETHTOOL_GSTRINGS, ETH_SS_STATS, len };
	return ask(ethtool, ethtool->names);
}

struct ethtool *ethtool_open(const char *interface)
{
	struct ethtool *ethtool = xzalloc(sizeof(*ethtool));
	struct ifreq request = {};

	/* Any socket will do, and this is the one family that the service's unit allows. */
	ethtool->socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	ethtool->names = xzalloc(sizeof(*ethtool->names) + ROOM * ETH_GSTRING_LEN);
	ethtool->values = xzalloc(sizeof(*ethtool->values) + ROOM * sizeof(uint64_t));
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	if (!ioctl(ethtool->socket, SIOCGIFINDEX, &request)) {
		ethtool->index = request.ifr_ifindex;
		if (read_names(ethtool))
			return ethtool;
	}
	ethtool_close(ethtool);
	return NULL;
}

static bool read_values(struct ethtool *ethtool)
{
	*ethtool->values = (struct ethtool_stats){ ETHTOOL_GSTATS, ethtool->names->len };
	return ask(ethtool, ethtool->values) && ethtool->values->n_stats == ethtool->names->len;
}

bool ethtool_read(struct ethtool *ethtool)
{
	return read_values(ethtool) || (read_names(ethtool) && read_values(ethtool));
}

/* One that takes all its bytes has no NUL. */
static const char *name_at(const struct ethtool *ethtool, size_t i)
{
	return (const char *)ethtool->names->data + i * ETH_GSTRING_LEN;
}

bool ethtool_value(const struct ethtool *ethtool, const char *name, uint64_t *value)
{
	size_t i;

	for (i = 0; ethtool && i < ethtool->names->len; i++) {
		if (!strncmp(name_at(ethtool, i), name, ETH_GSTRING_LEN)) {
			*value = ethtool->values->data[i];
			return true;
		}
	}
	return false;
}

void ethtool_close(struct ethtool *ethtool)
{
	if (!ethtool)
		return;
	if (ethtool->socket >= 0)
		close(ethtool->socket);
	free(ethtool->names);
	free(ethtool->values);
	free(ethtool);
}

static bool is_plain_counter(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(plain_counters); i++)
		if (glob_matches(plain_counters[i], name))
			return true;
	return false;
}

struct statistic statistic_find(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(statistics); i++)
		if (!strcmp(statistics[i].name, name))
			return statistics[i];
	return is_plain_counter(name) ? (struct statistic){ name, name } :
					(struct statistic){ name, .file = name };
}

void statistics_add(struct pmu *uplink)
{
	struct ethtool *ethtool = ethtool_open(uplink->block);
	char name[ETH_GSTRING_LEN + 1] = "";
	uint64_t value;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(statistics); i++)
		if (statistics[i].file || ethtool_value(ethtool, statistics[i].counter, &value))
			vec_add_text(&uplink->events, "%s", statistics[i].name);
	for (i = 0; ethtool && i < ethtool->names->len; i++)
		if (is_plain_counter(memcpy(name, name_at(ethtool, i), ETH_GSTRING_LEN)))
			vec_add_text(&uplink->events, "%s", name);
	ethtool_close(ethtool);
}
