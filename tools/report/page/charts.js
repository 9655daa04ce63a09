// SPDX-License-Identifier: GPL-2.0-only
// What is drawn against time: the axis, the regions, a row's line, and its blocks' strips.
/* global el, clock, duration, number, plural, quantity, ticks */
/* exported Axis, Lanes, Plot, Strips, swatch, sideName */

const LANE = 18, MOST_LANES = 4, STRIP = 18;

function colour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function swatch(name) {
	const node = el("span.swatch");

	node.style.background = `var(--${name})`;
	return node;
}

function sideName(side) {
	return side.label && el("span.side", swatch(side.colour), `${side.label}: `);
}

// Those of something's spans that touch a stretch of time.
function spansIn(thing, start, end) {
	return thing.spans.filter(span => span[1] >= start && span[0] <= end);
}

function explainMarks(side, troubles, start, end) {
	const here = things => things.filter(thing => spansIn(thing, start, end).length).slice(0, 8);

	return [
		here(side.regions).map(region => el("div", swatch(region.colour), el("bdi", region.name))),
		here(troubles).map(trouble =>
			el("div.bad", `${trouble.block}: ${trouble.kind}, ${trouble.meaning}`)),
	];
}

function explainValue(row, start, end) {
	const point = row.line.over(start, end);

	if (!point)
		return el("div.dim", "no value");
	return [
		el("div", el("b", quantity(point.mean, row.sample_unit)),
			number(point.min) !== number(point.max) &&
			` on average, from ${number(point.min)} to ${number(point.max)}`),
		point.counted < 1 &&
			el("div.warn", `an estimate: counted ${Math.floor(100 * point.counted)}% of the time`),
	];
}

// The lowest and highest sample that some rows have in view, with zero between them.
function rangeInView(view, rows) {
	const points = rows.map(row => row.line.over(view.start, view.end)).filter(Boolean);

	return [Math.min(0, ...points.map(point => point.min)),
		Math.max(0, ...points.map(point => point.max))];
}

class Chart {
	constructor(view, height, label) {
		this.view = view;
		this.height = height;
		this.canvas = el("canvas");
		this.node = el("div.chart", { tabIndex: 0 }, this.canvas);
		this.node.style.height = `${height}px`;
		this.node.setAttribute("role", "img");
		this.node.setAttribute("aria-label", label);
		view.add(this);
	}

	draw() {
		const pen = this.pen = this.canvas.getContext("2d");

		this.width = this.node.clientWidth;
		this.canvas.width = this.width * devicePixelRatio;
		this.canvas.height = this.height * devicePixelRatio;
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.font = `11px ${colour("font")}`;
		pen.textBaseline = "middle";
		this.paint(pen);
	}

	ink(name, alpha = 1) {
		this.pen.fillStyle = this.pen.strokeStyle = colour(name);
		this.pen.globalAlpha = alpha;
	}

	// A span's left edge and width. The shortest is still wide enough to be seen.
	place(span, least = 1) {
		const left = Math.max(0, this.view.x(span[0], this.width));
		const right = Math.min(this.width, this.view.x(span[1], this.width));

		return [Math.min(left, this.width - least), Math.max(least, right - left)];
	}

	// As one shape, so that spans within one pixel do not add up to a darker one.
	fillSpans(thing, top, height, least) {
		this.pen.beginPath();
		for (const span of spansIn(thing, this.view.start, this.view.end)) {
			const [left, width] = this.place(span, least);

			this.pen.rect(left, top, width, height);
		}
		this.pen.fill();
	}

	timeTicks() {
		return ticks(this.view.start, this.view.end, Math.max(2, this.width / 90), true);
	}

	paintRuns(side) {
		this.ink("dim");
		for (const run of side.runs.slice(1)) {
			for (let y = 0; y < this.height; y += 6)
				this.pen.fillRect(Math.round(this.view.x(run.start, this.width)), y, 1, 3);
		}
	}
}

class Axis extends Chart {
	constructor(view) {
		super(view, 22, "Time since the start");
	}

	paint(pen) {
		const { step, values } = this.timeTicks();

		this.ink("dim");
		for (const time of values) {
			const x = Math.round(this.view.x(time, this.width)), text = clock(time, step);

			pen.fillRect(x, 6, 1, 16);
			if (x + 4 + pen.measureText(text).width < this.width)
				pen.fillText(text, x + 4, 12);
		}
	}

	explain() {
		return "";
	}
}

function overlap(some, others) {
	for (let i = 0, j = 0; i < some.length && j < others.length;) {
		if (Math.min(some[i][1], others[j][1]) > Math.max(some[i][0], others[j][0]))
			return true;
		some[i][1] < others[j][1] ? i++ : j++;
	}
	return false;
}

// Each region gets the first free lane below its parent's, or else shares the last.
function assignLanes(side) {
	const lanes = new Map(), taken = Array.from({ length: MOST_LANES }, () => []);

	for (const region of [...side.regions].sort((a, b) => a.depth - b.depth)) {
		let lane = region.depth && lanes.get(side.regionNamed.get(region.parent)) + 1;

		while (lane < MOST_LANES - 1 && taken[lane].some(spans => overlap(spans, region.spans)))
			lane++;
		lanes.set(region, lane = Math.min(lane, MOST_LANES - 1));
		taken[lane].push(region.spans);
	}
	return lanes;
}

// A recording's regions, each below the one that it is within, and then its incidents.
class Lanes extends Chart {
	constructor(view, side, onchoose) {
		const lanes = assignLanes(side), depth = Math.max(-1, ...lanes.values()) + 1;

		super(view, LANE * depth + (side.troubles.length ? LANE / 2 : 0), "Regions and incidents");
		Object.assign(this, { side, lanes, depth, onchoose });
	}

	laneOf(region) {
		return this.lanes.get(region);
	}

	paintName(pen, region, top) {
		this.ink("on-region");
		for (const span of spansIn(region, this.view.start, this.view.end)) {
			const [left, width] = this.place(span);

			if (width < 24)
				continue;
			pen.save();
			pen.beginPath();
			pen.rect(left, top, width - 3, LANE);
			pen.clip();
			pen.fillText(region.name, left + 4, top + LANE / 2);
			pen.restore();
		}
	}

	paint(pen) {
		const chosen = region => region.name === this.view.region;

		// Regions of different threads can share a lane, so the chosen and the short go on top.
		for (const region of [...this.side.regions].sort((a, b) =>
			chosen(a) - chosen(b) || b.covered - a.covered)) {
			const top = LANE * this.laneOf(region);

			this.ink(region.colour, this.view.region === null || chosen(region) ? 1 : 0.45);
			this.fillSpans(region, top, LANE - 2);
			this.paintName(pen, region, top);
		}
		this.ink("bad");
		for (const incident of this.side.troubles)
			this.fillSpans(incident, LANE * this.depth, LANE / 2 - 2, 3);
	}

	explain(start, end) {
		const reach = 2 * (end - start);

		return explainMarks(this.side, this.side.troubles, start - reach, end + reach);
	}

	click(start, end, y) {
		const [region] = this.side.regions.filter(each =>
			this.laneOf(each) === Math.floor(y / LANE) && spansIn(each, start, end).length)
			.sort((a, b) => a.covered - b.covered);

		this.onchoose(region && region.name !== this.view.region ? region.name : null);
	}
}

// One row's mean as a line, in a band from its lowest sample to its highest.
// It has the scale of all of "peers", which are the same row in both recordings.
class Plot extends Chart {
	constructor(view, row, peers) {
		super(view, peers.length > 1 ? 64 : 92, `${row.name} through time`);
		Object.assign(this, { row, peers, side: row.side });
	}

	paintRegions() {
		for (const region of this.side.regions) {
			if (this.view.region === null ? region.tints : region.name === this.view.region) {
				this.ink(region.colour, Number(colour("tint")));
				this.fillSpans(region, 0, this.height);
			}
		}
	}

	// A dip would pass for less traffic, so it says which block is lacking, when and why.
	paintLacking(pen) {
		const lacking = this.row.troubles.filter(trouble => !("count" in trouble))
			.map(trouble => [trouble, spansIn(trouble, this.view.start, this.view.end)[0]])
			.filter(([, span]) => span);

		lacking.slice(0, 2).forEach(([{ block, meaning }, span], i) => {
			const times = span.map(time => clock(time, this.side.interval)).join(" to ");
			const text = `${block}, ${times}: ${meaning}`, width = pen.measureText(text).width + 6;
			const left = Math.max(0, Math.min(this.place(span)[0], this.width - width));

			this.ink("paper", 0.8);
			pen.fillRect(left, 13 * i, width, 13);
			this.ink("bad");
			pen.fillText(text, left + 3, 7 + 13 * i, this.width - 6);
		});
	}

	paintLine(pen, columns, y) {
		this.ink(this.side.colour, 0.45);
		columns.forEach((point, x) => point &&
			pen.fillRect(x, y(point.max), 1, y(point.min) - y(point.max)));
		this.ink(this.side.colour);
		pen.lineWidth = 1.5;
		pen.lineJoin = "round";
		pen.beginPath();
		columns.forEach((point, x) => {
			if (point && !columns[x - 1])
				pen.moveTo(x, y(point.mean));
			if (point)
				pen.lineTo(x + 0.75, y(point.mean));
		});
		pen.stroke();
		this.ink("warn", 0.7);
		columns.forEach((point, x) => point && point.counted < 1 && x % 4 < 2 &&
			pen.fillRect(x, this.height - 2, 1, 2));
	}

	paint(pen) {
		const [low, most] = rangeInView(this.view, this.peers), top = most > low ? most : 1;
		const { step } = ticks(low, top, this.height / 20);
		const high = step * Math.ceil(top / step - 1e-3);
		const y = value => this.height - 4 - (value - low) / (high - low) * (this.height - 14);
		const levels = ticks(low, high, 1.001 * (high - low) / step).values;

		this.paintRegions();
		this.ink("grid");
		for (const time of this.timeTicks().values)
			pen.fillRect(Math.round(this.view.x(time, this.width)), 0, 1, this.height);
		for (const level of levels)
			pen.fillRect(0, Math.round(y(level)), this.width, 1);
		this.paintRuns(this.side);
		for (const incident of this.row.troubles) {
			this.ink("bad", 0.15);
			this.fillSpans(incident, 0, this.height, 3);
			this.ink("bad");
			this.fillSpans(incident, 0, 4, 3);
		}
		this.paintLine(pen, this.row.line.columns(this.view, this.width), y);
		this.paintLacking(pen);

		// The scale is beside the canvas, where it hides nothing of the line.
		this.node.replaceChildren(this.canvas, ...levels.map(level => {
			const label = el("span.level", number(level).replace(/(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)/, "$1"));

			label.style.top = `${y(level)}px`;
			return label;
		}));
	}

	explain(start, end) {
		return [
			this.peers.map(row => el("div.pair", row.side.label &&
				el("span", swatch(row.side.colour), row.side.label),
			el("div", explainValue(row, start, end)))),
			explainMarks(this.side, this.row.troubles, start, end),
		];
	}
}

// A strip for each of some blocks, the stronger the higher its highest sample in that pixel.
class Strips extends Chart {
	constructor(view, rows, peers) {
		super(view, STRIP * rows.length,
			`${rows[0].name} through time, in ${plural(rows.length, "block")}`);
		Object.assign(this, { rows, peers, side: rows[0].side });
		this.legend = el("span.dim");
	}

	paint(pen) {
		const [low, high] = rangeInView(this.view, this.peers);

		this.rows.forEach((row, i) => {
			this.ink(this.side.colour);
			row.line.columns(this.view, this.width).forEach((point, x) => {
				pen.globalAlpha = point ? 0.06 + 0.94 * ((point.max - low) / (high - low) || 0) : 0;
				pen.fillRect(x, STRIP * i, 1, STRIP - 2);
			});
			this.ink("bad");
			for (const incident of row.troubles)
				this.fillSpans(incident, STRIP * i, STRIP - 2, 3);
		});
		this.paintRuns(this.side);
		this.legend.replaceChildren(el("span", `${number(low)} `, el(`span.ramp.${this.side.colour}`),
			" ", quantity(high, this.rows[0].sample_unit),
			`, highest in each ${duration(Math.max(this.side.step, this.view.length / this.width))}`));
	}

	explain(start, end, y) {
		const row = this.rows[Math.max(0, Math.min(this.rows.length - 1, Math.floor(y / STRIP)))];

		return [el("div", `${row.block}, overall `, quantity(row.mean, row.sample_unit)),
			explainValue(row, start, end),
			explainMarks(this.side, row.troubles, start, end)];
	}
}
