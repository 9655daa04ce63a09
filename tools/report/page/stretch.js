// SPDX-License-Identifier: GPL-2.0-only
// The bursts, and the figures and the code of the stretch that the charts are zoomed to.
/* global el, table, number, quantity, duration, clock, isNumber, plural, badge, link, heads, cells */
/* global marked, sideName */
/* exported burstsSection, codeTable, stretchSection */

function codeTable(code, side) {
	const percent = share => isNumber(share) ? `${share.toFixed(1)}%` : "";
	const row = share => el(share.stands_out ? "tr.out" : "tr",
		el("td", share.function ? el("bdi.name", share.function) : el("span.dim", "all its functions"),
			share.function && !share.function.startsWith("[") && el("span.small.dim", " ", el("bdi", share.file)),
			" ", share.stands_out && badge("good", "stands out")),
		el("td", el("bdi", share.process)), cells(percent(share.share), percent(share.share_elsewhere)));

	return el("div.code", code.functions.length &&
		table([el("th", "Function"), el("th", "Process"), heads("Share", "At other times")],
			[...code.functions, ...code.processes].map(row)),
	code.note && el("p", code.note), el("p.small.dim", `${plural(code.samples, "sample")}. `, side.code_note));
}

// As report/code.c ranks them, but from the heaviest functions of each step.
function codeInSteps(profile, first, last) {
	const weights = new Map();
	let samples = 0, total = 0;

	for (const step of profile.steps.filter(([index]) => index >= first && index < last)) {
		samples += step[1];
		total += step[2];
		for (let i = 3; i < step.length; i += 2)
			weights.set(step[i], (weights.get(step[i]) || 0) + step[i + 1]);
	}
	const rank = share => share.stands_out ? 100 + share.share - share.share_elsewhere : share.share;
	const functions = [...weights].map(([index, weight]) => {
		const known = profile.functions[index], there = weight / total;
		const elsewhere = profile.samples > samples ?
			Math.min(1, Math.max(known.weight - weight, 0) / (profile.weight - total)) : NaN;

		return { ...known, share: 100 * there, share_elsewhere: 100 * elsewhere,
			stands_out: !known.is_bystander && there >= 2 * elsewhere && there * samples >= 3 &&
				there - elsewhere >= 3 * Math.sqrt(elsewhere * (1 - elsewhere) / samples) };
	}).sort((a, b) => rank(b) - rank(a)).slice(0, 5);
	const note = samples < 5 ? "There are too few stacks to tell what ran." :
		profile.samples > samples && "No function stands out, so the traffic may be a device's DMA.";

	return { samples, functions, processes: [], note: !functions.some(share => share.stands_out) && note };
}

function burstsSection(page) {
	const sides = page.report.sides, hasCode = sides.some(side => side.code);
	const blamed = code => code && (code.functions.some(share => share.stands_out) ?
		[el("bdi.name", code.functions[0].function), el("span.small.dim", " in ",
			el("bdi", code.functions[0].process), `, ${number(code.functions[0].share)}% against `,
			`${number(code.functions[0].share_elsewhere)}%`)] : el("span.dim", code.note));
	const rows = sides.flatMap(side => side.bursts.map(burst => el("tr",
		el("td", sideName(side), link(clock(burst.start, side.interval),
			() => page.show(burst.start, burst.end, burst))),
		el("td.name", burst.metric), cells(duration(burst.seconds), quantity(burst.peak, burst.unit),
			quantity(burst.usual, burst.unit), isNumber(burst.height) && `${number(burst.height)}\u00d7`),
		el("td", el("bdi", burst.region || "")), hasCode && el("td.prose", blamed(burst.code)))));

	return rows.length && [table([el("th", "When"), el("th", "Metric"),
		heads("Length", "Peak", "Usual", "Height"), el("th", "Region"), hasCode && el("th", "What ran")], rows),
	el("p.small.dim", "The greatest first. Choose a time to zoom to it. ",
		sides.map(side => side.code_note).find(Boolean))];
}

// A figure for each unit of work has no line, so it follows from the two totals that it divides.
function figureInView(row, start, end) {
	if (!row.per)
		return row.line.figure(start, end);
	const [of, work] = [[row.name.slice(0, -row.per.length - 1), row.block], [row.per, "work"]]
		.map(([name, block]) => row.side.metrics.find(each => each.name === name && each.block === block));
	const share = each => (each.line.figure(start, end) || {}).total / each.total;

	return { mean: row.value * share(of) / share(work), counted: row.counted / 100 };
}

function stretchRow(row, start, end) {
	const figure = figureInView(row, start, end) || {};
	const troubles = row.troubles.filter(({ spans }) => spans.some(span => span[1] > start && span[0] < end));
	const doubted = { side: row.side, counted: 100 * figure.counted,
		doubts: [...troubles.map(trouble => trouble.kind), figure.counted < 1 && "estimated"] };

	return el("tr", el("td", el("span.name", row.name), row.block !== "all" && el("span.small", ` ${row.block}`)),
		cells(row.total_unit !== null && quantity(figure.total, row.total_unit),
			el("b", marked(quantity(figure.mean, row.sample_unit), [doubted])),
			!row.per && quantity(figure.max, row.sample_unit)));
}

function stretchOf(page, side) {
	const [first, last] = side.metrics[0].line.stepsIn(page.view.start, page.view.end);
	const [start, end] = [first, last].map(step => Math.min(side.start + step * side.step, side.end));
	const rows = page.report.metrics.filter(metric => !metric.isQuiet)
		.flatMap(metric => metric.rows.flat().filter(row => row.side === side).slice(0, 16));

	return start < end && [
		el("p", sideName(side), `From ${clock(start, side.step)} to ${clock(end, side.step)}. `,
			el("span.small.dim", "For exact figures: ",
				el("code", `bfpmu report --time ${start.toFixed(3)},${end.toFixed(3)}`))),
		el("div.beside", table([el("th", "Metric"), heads("Total", "Mean", "Peak")],
			rows.map(row => stretchRow(row, start, end))),
		side.profile && codeTable(codeInSteps(side.profile, first, last), side))];
}

function stretchSection(page) {
	const node = el("div"), sides = page.report.sides;

	page.onview.push(() => node.replaceChildren(el("div", page.view.isZoomed ?
		sides.map(side => stretchOf(page, side)) : el("p.dim", "Zoom in on a time line for the figures ",
			sides.some(side => side.profile) && "and the code ", "of that stretch."))));
	return node;
}
