'use strict';

// The document that flame/page.c writes. The scripts of this folder are joined into one.
//
// Its long strings are numbers in base 31. A list of cells is a count, and then for each the step
// from the last slice and a weight. A slice is lane * buckets + bucket.

/**
 * @typedef {{label: string, from: number, to: number}} Color
 *
 * @typedef {object} PackedEvent
 * @property {string} name
 * @property {number} samples
 * @property {boolean} isTime
 * @property {string} idle The threads that were left out, in words, or nothing.
 * @property {number} unit The period that a weight of 1 stands for.
 * @property {{comm: string, tid: number}[]} lanes Threads, or the old and the new side.
 * @property {number} buckets
 * @property {number} bucketNs
 * @property {string[]} texts By name.
 * @property {string[]} objects
 * @property {string} origins For each name: object * the number of kinds + kind.
 * @property {string} upright A count; then for each node in preorder its name, depth and own cells.
 * @property {string} inverted The same.
 * @property {string} functions For each: its name, its total cells and its own cells.
 * @property {number} leftOut How many functions were too light to list.
 *
 * @typedef {object} Page
 * @property {string} title
 * @property {boolean} inverted
 * @property {number[]} runs By side.
 * @property {number} fullChange
 * @property {Color[]} kinds
 * @property {Color[]} changes
 * @property {PackedEvent[]} events
 */

/** @param {string} id */
function element(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Page} */
const PAGE = JSON.parse(element('data').textContent || '');
const IS_DIFF = PAGE.runs.length > 1;
const THIN = PAGE.kinds.findIndex(kind => kind.label === 'thin frames');

class Numbers {
	/** @param {string} text */
	constructor(text) {
		this.text = text;
		this.at = 0;
	}

	next() {
		const base = 31, moreDigits = 61, lastDigit = 93;

		for (let value = 0, scale = 1; ; scale *= base) {
			const code = this.text.charCodeAt(this.at++);

			if (!(code < lastDigit))
				return value + (code - lastDigit) * scale;
			value += (code - moreDigits) * scale;
		}
	}
}

/** Lists of weights by slice. */
class Cells {
	/** @param {Numbers} source */
	constructor(source) {
		this.source = source;
		this.starts = [0];
		this.slices = new Uint32Array(source.text.length >> 1);
		this.weights = new Float64Array(source.text.length >> 1);
	}

	readList() {
		let at = this.starts[this.starts.length - 1];

		for (let left = this.source.next(), slice = 0; left > 0; left--, at++) {
			this.slices[at] = slice += this.source.next();
			this.weights[at] = this.source.next();
		}
		this.starts.push(at);
	}

	/** @param {Float64Array} factors By slice. */
	sums(factors) {
		const { starts, slices, weights } = this;
		const sums = new Float64Array(starts.length - 1);

		for (let list = 0, at = 0; list < sums.length; list++)
			for (; at < starts[list + 1]; at++)
				sums[list] += weights[at] * factors[slices[at]];
		return sums;
	}

	/**
	 * @param {Float64Array} sums By slice.
	 * @param {number} first
	 * @param {number} end
	 */
	addLists(sums, first, end) {
		for (let at = this.starts[first]; at < this.starts[end]; at++)
			sums[this.slices[at]] += this.weights[at];
	}
}

class Tree {
	/** @param {string} packed */
	constructor(packed) {
		const numbers = new Numbers(packed);
		const path = [-1];

		this.count = numbers.next();
		this.names = new Uint32Array(this.count);
		this.depths = new Uint32Array(this.count);
		this.parents = new Int32Array(this.count);
		/** One past each node's last descendant. */
		this.ends = new Uint32Array(this.count);
		this.cells = new Cells(numbers);
		for (let node = 0; node < this.count; node++) {
			this.names[node] = numbers.next();
			this.depths[node] = numbers.next();
			this.parents[node] = path[this.depths[node]];
			path[this.depths[node] + 1] = node;
			this.ends[node] = node + 1;
			this.cells.readList();
		}
		for (let node = this.count - 1; node > 0; node--) {
			const parent = this.parents[node];

			this.ends[parent] = Math.max(this.ends[parent], this.ends[node]);
		}
	}

	/** @param {Float64Array} factors By slice. */
	weigh(factors) {
		const self = this.cells.sums(factors);
		const total = self.slice();

		for (let node = this.count - 1; node > 0; node--)
			total[this.parents[node]] += total[node];
		return { self, total };
	}
}

class EventData {
	/** @param {PackedEvent} packed */
	constructor(packed) {
		const origins = new Numbers(packed.origins);
		const functions = new Numbers(packed.functions);

		this.packed = packed;
		this.sliceCount = packed.lanes.length * packed.buckets;
		this.names = packed.texts.map(text => {
			const origin = origins.next();
			const object = packed.objects[Math.floor(origin / PAGE.kinds.length)];

			return { text, object, kind: origin % PAGE.kinds.length };
		});
		/** @type {number[]} The name of each function. */
		this.functions = [];
		/** Two lists for each function: total and self. */
		this.functionCells = new Cells(functions);
		while (functions.at < packed.functions.length) {
			this.functions.push(functions.next());
			this.functionCells.readList();
			this.functionCells.readList();
		}
		/** @type {Tree[]} */
		this.trees = [];
	}

	/** @param {boolean} inverted */
	tree(inverted) {
		const packed = inverted ? this.packed.inverted : this.packed.upright;

		return this.trees[+inverted] || (this.trees[+inverted] = new Tree(packed));
	}
}

/** @type {EventData[]} */
const unpackedEvents = [];

/** @param {number} index */
function eventData(index) {
	return unpackedEvents[index] || (unpackedEvents[index] = new EventData(PAGE.events[index]));
}
