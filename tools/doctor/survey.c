// SPDX-License-Identifier: GPL-2.0-only
/* Having the driver put its questions to one block of each type. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/internal.h"

/* A dead block's answers say nothing about its type, so one that counts is preferred. */
static int fitness(const struct patient *patient)
{
	return patient->opened + !patient->still + (patient->clock_hz > 0);
}

static bool is_best_of_type(const struct vec *patients, size_t index)
{
	const struct patient *patient = patients->items[index], *other;

	vec_for_each(other, patients) {
		int lead = fitness(other) - fitness(patient);

		if (other->opened && !strcmp(other->pmu->kind, patient->pmu->kind) &&
		    (lead > 0 || (!lead && other_i < index)))
			return false;
	}
	return patient->opened;
}

/* A survey mostly waits for a counter to carry, so each gets a process and all wait together. */
void survey_patients(struct findings *findings)
{
	pid_t *children = xzalloc((findings->patients.len + 1) * sizeof(*children));
	struct patient *patient;
	int status;

	/* If our parent left this ignored, the children's statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);
	vec_for_each(patient, &findings->patients) {
		const struct block_entry *entry = findings_entry(findings, patient);

		if (!entry || !is_best_of_type(&findings->patients, patient_i))
			continue;
		patient->surveyed = true;
		children[patient_i] = fork();
		if (children[patient_i] < 0)
			patient->survey_error = errno;
		else if (!children[patient_i])
			_exit(-survey_block(entry));
	}
	vec_for_each(patient, &findings->patients)
		if (children[patient_i] > 0 && waitpid(children[patient_i], &status, 0) > 0)
			patient->survey_error = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	free(children);
}
