// SPDX-License-Identifier: GPL-2.0-only
// A row's time line: unpacking what format/html.c wrote, and reducing it to pixels.
/* exported Line */

// Each value is the three high bytes of a float, in base64.
function unpack(text) {
	const bytes = atob(text), bits = new Uint32Array(bytes.length / 3);

	for (let i = 0; i < bits.length; i++) {
		bits[i] = bytes.charCodeAt(3 * i) << 24 | bytes.charCodeAt(3 * i + 1) << 16 |
			bytes.charCodeAt(3 * i + 2) << 8;
	}
	return new Float32Array(bits.buffer);
}

class Line {
	constructor(packed, { start, step, seconds }) {
		Object.assign(this, { packed, start, step, seconds });
	}

	// Most lines are of single blocks and are never looked at, so each is unpacked when needed.
	get steps() {
		if (!this.unpacked) {
			const { mean, min, max, counted, over, under } = this.packed, means = unpack(mean);

			this.unpacked = {
				mean: means,
				min: min ? unpack(min) : means,
				max: max ? unpack(max) : means,
				counted: counted ? unpack(counted) : null,
				ratio: over ? [unpack(over), unpack(under)] : null,
			};
		}
		return this.unpacked;
	}

	// The first step that touches a stretch of time, and the one after the last.
	stepsIn(start, end) {
		const count = this.steps.mean.length;
		const [from, to] = [start, end].map(time => (time - this.start) / this.step);
		// The last step ends with the recording, which may be a little before or after its edge.
		const first = start >= this.start + this.seconds ? Infinity :
			Math.min(count - 1, Math.max(0, Math.floor(from + 1e-6)));

		return [first, Math.min(count, Math.max(first + 1, Math.ceil(to - 1e-6)))];
	}

	// The value of its formula over those steps, and for a rate what that adds up to.
	figure(start, end) {
		const { mean, ratio } = this.steps, [first, last] = this.stepsIn(start, end);
		const sum = values => values.slice(first, last).reduce((all, value) => all + (value || 0), 0);
		const all = this.over(start, end);
		const beyond = last === mean.length ? (this.seconds - last * this.step) * (mean[last - 1] || 0) : 0;

		return all && { ...all, total: sum(mean) * this.step + beyond,
			mean: ratio ? sum(ratio[0]) / sum(ratio[1]) : all.mean };
	}

	// All those steps as one. Null if they have no sample.
	over(start, end) {
		const { min, mean, max, counted } = this.steps, [first, last] = this.stepsIn(start, end);
		const all = { min: Infinity, mean: 0, max: -Infinity, counted: 1 };
		let count = 0;

		for (let i = first; i < last; i++) {
			if (isNaN(mean[i]))
				continue;
			all.min = Math.min(all.min, min[i]);
			all.max = Math.max(all.max, max[i]);
			all.mean += (mean[i] - all.mean) / ++count;
			all.counted = Math.min(all.counted, counted ? counted[i] : 1);
		}
		return count ? all : null;
	}

	// The same for each pixel. No step is skipped, so a peak shows at any zoom.
	columns(view, width) {
		const each = (view.end - view.start) / width;

		return Array.from({ length: width },
			(_, x) => this.over(view.start + x * each, view.start + (x + 1) * each));
	}
}
