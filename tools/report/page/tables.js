// SPDX-License-Identifier: GPL-2.0-only
// The tables of figures and of regions, for one recording and for two.
/* global el, table, number, quantity, duration, clock, isNumber, plural, swatch, figureOf */
/* global changeOf, badge, trust, meaning, marked, spread, change, verdict, TOO_SHORT */
/* exported figuresTable, regionsTable, incidentsTable, recordingsTable, link, heads, cells */

// More cores or ports than this are folded away.
const MOST_UNFOLDED = 4;

function link(content, onclick) {
	return el("button.link", content, { onclick });
}

function heads(...names) {
	return names.map(name => el("th.number", name));
}

function cells(...contents) {
	return contents.map(content => el("td.number", content));
}

function ownCells(page, row) {
	const figure = figureOf(row, page.view.region), unit = row.sample_unit;
	const when = isNumber(row.peak_time) && link(`at ${clock(row.peak_time, row.side.interval)}`,
		() => page.show(row.peak_time - 20 * row.side.step, row.peak_time + 20 * row.side.step,
			{ metric: row.name }));
	const net = isNumber(figure.net_total) &&
		el("div.small.dim", { title: "Less the background" }, `net ${number(figure.net_total)}`);

	if (row.per) {
		return cells("", [el("b", marked(quantity(figure.mean, unit), [figure])), spread(figure.spread), net],
			...Array(figure === row ? 5 : 1).fill(""));
	}
	return [
		cells([quantity(figure.total, figure.total_unit), net],
			[el("b", marked(quantity(figure.mean, unit), [figure])), spread(figure.spread)]),
		figure === row ? cells(...[row.min, row.p50, row.p90, row.p99].map(number)) : [],
		cells([quantity(figure.peak, unit), figure === row && el("div.small", when)]),
	];
}

function comparedCells(page, rows) {
	const { value, total, net_total: net } = changeOf(page.report, rows[0], page.view.region);
	const side = (difference, label) => [
		marked(quantity(difference[label], difference.unit),
			rows.filter(row => row.side.label === label).map(row => figureOf(row, page.view.region))),
		spread(difference[`${label}_spread`]),
	];

	// A total is judged without the background, so that is the change that has the verdict.
	return [value, net || total].map(difference => !difference ? cells("", "", "") :
		cells(...["base", "new"].map(label => [side(difference, label), difference === net &&
			el("div.small.dim", `net, of ${number((total || value)[label])}`)]),
		[change(difference), el("div.small.dim", verdict(difference))]));
}

function metricRows(page, metric) {
	const region = page.view.region, blocks = new Map();
	const figures = rows => rows.map(row => figureOf(row, region));
	const all = metric.rows.flat().filter(row => figureOf(row, region));
	const title = [el("div.name", metric.name), meaning(metric, figures(all))];

	for (const row of all)
		blocks.set(row.block, [...blocks.get(row.block) || [], row]);
	const lines = [...blocks].map(([block, rows]) => el("tr",
		el("td", metric.isSingle && title, block !== "all" && el("div.small", block)),
		page.report.comparison ? comparedCells(page, rows) : ownCells(page, rows[0]),
		el("td", trust(metric, figures(rows)))));

	if (metric.isSingle || !lines.length)
		return lines;
	const fold = () => lines.forEach(line => { line.hidden = !line.hidden; });

	if (lines.length > MOST_UNFOLDED)
		fold();
	return [el("tr", el("td", title), el("td", { colSpan: lines[0].cells.length - 2 },
		link(`Show or hide its ${plural(lines.length, "row")}`, fold)),
	el("td", trust(metric, figures(all)))), lines];
}

function figuresTable(page, metrics) {
	const percentiles = page.view.region === null ? ["Lowest", "Median", "90%", "99%"] : [];
	const columns = page.report.comparison ?
		["Base", "New", "Change", "Base, total", "New, total", "Change"] :
		["Total", "Mean", ...percentiles, "Peak"];

	return table([el("th", "Metric"), heads(...columns), el("th", "How sure")],
		metrics.map(metric => metricRows(page, metric)), page.report.comparison);
}

// Each region follows the one that it is within, if that is the same in both recordings.
function regionOrder(sides) {
	const all = new Map(), order = [];
	const visit = (parent, depth) => all.forEach(region => {
		if (region.parent === parent) {
			order.push({ ...region, depth });
			visit(region.name, depth + 1);
		}
	});

	for (const region of sides.flatMap(side => side.regions)) {
		const known = all.get(region.name) || region;

		all.set(region.name, known.parent === region.parent ? known : { ...known, parent: null });
	}
	visit(null, 0);
	return order;
}

function regionTitle(page, region) {
	const each = page.report.sides.map(side => side.regionNamed.get(region.name)).filter(Boolean);
	const unfinished = each.reduce((sum, one) => sum + one.unfinished, 0);
	const title = el("div.region", swatch(region.colour), link(el("bdi", region.name),
		() => page.choose(page.view.region === region.name ? null : region.name)), " ",
	each.some(one => one.too_short) && badge("warn", "too short", TOO_SHORT),
	unfinished && badge("warn", `${unfinished} unfinished`, "Its process or the recording ended first."));

	title.style.marginLeft = `${14 * Math.min(region.depth, 6)}px`;
	return el("td", title);
}

function regionCells(report, region, metrics) {
	if (!report.comparison) {
		return cells(number(region.calls), [duration(region.seconds), spread(region.spread)],
			...metrics.map(metric => figureOf(metric.first, region.name)).map(figure =>
				marked(number(figure.mean), [figure])));
	}
	const time = report.scopes.get(region.name).time;

	return cells(...["base", "new"].map(label => [duration(time[label]), spread(time[`${label}_spread`])]),
		[change(time), el("div.small.dim", verdict(time))], ...metrics.map(metric => {
			const { value } = changeOf(report, metric.first, region.name) || {};
			const side = (label, i) =>
				marked(number(value[label]), metric.rows[i].map(row => figureOf(row, region.name)));

			return value && [change(value), el("div.small.dim", side("base", 0), " \u2192 ", side("new", 1))];
		}));
}

function regionsTable(page) {
	const report = page.report;
	const metrics = report.metrics.filter(metric => metric.isSingle && !metric.isQuiet);
	const names = metrics.map(({ name, first }) => el("span", { title: first.description || "" },
		name.split(/(_)/).map(piece => piece === "_" ? [piece, el("wbr")] : piece),
		" ", el("div.unit", report.comparison ? first.unit : first.sample_unit)));

	return table([el("th", "Region"),
		heads(...report.comparison ? ["Base time", "New time", "Change"] : ["Calls", "Time"], ...names)],
	regionOrder(report.sides).map(region => el("tr", { region: region.name },
		regionTitle(page, region), regionCells(report, region, metrics))), report.comparison);
}

function incidentsTable(page) {
	const rows = page.report.sides.flatMap(side => side.troubles.map(incident => {
		const { spans } = incident, start = spans[0][0], end = spans[spans.length - 1][1];

		return el("tr", el("td", side.label && `${side.label}: `, incident.block),
			el("td.bad", incident.kind), el("td.prose", incident.meaning),
			cells(incident.count ? number(incident.count) : "",
				link(`${clock(start, side.interval)} to ${clock(end, side.interval)}`,
					() => page.show(start, end, { block: incident.block }))));
	}));

	return table([["Block", "Kind", "Meaning"].map(name => el("th", name)), heads("Count", "When")], rows);
}

function recordingsTable(sides) {
	const runs = side => side.runs.map(run => `${duration(run.end - run.start)}${run.status ?
		`, status ${run.status}` : ""}${run.left_out ? " (left out)" : ""}`).join("; ");
	const facts = [
		["File", side => side.file], ["Command", side => side.command], ["Host", side => side.host],
		["Chip", side => side.chip], ["Product", side => side.product],
		["Firmware", side => side.firmware], ["Kernel", side => side.kernel],
		["Driver", side => side.driver], ["Recorded by bfpmu", side => side.tool],
		["Intervals", side => `${side.intervals.toLocaleString("en")} of ${duration(side.interval)}`],
		["Runs", runs],
	];

	return table(sides.length > 1 && [el("th"), sides.map(side => el("th", side.label))],
		facts.filter(([, get]) => sides.some(get)).map(([name, get]) =>
			el("tr", el("td.dim", name), sides.map(side => el("td.prose", get(side))))));
}
