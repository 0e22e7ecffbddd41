// What the user has chosen, which lives in the URL's fragment, and the figures that follow from it.

/** @typedef {Record<string, string>} Choices */

/** @returns {Choices} */
function readChoices() {
	return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/**
 * @param {string | undefined} text
 * @param {number} count
 * @param {number} otherwise
 */
function indexBelow(text, count, otherwise) {
	return text && /^\d+$/.test(text) && +text < count ? +text : otherwise;
}

/**
 * Finds the text both as it is and as a regular expression. Capitals make case count.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
	const flags = text === text.toLowerCase() ? 'i' : '';
	const patterns = [new RegExp(escapePattern(text), flags)];

	try {
		// As an expression, [unknown] or [JIT] would match nearly everything.
		if (!/^\[[^\]]*\]?$/.test(text))
			patterns.push(new RegExp(text, flags));
	} catch (error) {
		// Half-typed expressions, and names such as operator++, are still good as text.
	}
	return name => patterns.some(pattern => pattern.test(name));
}

/** @param {string} text */
function escapePattern(text) {
	return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

class View {
	/** @param {Choices} choices */
	constructor(choices) {
		this.event = indexBelow(choices.event, PAGE.events.length, 0);
		this.data = eventData(this.event);

		const { lanes, buckets } = this.data.packed;
		const [first, last] = (choices.range || '').split('-');

		this.inverted = choices.invert ? choices.invert === '1' : PAGE.inverted;
		this.tree = this.data.tree(this.inverted);
		this.lane = IS_DIFF ? -1 : indexBelow(choices.thread, lanes.length, -1);
		this.firstBucket = indexBelow(first, buckets, 0);
		this.lastBucket = Math.max(this.firstBucket, indexBelow(last, buckets, buckets - 1));
		this.hasRange = this.lastBucket - this.firstBucket + 1 < buckets;
		this.sides = PAGE.runs.map((_, side) => {
			const factors = this.factors(side);
			const functions = this.data.functionCells.sums(factors);

			return { ...this.tree.weigh(factors), functions };
		});
		/** The side that gives the widths. */
		this.shown = this.sides[choices.widths === 'old' ? 0 : this.sides.length - 1];
		this.total = this.shown.total[0];
		this.zoom = indexBelow(choices.zoom, this.tree.count, 0);
		while (this.zoom && !this.shown.total[this.zoom])
			this.zoom = this.tree.parents[this.zoom];
		this.search = choices.search || '';

		const matches = matcher(this.search);

		/** By name. */
		this.matches = this.data.names.map((name, id) =>
			this.search !== '' && id > 0 && name.kind !== THIN && matches(name.text));
	}

	/**
	 * The period that a weight of 1 adds, by slice.
	 * @param {number} side
	 */
	factors(side) {
		const { lanes, buckets, unit } = this.data.packed;
		const factors = new Float64Array(this.data.sliceCount);

		for (let lane = 0; lane < lanes.length; lane++)
			if (IS_DIFF ? lane === side : this.lane < 0 || lane === this.lane)
				factors.fill(unit / PAGE.runs[side], lane * buckets + this.firstBucket,
					lane * buckets + this.lastBucket + 1);
		return factors;
	}

	/** @param {number} node */
	name(node) {
		return this.data.names[this.tree.names[node]];
	}

	/** @param {number} node */
	children(node) {
		const children = [];

		for (let child = node + 1; child < this.tree.ends[node]; child = this.tree.ends[child])
			if (this.shown.total[child])
				children.push(child);
		return children;
	}

	/** The matching nodes that have no matching ancestor. */
	outermostMatches() {
		const found = [];

		for (let node = 0; node < this.tree.count;)
			if (this.matches[this.tree.names[node]]) {
				found.push(node);
				node = this.tree.ends[node];
			} else {
				node++;
			}
		return found;
	}

	/**
	 * The least and the most that the samples with a match can weigh. They differ where thin frames
	 * hide whether two matching functions were in the same stack.
	 */
	matchedBounds() {
		const { tree, shown } = this;
		const drawn = new Float64Array(this.matches.length);
		const coveredTo = new Uint32Array(this.matches.length);
		const union = this.outermostMatches().reduce((sum, node) => sum + shown.total[node], 0);
		let least = union, most = union, own = 0;

		tree.names.forEach((name, node) => {
			if (node >= coveredTo[name]) {
				drawn[name] += shown.total[node];
				coveredTo[name] = tree.ends[node];
			}
		});
		this.data.functions.forEach((name, id) => {
			if (this.matches[name]) {
				least = Math.max(least, shown.functions[2 * id]);
				most += shown.functions[2 * id] - drawn[name];
				own += shown.functions[2 * id + 1];
			}
		});
		return [Math.max(least, own), Math.min(most, this.total)];
	}

	/** @param {number} period */
	percent(period) {
		return `${(this.total ? 100 * period / this.total : 0).toFixed(2)}%`;
	}

	/** @param {number} period */
	amount(period) {
		return this.data.packed.isTime ? formatTime(period) :
			formatScaled(period, ['', ' k', ' M', ' G', ' T', ' P']);
	}
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand of the one before.
 */
function formatScaled(value, units) {
	let step = 0;

	for (; Math.abs(value) >= 1000 && step < units.length - 1; step++)
		value /= 1000;
	return +value.toPrecision(4) + units[step];
}

/** @param {number} ns */
function formatTime(ns) {
	return ns ? formatScaled(ns, [' ns', ' µs', ' ms', ' s']) : '0';
}

/**
 * @param {number} before
 * @param {number} after
 */
function formatChange(before, after) {
	if (!before || !after)
		return before ? 'gone' : after ? 'new' : '';
	if (after >= 10 * before)
		return `×${Math.round(after / before)}`;
	return `${after >= before ? '+' : ''}${(100 * (after / before - 1)).toFixed(1)}%`;
}
