// SPDX-License-Identifier: GPL-2.0-only
// A sweep: a small chart of the result, and of each metric, against the value; and their table.
/* global el, table, number, isNumber, ticks, heads, cells, marked, spread, badge */
/* exported sweepSection */

const SWEEP_WIDTH = 360, SWEEP_HEIGHT = 130, SWEEP_LEFT = 44, SWEEP_BOTTOM = 22;

function svg(tag, attributes, ...children) {
	const node = document.createElementNS("http://www.w3.org/2000/svg", tag);

	Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
	node.append(...children.flat().filter(Boolean));
	return node;
}

// The values are in the user's order and evenly spaced, as they need not be numbers.
function sweepChart(sweep, { title, unit, values, changed }) {
	const known = values.filter(isNumber), count = values.length;
	const [low, most] = [Math.min(0, ...known), Math.max(0, ...known) || 1], { step } = ticks(low, most, 4);
	const high = step * Math.ceil(most / step - 1e-3);
	const x = i => SWEEP_LEFT + (i + 0.5) * (SWEEP_WIDTH - SWEEP_LEFT) / count;
	const y = value => 8 + (high - value) / (high - low) * (SWEEP_HEIGHT - SWEEP_BOTTOM - 8);
	const labels = sweep.points.map(point => String(point.value).slice(0, 12));
	const every = Math.ceil(7 * (1 + Math.max(...labels.map(label => label.length))) / (x(1) - x(0)));
	const cliff = sweep.points.findIndex(point => point.value === sweep.cliff);
	const path = values.map((value, i) => isNumber(value) ?
		`${isNumber(values[i - 1]) ? "L" : "M"}${x(i)} ${y(value)}` : "").join("");

	return el("figure", el("figcaption", el("bdi.name", title), " ", el("span.unit", unit), " ",
		changed && badge("warn", "changed at the cliff")),
	svg("svg", { viewBox: `0 0 ${SWEEP_WIDTH} ${SWEEP_HEIGHT}`, role: "img",
		"aria-label": `${title} against ${sweep.parameter}` },
	ticks(low, high, 1.001 * (high - low) / step).values.flatMap(level => [
		svg("path", { class: "grid", d: `M${SWEEP_LEFT} ${y(level)}H${SWEEP_WIDTH}` }),
		svg("text", { x: SWEEP_LEFT - 5, y: y(level) + 4, "text-anchor": "end" }, number(level))]),
	labels.map((label, i) => !((i - Math.max(cliff, 0)) % every) &&
		svg("text", { x: x(i), y: SWEEP_HEIGHT - 5, "text-anchor": "middle" }, label)),
	cliff >= 0 && svg("path", { class: "cliff", d: `M${x(cliff)} 0V${y(low)}` }),
	svg("path", { class: "line", d: path }),
	values.map((value, i) => isNumber(value) && svg("circle", { cx: x(i), cy: y(value), r: 2.5 },
		svg("title", {}, `${sweep.parameter}=${sweep.points[i].value}: ${number(value)} ${unit}`)))));
}

function sweepSection(sweep) {
	const metrics = sweep.points[0].metrics.map((first, i) => ({
		title: first.block === "all" ? first.name : `${first.name} ${first.block}`,
		unit: first.sample_unit,
		figures: sweep.points.map(point => ({ ...point.metrics[i], side: {} })),
		values: sweep.points.map(point => point.metrics[i].mean),
		changed: sweep.changed.some(row => row.name === first.name && row.block === first.block),
	})).filter(metric => metric.values.some(value => value !== 0));
	const result = { title: sweep.result, unit: sweep.result === "time" ? "s" : "",
		values: sweep.points.map(point => point.result) };

	return [el("p.small.dim", "Each against ", el("bdi", sweep.parameter), ". ",
		sweep.lower_is_better ? "A lower" : "A higher", ` ${sweep.result} is better. `,
		sweep.cliff === null ? "It has no cliff." :
			["The dashed line is the cliff, at ", el("bdi", String(sweep.cliff)), "."]),
	el("div.sweep", [result, ...metrics].map(each => sweepChart(sweep, each))),
	table([el("th", el("bdi", sweep.parameter)),
		heads(...[result, ...metrics].map(each => [el("bdi", each.title), el("div.unit", each.unit)]))],
	sweep.points.map((point, i) => el(point.value === sweep.cliff ? "tr.chosen" : "tr",
		el("td", el("bdi", String(point.value)), " ", point.value === sweep.cliff && badge("warn", "cliff")),
		cells([el("b", isNumber(point.result) ? String(+point.result.toPrecision(6)) : number(null)),
			spread(point.spread)],
			...metrics.map(each => marked(number(each.values[i]), [each.figures[i]]))))))];
}
