// SPDX-License-Identifier: GPL-2.0-only
// Elements, numbers and times.
/* exported el, table, isNumber, number, quantity, duration, clock, signed, ticks, plural */

// A dash would pass for a minus sign.
const NO_VALUE = "n/a";

// The only way in which anything gets into the page: a string becomes text, never markup.
// "tag" is as in "td.number.dim".
function el(tag, ...children) {
	const [name, ...classes] = tag.split(".");
	const node = document.createElement(name);

	node.classList.add(...classes);
	for (const child of children.flat(Infinity)) {
		if (child instanceof Node || typeof child === "string")
			node.append(child);
		else if (child)
			Object.assign(node, child);
	}
	return node;
}

// It scrolls sideways by itself, so that the page need not. A narrow screen stacks the cells of a
// comparison instead, each under its heading.
function table(heads, rows, isCompared) {
	const node = el(isCompared ? "table.compared" : "table",
		el("thead", el("tr", heads)), el("tbody", rows));

	for (const cell of isCompared ? node.querySelectorAll("td.number") : [])
		cell.dataset.head = node.rows[0].cells[cell.cellIndex].textContent;
	return el("div.scroll", { tabIndex: 0 }, node);
}

function isNumber(value) {
	return typeof value === "number" && isFinite(value);
}

// Three digits. A value that is not zero never reads as zero.
function number(value) {
	const size = Math.abs(value);

	if (!isNumber(value))
		return NO_VALUE;
	if (size >= 1e15 || (size && size < 1e-4))
		return value.toExponential(2);
	for (const [factor, prefix] of [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]]) {
		if (size >= 0.9995 * factor && size >= 1e4)
			return (value / factor).toPrecision(3) + prefix;
	}
	return size >= 99.95 || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(3);
}

function quantity(value, unit) {
	return [number(value), isNumber(value) && unit ? el("span.unit", "\u00a0" + unit) : ""];
}

function signed(percent) {
	const size = Math.abs(percent);

	if (!isNumber(percent))
		return NO_VALUE;
	return (size < 0.05 ? "" : percent < 0 ? "\u2212" : "+") +
		(size < 100 ? size.toFixed(1) : number(size)) + "%";
}

function plural(count, noun) {
	return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function duration(seconds) {
	if (!isNumber(seconds))
		return NO_VALUE;
	if (seconds >= 120)
		return clock(seconds, 1);
	if (seconds && seconds < 1e-3)
		return `${number(seconds * 1e6)}\u00a0\u00b5s`;
	return seconds && seconds < 1 ? `${number(seconds * 1e3)}\u00a0ms` : `${number(seconds)}\u00a0s`;
}

// A time since the start, with enough digits to tell it from one that is "precision" later.
function clock(seconds, precision) {
	const digits = Math.min(6, Math.max(0, Math.ceil(-Math.log10(precision) - 1e-9)));
	const time = Number(seconds.toFixed(digits)), minutes = Math.floor(time / 60);
	const two = text => String(text).replace(/^\d(?!\d)/, "0$&");

	if (time < 60)
		return `${time.toFixed(digits)}\u00a0s`;
	return `${Math.floor(minutes / 60)}:${two(minutes % 60)}:${two((time % 60).toFixed(digits))}`;
}

// Round values from "low" to "high", about "count" of them at most, and the step between them.
function ticks(low, high, count, isTime) {
	const least = (high - low) / count, power = 10 ** Math.floor(Math.log10(least));
	const hours = 3600 * Math.ceil(least / 3600);
	const steps = isTime && least > 10 ? [15, 30, 60, 120, 300, 600, 900, 1800, hours] :
		[1, 2, 5, 10].map(factor => factor * power);
	const step = steps.find(candidate => candidate >= least), values = [];

	for (let i = Math.ceil(low / step - 1e-9); i * step <= high + step * 1e-9; i++)
		values.push(Number((i * step).toPrecision(12)));
	return { step, values };
}
