// SPDX-License-Identifier: GPL-2.0-only
/*
 * NVIDIA's telemetry service, which takes counters through the bfperf files.
 *
 * Those files do not tell who wrote to them, and the service runs in a container. So it is known
 * by its configuration, or by the file that has kubelet start it. packaging/how-to-switch does
 * the same.
 */
#include <regex.h>

#include "board/board.h"

#define TURNED_OFF	"^[ \t]*disable-provider[ \t]*=[ \t]*sysfs(\\.hwmon)?[[:space:]]*(#.*)?$"

static bool is_turned_off(FILE *config)
{
	char *line = NULL;
	bool off = false;
	regex_t setting;
	size_t room;

	xcheck(regcomp(&setting, TURNED_OFF, REG_EXTENDED | REG_NOSUB) ? NULL : &setting);
	while (!off && getline(&line, &room, config) > 0)
		off = !regexec(&setting, line, 0, NULL, 0);
	regfree(&setting);
	free(line);
	return off;
}

bool telemetry_takes_counters(void)
{
	FILE *config = fopen(TELEMETRY_CONFIG, "re");
	struct vec pods = {};
	bool takes;

	if (config) {
		takes = !is_turned_off(config);
		fclose(config);
		return takes;
	}
	sysfs_list("/etc/kubelet.d", "doca_telemetry*.yaml", &pods);
	takes = pods.len;
	vec_free_items(&pods);
	return takes;
}
