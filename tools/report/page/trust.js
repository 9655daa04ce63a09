// SPDX-License-Identifier: GPL-2.0-only
// What a figure means, and how sure it is.
/* global el, isNumber, number, signed */
/* exported badge, doubts, trust, meaning, marked, spread, change, verdict, TOO_SHORT */

const CONFIDENCE = new Map([
	["high", ["good", "NVIDIA's own tool, or other published tools, use these events so."]],
	["medium", ["warn", "It rests on the events' names, or on a benchmark on one board."]],
	["low", ["bad", "It rests on one experiment or a doubted guess."]],
]);
const TOO_SHORT =
	"Too short for the interval: its figures are blended with those of the time around it.";

function badge(kind, text, title = "") {
	return el(`span.badge.${kind}`, text, { title });
}

// bfpmu's own words for each kind of doubt, so that the page can forget none.
const DOUBTS = new Map(Object.entries(JSON.parse(document.getElementById("doubts").textContent)));
const MILD = new Map([["estimated", "warn"], ["too_short", "warn"], ["fewer_runs", "warn"],
	["undefined", "dim"]]);

// What weakens any of these figures: for each kind a colour, a word and a sentence, of the worst.
function doubts(figures) {
	const all = figures.filter(Boolean);

	return [...DOUBTS].map(([kind, { words, meaning }]) => {
		const doubted = all.filter(figure => figure.doubts.includes(kind));
		const blocks = [...new Set(doubted.flatMap(figure => figure[kind] || []))].join(", ");
		const least = Math.min(...doubted.map(figure => figure.counted));
		const sides = [...new Set(doubted.map(figure => figure.side.label))];
		const whose = sides.length === 1 && sides[0] ? `${sides[0]}: ` : "";

		return doubted.length && [MILD.get(kind) || "bad",
			whose + (kind === "estimated" ? `estimate, ${number(least)}% counted` :
				blocks ? `${words}: ${blocks}` : words),
			`${meaning[0].toUpperCase()}${meaning.slice(1)}${blocks && `: ${blocks}`}.`];
	}).filter(Boolean);
}

function confidence(row) {
	const [kind, basis] = CONFIDENCE.get(row.confidence) || ["dim", ""];

	if (row.confidence)
		return [kind, `${row.confidence} confidence`, basis];
	// A core's idle time and a port's errors have formulas too, but only to give them a unit.
	return ["dim", row.formula && row.block === "all" ? "confidence not stated" : "direct count", ""];
}

// Two recordings may be of different chips or peaks. Where they agree, it is said once.
function bySide(metric, describe) {
	const rows = metric.rows.map(ofSide => ofSide[0]).filter(Boolean);
	const alike = rows.every(row => String(describe(row)) === String(describe(rows[0])));

	return (alike ? rows.slice(0, 1) : rows).map(row =>
		[alike ? "" : `${row.side.label}: `, describe(row)]);
}

function trust(metric, figures) {
	return [bySide(metric, confidence).map(([side, [kind, text, basis]]) =>
		badge(kind, side + text, basis)), doubts(figures).map(each => badge(...each))];
}

// The short description, which opens into all that is known.
function meaning(metric, figures) {
	const said = (describe, tag = "span") => bySide(metric, describe).filter(([, text]) => text)
		.map(([side, text]) => el("p", side, el(tag, text)));
	const brief = bySide(metric, row =>
		row.block === "work" ? "Work that the program has counted" :
			(row.description || (row.formula ? "Its formula" : "An event's count")) +
			(row.per ? `, divided by the ${row.per}` : ""))
		.map(pair => pair.join("")).join("; ");
	const more = [said(row => row.details), said(row => row.link), said(row => row.note),
		said(row => confidence(row)[2]), doubts(figures).map(each => el("p", each[2])),
		said(row => row.formula, "code")].flat();

	return more.length ? el("details.small.dim", el("summary", brief), more) :
		el("div.small.dim", brief);
}

// For a cell that has no room for badges: "~" before an estimate, and "!" after a doubtful figure.
function marked(content, figures) {
	const all = doubts(figures), has = kind => all.some(doubt => doubt[0] === kind);

	return el("span", { title: all.map(doubt => doubt[2]).join("\n") },
		has("warn") && el("span.warn", "~"), content, has("bad") && el("b.bad", "!"));
}

function spread(percent) {
	return isNumber(percent) && el("span.unit", ` \u00b1${percent.toFixed(1)}%`);
}

function verdict(difference) {
	const both = isNumber(difference.base) && isNumber(difference.new);

	if (!both)
		return isNumber(difference.base) ? "base only" : isNumber(difference.new) ? "new only" : "";
	return { beyond: "beyond the noise", within: "within the noise" }[difference.noise] ||
		"noise unknown";
}

function change(difference) {
	const kind = ["beyond", "within"].includes(difference.noise) ? difference.noise : "unknown";

	return el(`span.change.${kind}`, { title: verdict(difference) },
		difference.base === 0 && difference.new ? "from 0" : signed(difference.change));
}
