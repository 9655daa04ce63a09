// SPDX-License-Identifier: GPL-2.0-only
/*
 * A metric's Compat: the regular expression for the chips that it applies to.
 *
 * The C library's regcomp() has no limit of its own. It copies whatever a '+' or a count repeats,
 * so nesting them doubles the memory at each level. It follows each anchor along every way that
 * takes no character, and a loop that takes none makes those ways countless. Back-references do
 * the same to regexec(). The name of a chip needs none of this, so it is refused beforehand.
 */
#include <regex.h>

#include "metric/internal.h"

struct scanner {
	const char *at;
	int anchors;
	bool nested;
};

/* Nothing in brackets is an operator. A first ']' is a member, and "[:digit:]" ends in its own. */
static const char *skip_brackets(const char *at)
{
	const char *end;

	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		end = NULL;
		if (at[0] == '[' && at[1] && strchr(":.=", at[1]))
			end = strstr(at + 2, (char []){ at[1], ']', '\0' });
		at = end ? end + 2 : at + 1;
	}
	return at + !!*at;
}

static bool scan_branches(struct scanner *scanner, bool in_group);

/*
 * Go past one item with its repeats. This and the next return whether what they passed is plain:
 * it has no repeat, no anchor and no empty branch.
 */
static bool scan_item(struct scanner *scanner)
{
	char first = *scanner->at++;
	bool plain = true;

	if (first == '(') {
		plain = scan_branches(scanner, true);
	} else if (first == '[') {
		scanner->at = skip_brackets(scanner->at);
	} else if (first == '^' || first == '$') {
		scanner->anchors++;
		plain = false;
	}
	for (; *scanner->at && strchr("*+?", *scanner->at); scanner->at++) {
		scanner->nested |= !plain && *scanner->at != '?';
		plain = false;
	}
	return plain;
}

/* Go past the end of a group, or of the pattern. Outside a group, ')' is a character. */
static bool scan_branches(struct scanner *scanner, bool in_group)
{
	bool plain = true, empty = true;

	while (*scanner->at && !(in_group && *scanner->at == ')')) {
		if (*scanner->at == '|') {
			scanner->at++;
			plain &= !empty;
			empty = true;
		} else {
			plain &= scan_item(scanner);
			empty = false;
		}
	}
	scanner->at += !!*scanner->at;
	return plain && !empty;
}

static int check_cost(const char *pattern, struct error *error)
{
	struct scanner scanner = { .at = pattern };

	if (strlen(pattern) > COMPAT_MAX_LENGTH || strpbrk(pattern, "{\\"))
		return error_input(error, EINVAL,
				   "Compat may have %d characters, and no '{' or '\\'",
				   COMPAT_MAX_LENGTH);
	scan_branches(&scanner, false);
	if (scanner.nested)
		return error_input(error, EINVAL,
				   "Compat has nested repeats: '*' and '+' may not repeat what has a repeat, an anchor or an empty branch");
	if (scanner.anchors > COMPAT_MAX_ANCHORS)
		return error_input(error, EINVAL,
				   "Compat may have %d of '^' and '$', and needs none",
				   COMPAT_MAX_ANCHORS);
	return 0;
}

int compat_match(const char *pattern, const char *chip, bool *matches, struct error *error)
{
	regmatch_t match;
	char cause[128];
	regex_t regex;
	int ret;

	ret = check_cost(pattern, error);
	if (ret)
		return ret;
	ret = regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE);
	if (ret) {
		regerror(ret, &regex, cause, sizeof(cause));
		return error_input(error, EINVAL, "Compat: %s", cause);
	}
	*matches = chip && !regexec(&regex, chip, 1, &match, 0) && !match.rm_so &&
		   !chip[match.rm_eo];
	regfree(&regex);
	return 0;
}
