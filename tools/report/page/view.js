// SPDX-License-Identifier: GPL-2.0-only
// The stretch of time that all charts show, and the pointer and keys that change it.
/* global el, clock */
/* exported View */

const LEAST_DRAG = 5;

class View {
	// "step" is the finest that any time line has.
	constructor(first, seconds, step) {
		this.first = first;
		this.seconds = seconds;
		this.step = step;
		this.start = first;
		this.end = first + seconds;
		this.region = null;	// the name of the one to bring out
		this.charts = new Map();
		this.visible = new Set();
		this.onchange = () => {};
		this.tip = document.body.appendChild(el("div.tip", { hidden: true }));

		// A recording can have hundreds of rows, so only those on the screen are drawn.
		this.observer = new IntersectionObserver(entries => {
			for (const entry of entries)
				this.visible[entry.isIntersecting ? "add" : "delete"](entry.target);
			this.draw(false);
		}, { rootMargin: "300px" });
		addEventListener("resize", () => this.redraw());
		addEventListener("scroll", () => this.point(null));
		addEventListener("beforeprint", () => this.print(true));
		addEventListener("afterprint", () => this.print(false));
		matchMedia("(prefers-color-scheme: dark)").addListener(() => this.redraw());
	}

	// A canvas keeps the colours and the width that it was drawn with, so those of paper come first.
	print(isPrinting) {
		document.documentElement.classList.toggle("printing", isPrinting);
		this.charts.forEach(chart => chart.draw());
	}

	get length() {
		return this.end - this.start;
	}

	get isZoomed() {
		return this.length < 0.999999 * this.seconds;
	}

	x(time, width) {
		return (time - this.start) / this.length * width;
	}

	set(start, end) {
		const length = Math.min(this.seconds, Math.max(end - start, 8 * this.step));

		this.start = Math.max(this.first,
			Math.min((start + end - length) / 2, this.first + this.seconds - length));
		this.end = this.start + length;
		this.redraw();
	}

	zoom(factor, at = (this.start + this.end) / 2) {
		if (factor > 1 || this.length > 8.001 * this.step)
			this.set(at - (at - this.start) * factor, at + (this.end - at) * factor);
	}

	pan(share) {
		this.set(this.start + share * this.length, this.end + share * this.length);
	}

	reset() {
		this.set(this.first, this.first + this.seconds);
	}

	redraw() {
		this.charts.forEach(chart => { chart.stale = true; });
		this.point(null);
		this.onchange();
		if (!this.frame)
			this.frame = requestAnimationFrame(() => this.draw(true));
	}

	draw(isFrame) {
		if (isFrame)
			this.frame = 0;
		for (const [node, chart] of this.charts) {
			if (!node.isConnected) {
				this.observer.unobserve(node);
				this.visible.delete(node);
				this.charts.delete(node);
			} else if (chart.stale && this.visible.has(node)) {
				chart.stale = false;
				chart.draw();
			}
		}
	}

	// Mark a moment, or a stretch while it is dragged over, on all the charts at once.
	point(from, to = from) {
		const style = document.body.style;

		document.body.classList.toggle("pointing", from !== null);
		if (from === null) {
			this.tip.hidden = true;
			return;
		}
		style.setProperty("--from", `${this.x(Math.min(from, to), 100)}%`);
		style.setProperty("--to", `${100 - this.x(Math.max(from, to), 100)}%`);
	}

	explain(chart, event, time, box) {
		const pixel = this.length / box.width, tip = this.tip;
		const room = document.documentElement.clientWidth;

		tip.replaceChildren(el("div", el("div.dim", clock(time, Math.max(pixel, this.step))),
			chart.explain(time - pixel / 2, time + pixel / 2, event.clientY - box.top)));
		tip.hidden = false;
		tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, room - tip.offsetWidth - 4))}px`;
		tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
	}

	// A chart has a node, draw(), explain(start, end, y) and perhaps click(start, end, y).
	add(chart) {
		const node = chart.node;
		const timeOf = event => {
			const box = node.getBoundingClientRect();
			const share = Math.max(0, Math.min(1, (event.clientX - box.left) / box.width));

			return this.start + share * this.length;
		};
		let grip = null;

		node.onpointerdown = event => {
			if (event.button)
				return;
			grip = { x: event.clientX, time: timeOf(event) };
			node.setPointerCapture(event.pointerId);
			node.onpointermove(event);
		};
		node.onpointermove = event => {
			this.point(timeOf(event), grip ? grip.time : timeOf(event));
			this.explain(chart, event, timeOf(event), node.getBoundingClientRect());
		};
		node.onpointerup = event => {
			const time = timeOf(event), box = node.getBoundingClientRect();
			const reach = this.length / box.width;

			if (grip && Math.abs(event.clientX - grip.x) >= LEAST_DRAG)
				this.set(Math.min(grip.time, time), Math.max(grip.time, time));
			else if (grip && chart.click)
				chart.click(time - reach, time + reach, event.clientY - box.top);
			grip = null;
		};
		node.onpointercancel = () => { grip = null; };
		// A finger leaves as it is lifted, which is when its reading is wanted.
		node.onpointerleave = event => event.pointerType === "touch" || this.point(null);
		node.ondblclick = () => this.reset();
		node.addEventListener("wheel", event => this.wheel(event, timeOf(event)), { passive: false });
		node.onkeydown = event => this.key(event);

		chart.stale = true;
		this.charts.set(node, chart);
		this.observer.observe(node);
		return node;
	}

	// The wheel alone scrolls the page. A pinch on a touchpad comes as the wheel with Ctrl.
	wheel(event, time) {
		if (event.ctrlKey || event.metaKey)
			this.zoom(1.01 ** Math.max(-30, Math.min(30, event.deltaY)), time);
		else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
			this.pan((event.deltaX || event.deltaY) / 800);
		else
			return;
		event.preventDefault();
	}

	key(event) {
		const action = {
			"+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
			"ArrowLeft": () => this.pan(-0.25), "ArrowRight": () => this.pan(0.25),
			"0": () => this.reset(),
		}[event.key];

		if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
			event.preventDefault();
			action();
		}
	}
}
