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
	constructor(packed, step, seconds) {
		Object.assign(this, { packed, step, seconds });
	}

	// Most lines are of single blocks and are never looked at, so each is unpacked when needed.
	get steps() {
		if (!this.unpacked) {
			const { mean, min, max, counted } = this.packed, means = unpack(mean);

			this.unpacked = {
				mean: means,
				min: min ? unpack(min) : means,
				max: max ? unpack(max) : means,
				counted: counted ? unpack(counted) : null,
			};
		}
		return this.unpacked;
	}

	// All the steps that touch a stretch of time, as one. Null if they have no sample.
	over(start, end) {
		const { min, mean, max, counted } = this.steps;
		// The last step ends with the recording, which may be a little before or after its edge.
		const first = start >= this.seconds ? Infinity :
			Math.min(mean.length - 1, Math.max(0, Math.floor(start / this.step + 1e-6)));
		const last = Math.min(mean.length, Math.max(first + 1, Math.ceil(end / this.step - 1e-6)));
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
