// SPDX-License-Identifier: GPL-2.0-only
/*
 * The report as one web page: the document of --format json, the time lines, and the files of
 * page/, which make the page out of those two in the browser.
 */
#include "report/format/format.h"

extern const char html_head[], html_script[];

asm(".pushsection .rodata\n"
	".globl html_head, html_script\n"
	"html_head: .incbin \"report/page/head.html\"\n"
	".ascii \"<style>\\n\"\n"
	".incbin \"report/page/page.css\"\n"
	".asciz \"</style>\\n\"\n"
	"html_script:\n"
	".irp name, text, line, view, charts, report, trust, tables, stretch, sweep, page\n"
	".incbin \"report/page/\\name\\().js\"\n"
	".endr\n"
	".byte 0\n"
	".popsection");

/* A member of struct point at @offset, as the three high bytes of the float: nearly five digits. */
static uint32_t packed(const struct point *point, size_t offset)
{
	uint32_t bits;

	memcpy(&bits, (const char *)point + offset, sizeof(bits));
	return (bits + 0x80) >> 8;
}

/* Three bytes are four characters of base64. */
static void put_column(FILE *file, const char *key, const struct point *points, size_t len,
		       size_t offset)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t i;
	int shift;

	fprintf(file, "\"%s\":\"", key);
	for (i = 0; i < len; i++)
		for (shift = 18; shift >= 0; shift -= 6)
			fputc(digits[packed(&points[i], offset) >> shift & 63], file);
	fputc('"', file);
}

/* The extremes are left out if they equal the mean, and "counted" if nothing is an estimate. */
static void put_line(FILE *file, const struct series *series, size_t len)
{
	const struct point *points = series->points;
	bool varies = false, estimated = false;
	size_t i;

	for (i = 0; i < len; i++) {
		varies |= points[i].min < points[i].max;
		estimated |= points[i].seconds && points[i].counted < 1;
	}
	fputc('{', file);
	put_column(file, "mean", points, len, offsetof(struct point, mean));
	if (varies) {
		fputc(',', file);
		put_column(file, "min", points, len, offsetof(struct point, min));
		fputc(',', file);
		put_column(file, "max", points, len, offsetof(struct point, max));
	}
	if (estimated) {
		fputc(',', file);
		put_column(file, "counted", points, len, offsetof(struct point, counted));
	}
	/* The page gives the figures of any stretch, and a ratio's is not the mean of its steps. */
	if (series->is_ratio && !series->parent) {
		fputc(',', file);
		put_column(file, "over", points, len, offsetof(struct point, over));
		fputc(',', file);
		put_column(file, "under", points, len, offsetof(struct point, under));
	}
	fputc('}', file);
}

/* For each recording, the lines of its rows in the document's order, each before its parts. */
static void put_lines(const struct summary *summary, FILE *file)
{
	const struct series *series;
	size_t side;

	for (side = 0; side < summary->len; side++) {
		const struct analysis *analysis = &summary->analyses[side];

		fputs(side ? ",[" : "[[", file);
		vec_for_each(series, &analysis->all) {
			fputs(series_i ? ",\n" : "\n", file);
			put_line(file, series, analysis->axis.len);
		}
		fputc(']', file);
	}
	fputc(']', file);
}

static void put_doubt_kinds(FILE *file)
{
	struct json_object *kinds = json_new(), *kind;
	int i;

	for (i = 0; i < NR_DOUBTS; i++) {
		kind = json_put_object(kinds, doubt_kinds[i].name);
		json_put_text(kind, "words", doubt_kinds[i].words);
		json_put_text(kind, "meaning", doubt_kinds[i].meaning);
	}
	fputs(json_text(kinds), file);
	json_object_put(kinds);
}

void write_html(struct summary *summary, FILE *file)
{
	fputs(html_head, file);
	fputs("<script type=\"application/json\" id=\"report\">", file);
	write_page_json(summary, file);
	fputs("</script>\n<script type=\"application/json\" id=\"lines\">", file);
	put_lines(summary, file);
	fputs("</script>\n<script type=\"application/json\" id=\"doubts\">", file);
	put_doubt_kinds(file);
	fprintf(file, "</script>\n<script>\n\"use strict\";\n%s</script>\n</html>\n", html_script);
}
