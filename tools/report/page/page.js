// SPDX-License-Identifier: GPL-2.0-only
// The page's sections, and what ties them together: the time in view and the chosen region.
/* global el, number, quantity, duration, clock, isNumber, plural, View, Axis, Lanes, Plot, Strips */
/* global readReport, figureOf, changeOf, trust, meaning, marked, spread, change, verdict */
/* global TOO_SHORT, figuresTable, regionsTable, incidentsTable, recordingsTable, link */
/* global burstsSection, codeTable, stretchSection, sweepSection, sideName */

const LEGEND = "~ marks an estimate, and ! a figure that may be wrong.";

function facts(side) {
	const date = new Date(1000 * side.timestamp), runs = side.runs.length;

	return el("p.facts.dim", [
		[sideName(side), side.label && side.command && el("bdi", side.command)],
		side.host !== "(none)" && el("bdi", side.host), side.product || side.chip,
		isFinite(date) && date.toISOString().replace(/T(.{8}).*/, " $1 UTC"),
		`${duration(side.seconds)}${side.start ? ` from ${clock(side.start, side.interval)}` : ""}` +
		`, read every ${duration(side.interval)}`,
		runs > 1 && !side.sweep && [`${runs} runs of ${duration(side.run_seconds)}`, spread(side.run_spread)],
	].map(fact => el("span", fact)).filter(fact => fact.textContent));
}

function timeChange(time) {
	return el("p", "Time: ", duration(time.base), spread(time.base_spread), " \u2192 ",
		duration(time.new), spread(time.new_spread),
		isNumber(time.change) && [", ", change(time), el("span.dim", `, ${verdict(time)}`)]);
}

// Each block's name and mean beside its strip. The bars of both recordings have one scale.
function stripsTrack(page, rows, peers) {
	const strips = new Strips(page.view, rows, peers), region = page.view.region;
	const meanOf = row => (figureOf(row, region) || {}).mean;
	const most = Math.max(...peers.map(meanOf).filter(isNumber));

	return el("div.track.strips", el("div.blocks", rows.map(row => {
		const bar = el("span"), compared = row.side.label === "new" && changeOf(page.report, row, region);

		bar.style.width = `${Math.max(0, 100 * meanOf(row) / most) || 0}%`;
		bar.style.background = `var(--${row.side.colour})`;
		return el(row.block === page.block ? "div.block.chosen" : "div.block",
			el("span.id", el("bdi", row.block), { title: row.link || row.block }),
			el("span.bar", bar), el("span.value", compared && [change(compared.value), " "],
				marked(quantity(meanOf(row), row.sample_unit), [figureOf(row, region)])));
	})), el("div.ids", rows.map(row => el("div.block", el("span.id", el("bdi", row.block))))),
	strips.node, el("div.legend", sideName(rows[0].side), strips.legend));
}

function stripsTracks(page, rowsOfSides) {
	return rowsOfSides.filter(rows => rows.length).map(rows =>
		stripsTrack(page, rows, rowsOfSides.flat()));
}

class Page {
	constructor(report) {
		const sides = report.sides;

		this.report = report;
		this.view = new View(sides[0].start, Math.max(...sides.map(side => side.seconds)),
			Math.min(...sides.map(side => side.step)));
		this.onview = [];
		this.onchoice = [];
		this.tracks = new Map();
		this.block = null;	// the name of the one to bring out
		this.view.onchange = () => this.onview.forEach(update => update());
	}

	// An element that is made anew when another region is chosen.
	following(make) {
		const node = el("div"), update = () => node.replaceChildren(...el("div", make()).childNodes);

		this.onchoice.push(update);
		return node;
	}

	choose(region) {
		this.view.region = region;
		this.onchoice.forEach(update => update());
		this.view.redraw();
	}

	// Zoom to a time, and scroll to the block if there is one, or else to the metric.
	show(start, end, { metric, block }) {
		const margin = (end - start) / 10;
		const reads = each => each.rows.flat().some(row => row.blocks.includes(block));
		const readers = this.report.metrics.filter(each => !each.isQuiet && reads(each));
		const name = metric || (readers[0] || {}).name;
		const option = block && [...this.blockMetric.options].find(each => each.text === name &&
			readers.some(reader => reader.name === name));

		this.block = block;
		if (option)
			option.selected = true;
		this.choose(this.view.region);
		this.view.set(start - margin, end + margin);
		const target = option ? document.querySelector("#by-block .block.chosen") : this.tracks.get(name);

		if (target)
			target.scrollIntoView({ block: "center" });
		else
			document.getElementById("time-lines").scrollIntoView();
	}

	chooser() {
		const names = [null, ...this.report.colours.keys()];
		const select = el("select", { onchange: () => this.choose(names[select.selectedIndex]) },
			names.map(name => el("option", name === null ? "the whole recording" : name)));

		this.onchoice.push(() => { select.selectedIndex = names.indexOf(this.view.region); });
		return names.length > 1 && el("label", "Figures for ", select);
	}

	regionCaveats() {
		const regions = this.report.sides.map(side => side.regionNamed.get(this.view.region));

		return regions.some(region => region && region.too_short) && el("p.note", TOO_SHORT);
	}

	ruler() {
		const view = this.view, range = el("span.small.dim");
		const button = (text, title, onclick) => el("button", text, { title, ariaLabel: title, onclick });
		const all = button("All", "Show all (0)", () => view.reset());

		this.onview.push(() => {
			all.disabled = !view.isZoomed;
			range.textContent = [view.start, view.end].map(time =>
				clock(time, view.length / 50)).join(" to ");
		});
		return el("div.ruler", el("div.track", el("div.label.zoom",
			button("\u2190", "Earlier", () => view.pan(-0.25)),
			button("\u2192", "Later", () => view.pan(0.25)),
			button("+", "Zoom in", () => view.zoom(0.5)),
			button("\u2212", "Zoom out", () => view.zoom(2)), all, range), new Axis(view).node),
		this.report.sides.filter(side => side.regions.length || side.troubles.length).map(side =>
			el("div.track", el(`div.label.small.dim${side.label && ".named"}`, sideName(side),
				[side.regions.length && "regions", side.troubles.length && "incidents"]
					.filter(Boolean).join(" and ")),
			new Lanes(view, side, region => this.choose(region)).node)));
	}

	findings() {
		const sides = this.report.sides;

		return [sides.map(side => side.findings.length ? side.findings.map(finding =>
			el("div.finding", el("p", sideName(side), finding.text),
				el("p.dim", finding.remedy, " ", link("Show", () => {
					this.choose(side.regionNamed.has(finding.region) ? finding.region : null);
					this.show(finding.start, finding.end, finding);
				})))) : el("p", sideName(side), "No findings.")),
		el("p.small.dim", sides.map(side => side.findings_note).find(Boolean))];
	}

	headline(row) {
		const region = this.view.region, figure = figureOf(row, region);
		const compared = row.side.label === "new" && changeOf(this.report, row, region);

		return figure && el("div", sideName(row.side),
			el("b", marked(quantity(figure.mean, row.sample_unit), [figure])),
			compared && isNumber(compared.value.change) && [" ", change(compared.value)],
			isNumber(figure.peak) && el("span.small.dim", ` \u00b7 peak ${number(figure.peak)}`),
			region !== null && el("span.small.dim", " in ", el("bdi", region)));
	}

	timeLine(metric) {
		const { first } = metric, rows = metric.rows.flat();
		const label = el("div.label", el("div.name", metric.name,
			metric.isSingle && first.block !== "all" && el("span.unit", ` ${first.block}`)),
		this.following(() => {
			const figures = rows.map(row => figureOf(row, this.view.region));

			return [metric.isSingle && rows.map(row => this.headline(row)),
				meaning(metric, figures), trust(metric, figures)];
		}));
		const track = metric.isSingle ?
			el("div.track.row", label,
				el("div.plots", rows.map(row => new Plot(this.view, row, rows).node))) :
			el("div.row", label, this.following(() => stripsTracks(this, metric.rows)));

		this.tracks.set(metric.name, track);
		return track;
	}

	timeLines() {
		const { sides, metrics } = this.report, coarse = sides.find(side => side.step > 1.5 * side.interval);
		const quiet = metrics.filter(metric => metric.isQuiet).map(metric => metric.name);

		return [el("p.small.dim",
			"Drag to zoom, and double-click to see all. Click a region for its figures. ",
			"The line is the mean; the band reaches the lowest and the highest sample, so every peak shows. ",
			coarse && [`The finest step here is ${duration(coarse.step)}, and a region's calls that are `,
				"closer are drawn as one; --format trace has every sample and call. "],
			"Red marks an incident or a block that did not count, and amber dots an estimate."),
		el("div.controls", this.chooser()), this.ruler(),
		metrics.filter(metric => !metric.isQuiet && !metric.first.per).map(metric => this.timeLine(metric)),
		quiet.length && el("p.small.dim", `Zero throughout: ${quiet.join(", ")}.`)];
	}

	blocks() {
		const partsOf = metric => metric.rows.map(rows => rows.flatMap(row => row.parts));
		const metrics = this.report.metrics.filter(metric =>
			metric.isSingle && partsOf(metric).flat().length);
		const select = this.blockMetric = el("select", { onchange: () => this.choose(this.view.region) },
			metrics.map(metric => el("option", metric.name)));

		return metrics.length && [el("div.controls", el("label", "Metric ", select), this.chooser()),
			this.ruler(), this.following(() => {
				const metric = metrics[select.selectedIndex], parts = partsOf(metric);
				const figures = parts.flat().map(row => figureOf(row, this.view.region));

				return [this.regionCaveats(), stripsTracks(this, parts),
					meaning(metric, figures), trust(metric, figures)];
			})];
	}

	figures() {
		const { comparison, scopes, sides, metrics } = this.report;
		const quiet = metrics.filter(metric => metric.isQuiet);

		return [el("div.controls", this.chooser()), this.following(() => {
			return [this.regionCaveats(), comparison && timeChange(scopes.get(this.view.region).time),
				figuresTable(this, metrics.filter(metric => !metric.isQuiet)),
				sides.map(side => side.background_notes.map(note => el("p.small.warn", sideName(side), note))),
				sides.map(side => {
					const { code } = this.view.region === null ? side : side.regionNamed.get(this.view.region) || {};

					return code && [el("h3", sideName(side), "What ran"), codeTable(code, side)];
				}),
				quiet.length && el("details", el("summary.dim", `Zero throughout: ${quiet.length} more`),
					figuresTable(this, quiet))];
		}), el("p.small.dim", LEGEND,
			sides.some(side => side.runs.length > 1) && " \u00b1 is the standard deviation of the runs.",
			comparison ? " A faster program has higher rates for the same work, so compare the totals too." :
				" Percentiles are of the samples, by time.",
			comparison && sides.some(side => side.runs.length < 2) &&
			" To tell a change from noise, record both with -r 5.")];
	}

	regions() {
		const sides = this.report.sides, node = regionsTable(this);

		this.onchoice.push(() => node.querySelectorAll("tbody tr").forEach(row =>
			row.classList.toggle("chosen", row.region === this.view.region)));
		return this.report.colours.size && [
			el("p.small.dim", sides.map(side => side.regions_note).find(Boolean)), node,
			sides.some(side => side.regions.some(region => region.too_short)) &&
			el("p.small.warn", TOO_SHORT),
			el("p.small.dim", `${plural(this.report.colours.size, "region")}. `,
				"Choose one for its totals, peaks and blocks. ", LEGEND,
				this.report.comparison && " A change in colour is beyond the noise, and a grey one within it.")];
	}

	render() {
		const { sides, comparison } = this.report;
		const lines = ["Time lines", this.timeLines()];
		const bursts = ["Bursts", burstsSection(this)], stretch = ["In view", stretchSection(this)];
		const tables = [["Regions", this.regions()], ["Figures", !sides[0].sweep && this.figures()]];
		const sections = [
			["Findings", this.findings()], ["Sweep", sides[0].sweep && sweepSection(sides[0].sweep)],
			...comparison ? [...tables, bursts, lines, stretch] : [bursts, lines, stretch, ...tables],
			["By block", this.blocks()],
			["Incidents", sides.some(side => side.troubles.length) && incidentsTable(this)],
			[comparison ? "Recordings" : "Recording", recordingsTable(sides)],
		].filter(section => section[1]);
		const id = title => title.toLowerCase().replace(" ", "-");
		const title = comparison ? `${sides[1].file} against ${sides[0].file}` :
			sides[0].command || sides[0].file;

		document.title = `bfpmu: ${title}`;
		document.body.append(el("header", el("h1", title), sides.map(facts),
			comparison && timeChange(comparison.time),
			el("nav", sections.map(([name]) => el("a", name, { href: `#${id(name)}` })))),
		el("main", sides.map(side => side.notes.map(note => el("p.note", sideName(side), note))),
			comparison && comparison.notes.map(note => el("p.note", note)),
			sections.map(([name, content]) => el("section", { id: id(name) }, el("h2", name), content))));
		this.choose(null);
	}
}

const page = new Page(readReport(...["report", "lines"].map(id =>
	JSON.parse(document.getElementById(id).textContent))));

page.render();
