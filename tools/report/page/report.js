// SPDX-License-Identifier: GPL-2.0-only
// The document of "bfpmu report --format json", linked up for the page.
// Names are the user's and may be "__proto__", so they are only ever keys of a Map.
/* global Line */
/* exported readReport, figureOf, changeOf */

const REGION_COLOURS = 8;

function keyOf(row) {
	return JSON.stringify([row.name, row.block]);
}

function withParts(rows) {
	return rows.flatMap(row => [row, ...row.parts]);
}

function byKey(rows) {
	return new Map(rows.map(row => [keyOf(row), row]));
}

function linkRegions(side, colours) {
	side.regionNamed = new Map(side.regions.map(region => [region.name, region]));
	for (const region of side.regions) {
		const parent = side.regionNamed.get(region.parent) || { depth: -1 };

		if (!colours.has(region.name))
			colours.set(region.name, `region${colours.size % REGION_COLOURS}`);
		region.colour = colours.get(region.name);
		region.depth = parent.depth + 1;
		withParts(region.metrics).forEach(figure => { figure.side = side; });
		region.covered = region.spans.reduce((sum, span) => sum + span[1] - span[0], 0);
		region.figures = byKey(withParts(region.metrics));
		// The charts are tinted by the outermost regions that tell one time from another.
		region.tinted = parent.tints || parent.tinted;
		region.tints = !region.tinted && (region.covered < 0.95 * side.seconds ||
			!side.regions.some(other => other.parent === region.name));
	}
}

function linkRows(side, lines) {
	side.troubles = [...side.incidents, ...side.lacking];
	withParts(side.metrics).forEach((row, i) => {
		row.side = side;
		row.line = new Line(lines[i], side);
		row.troubles = side.troubles.filter(trouble => row.blocks.includes(trouble.block));
	});
}

// A metric or an event: in each recording, its one row or those of each core or port.
function gatherMetrics(sides) {
	const metrics = new Map();

	sides.forEach((side, i) => side.metrics.forEach(row => {
		if (!metrics.has(row.name))
			metrics.set(row.name, { name: row.name, first: row, rows: sides.map(() => []) });
		metrics.get(row.name).rows[i].push(row);
	}));
	return [...metrics.values()].map(metric => ({
		...metric,
		isSingle: metric.rows.flat().every(row => row.block === metric.first.block),
		// A port has dozens of error counters, and most stay at zero.
		isQuiet: metric.rows.flat().every(row => row.value === 0 && !row.peak && !row.min &&
			row.doubts.every(kind => kind === "estimated")),
	}));
}

function readReport(json, lines) {
	const comparison = json.comparison, colours = new Map(), scopes = new Map();
	const sides = comparison ? [json.base, json.new] : [json];

	sides.forEach((side, i) => {
		side.label = comparison ? ["base", "new"][i] : "";
		side.colour = side.label || "base";
		linkRegions(side, colours);
		linkRows(side, lines[i]);
	});
	for (const scope of comparison ? [comparison, ...comparison.regions] : []) {
		scope.changes = byKey(scope.metrics);
		scopes.set(scope === comparison ? null : scope.name, scope);
	}
	return { sides, comparison, scopes, colours, metrics: gatherMetrics(sides) };
}

// Over the region of that name, or over the whole recording for null. Undefined if it has none.
// A region leaves out the rows of a port that are zero throughout.
function figureOf(row, name) {
	const region = row.side.regionNamed.get(name);

	return name === null ? row : region && (region.figures.get(keyOf(row)) || row);
}

function changeOf(report, row, name) {
	return report.scopes.get(name).changes.get(keyOf(row)) ||
		report.comparison.changes.get(keyOf(row));
}
