// SPDX-License-Identifier: GPL-2.0-only
// Elements, numbers and times.
/* exported el, table, isNumber, number, quantity, duration, clock, signed, ticks, plural */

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

// It scrolls sideways by itself, so that the page need not.
function table(heads, rows) {
	return el("div.scroll", { tabIndex: 0 },
		el("table", el("thead", el("tr", heads)), el("tbody", rows)));
}

function isNumber(value) {
	return typeof value === "number" && isFinite(value);
}

// Three digits. A value that is not zero never reads as zero.
function number(value) {
	const size = Math.abs(value);

	if (!isNumber(value))
		return "\u2013";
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
		return "\u2013";
	return (size < 0.05 ? "" : percent < 0 ? "\u2212" : "+") +
		(size < 100 ? size.toFixed(1) : number(size)) + "%";
}

function plural(count, noun) {
	return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function duration(seconds) {
	if (!isNumber(seconds))
		return "\u2013";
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
