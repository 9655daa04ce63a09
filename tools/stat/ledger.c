// SPDX-License-Identifier: GPL-2.0-only
/* Running totals by name, which outlive the measurements that feed them and never fall. */
#include <math.h>
#include <search.h>

#include "stat/stat.h"

struct account {
	const char *name;
	unsigned long page;	/* on which it was last entered */
	/* The total from before its count started anew, and that count. */
	long double carried, count;
	char text[];
};

static int compare(const void *a, const void *b)
{
	const struct account *first = a, *second = b;

	return strcmp(first->name, second->name);
}

/* A new one if need be. */
static struct account *find_account(struct ledger *ledger, const char *name)
{
	struct account key = { .name = name }, *account;
	struct account **found = tfind(&key, &ledger->accounts, compare);

	if (found)
		return *found;
	account = xzalloc(sizeof(*account) + strlen(name) + 1);
	account->name = strcpy(account->text, name);
	xcheck(tsearch(account, &ledger->accounts, compare));
	return account;
}

void ledger_enter(struct ledger *ledger, const char *name, bool absolute, long double *count)
{
	struct account *account = find_account(ledger, name);

	if (absolute ? *count < account->count : account->page != ledger->page) {
		account->carried += account->count;
		account->count = 0;
	}
	account->page = ledger->page;
	/* A sum over blocks falls if one of them goes missing. */
	account->count = fmaxl(account->count, *count);
	*count = account->carried + account->count;
}

void ledger_turn_page(struct ledger *ledger)
{
	ledger->page++;
}

void ledger_free(struct ledger *ledger)
{
	tdestroy(ledger->accounts, free);
	ledger->accounts = NULL;
}
