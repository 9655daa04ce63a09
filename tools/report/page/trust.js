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

// What weakens this very figure, each as a colour, a word and a sentence.
function doubts(figure) {
	const { counted, incidents, missing, still } = figure;

	return [
		!isNumber(figure.value) && ["dim", "no value",
			"Its events were not counted, or its formula has no value for their counts."],
		isNumber(figure.value) && counted < 100 && ["warn", `estimate, ${number(counted)}% counted`,
			"Its events took turns on the counters, and their counts are scaled up."],
		incidents.length && ["bad", "incidents",
			`Its counts may be wrong: ${incidents.join(", ")}.`],
		missing.length && ["bad", `${missing.length} missing`,
			`It leaves out blocks that could not be counted: ${missing.join(", ")}.`],
		still.length && ["bad", `${still.length} still`,
			`These blocks counted nothing and showed no sign of life: ${still.join(", ")}.`],
	].filter(Boolean);
}

function confidence(row) {
	const [kind, basis] = CONFIDENCE.get(row.confidence) || ["dim", ""];

	if (row.confidence)
		return [kind, `${row.confidence} confidence`, basis];
	// A core's idle time and a port's errors have formulas too, but only to give them a unit.
	return ["dim", row.formula && row.block === "all" ? "confidence not stated" : "direct count", ""];
}

// Of all that weakens some figures of a metric, the first of each kind.
function weaknesses(row, figures) {
	const kinds = new Map();

	for (const figure of figures.filter(Boolean).reverse()) {
		for (const doubt of doubts(figure))
			kinds.set(doubt[1].replace(/[\d.]/g, ""), doubt);
	}
	return [confidence(row), ...kinds.values()];
}

function trust(row, figures) {
	return weaknesses(row, figures).map(each => badge(...each));
}

// The short description, which opens into all that is known.
function meaning(row, figures) {
	const more = [row.details, row.basis, row.link, row.note,
		...weaknesses(row, figures).map(each => each[2])].filter(Boolean);
	const brief = row.description || (row.formula ? "Its formula" : "An event's count");

	if (!more.length && !row.formula)
		return el("div.small.dim", brief);
	return el("details.small.dim", el("summary", brief),
		more.map(text => el("p", text)), row.formula && el("p", el("code", row.formula)));
}

// For a cell that has no room for badges: "~" before an estimate, and "!" after a doubtful figure.
function marked(content, figures) {
	const all = figures.filter(Boolean).flatMap(doubts), has = kind => all.some(d => d[0] === kind);

	return el("span", { title: [...new Set(all.map(doubt => doubt[2]))].join("\n") },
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
