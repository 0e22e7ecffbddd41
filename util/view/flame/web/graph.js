// The graph. Its canvas is as tall as the window, and is drawn again as the stacks scroll past.

const ROW_HEIGHT = 18;
const THINNEST_PIXELS = 0.3;
const LABEL_COLOR = '#16191e';

/** @typedef {{node: number, x: number, width: number}} Box */

class Graph {
	constructor() {
		this.scroller = element('scroller');
		this.canvas = element('graph');
		/** @type {Box[][]} By depth, from left to right. */
		this.rows = [];
		/** The node that the keyboard is at, or -1. */
		this.cursor = -1;
		this.scroller.addEventListener('scroll', () => this.draw());
		this.canvas.addEventListener('pointermove', event => this.hover(event));
		this.canvas.addEventListener('pointerleave', () => this.hover(null));
		this.canvas.addEventListener('click', event => {
			const node = this.nodeAt(event);

			this.cursor = -1;
			this.hover(null);
			if (node >= 0)
				this.zoomTo(node);
		});
	}

	/** @param {number} node */
	zoomTo(node) {
		choose({ zoom: node > 0 ? String(node) : '' });
	}

	placeBoxes() {
		const { tree, zoom, shown } = view;
		const fullWidth = this.canvas.clientWidth;
		const scale = fullWidth / shown.total[zoom];
		/** @type {number[]} By depth. */
		const nextX = [];

		this.rows = [];
		for (let node = tree.parents[zoom]; node >= 0; node = tree.parents[node])
			this.rows[tree.depths[node]] = [{ node, x: 0, width: fullWidth }];
		for (let node = zoom; node < tree.ends[zoom];) {
			const depth = tree.depths[node];
			const x = nextX[depth] || 0;
			const width = shown.total[node] * scale;

			nextX[depth] = x + width;
			nextX[depth + 1] = x;
			if (width >= THINNEST_PIXELS) {
				(this.rows[depth] || (this.rows[depth] = [])).push({ node, x, width });
				node++;
			} else {
				node = tree.ends[node];
			}
		}
	}

	/** @param {View | undefined} previous */
	update(previous) {
		const { scroller } = this;
		const sameTree = previous && previous.tree === view.tree;
		const fromBottom = scroller.scrollHeight - scroller.scrollTop;

		this.placeBoxes();
		this.canvas.style.height = `${scroller.clientHeight}px`;
		element('extent').style.height = `${(this.rows.length + 1) * ROW_HEIGHT}px`;
		if (!sameTree)
			this.cursor = -1;
		if (!view.inverted)
			scroller.scrollTop = scroller.scrollHeight - (sameTree ? fromBottom : 0);
		else if (!sameTree)
			scroller.scrollTop = 0;
		if (!previous || previous.zoom !== view.zoom)
			this.reveal(view.tree.depths[view.zoom], 0.6 * scroller.clientHeight);
		this.canvas.setAttribute('aria-label', view.children(view.zoom).slice(0, 20).map(node =>
			`${view.name(node).text} ${view.percent(view.shown.total[node])}`).join(', '));
		this.showStatus(this.cursor);
		this.draw();
	}

	/**
	 * The top of a row, on the canvas.
	 * @param {number} depth
	 */
	rowY(depth) {
		const offset = 6 + depth * ROW_HEIGHT;

		return (view.inverted ? offset : this.scroller.scrollHeight - offset - ROW_HEIGHT) -
			this.scroller.scrollTop;
	}

	/**
	 * @param {number} depth
	 * @param {number} room Pixels to keep in sight for the rows that follow it.
	 */
	reveal(depth, room) {
		const top = this.rowY(depth) - (view.inverted ? 0 : room);
		const below = top + ROW_HEIGHT + room - this.scroller.clientHeight;

		this.scroller.scrollTop += top < 0 ? top : Math.max(below, 0);
	}

	draw() {
		const context = freshContext(this.canvas);
		const style = { match: themeValue('match'), letter: context.measureText('m').width };

		if (!view.total) {
			context.fillStyle = themeValue('muted');
			context.fillText('No samples match.', 0, 24);
		}
		context.strokeStyle = themeValue('text');
		context.lineWidth = 2;
		this.rows.forEach((boxes, depth) => {
			const y = this.rowY(depth);

			context.globalAlpha = depth < view.tree.depths[view.zoom] ? 0.6 : 1;
			if (y > -ROW_HEIGHT && y < this.canvas.clientHeight)
				boxes.forEach(box => this.drawBox(context, box, y, style));
		});
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Box} box
	 * @param {number} y
	 * @param {{match: string, letter: number}} style
	 */
	drawBox(context, { node, x, width }, y, style) {
		const name = view.name(node);
		const letters = Math.floor((width - 7) / style.letter);

		if (view.matches[view.tree.names[node]])
			context.fillStyle = style.match;
		else if (IS_DIFF)
			context.fillStyle = changeColor(view.sides[0].total[node], view.sides[1].total[node]);
		else
			context.fillStyle = nameColor(name);
		context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
		if (node === this.cursor)
			context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
		if (letters < 3)
			return;

		const { text } = name;
		const label = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;

		context.fillStyle = LABEL_COLOR;
		context.fillText(label, x + 4, y + ROW_HEIGHT / 2, width - 6);
	}

	/** @param {MouseEvent} event */
	nodeAt({ offsetX, offsetY }) {
		const depth = Math.abs(Math.floor((offsetY - this.rowY(0)) / ROW_HEIGHT));
		const box = (this.rows[depth] || []).find(({ x, width }) =>
			offsetX >= x && offsetX < x + width);

		return box ? box.node : -1;
	}

	/**
	 * Its name, its figures, and where it is from.
	 * @param {number} node
	 */
	describe(node) {
		const { text, object, kind } = view.name(node);
		const { total, self } = view.shown;
		let figures = `${view.percent(total[node])}, ${view.amount(total[node])}`;

		if (IS_DIFF) {
			const [before, after] = view.sides.map(side => side.total[node]);

			figures = `${view.amount(before)} → ${view.amount(after)}, ` +
				formatChange(before, after);
		} else if (!view.inverted && self[node] && kind !== THIN) {
			figures += `; self ${view.percent(self[node])}`;
		}
		return [text, figures, object && `${PAGE.kinds[kind].label}, ${object}`];
	}

	/** @param {number} node Or -1, for the one that is zoomed to. */
	showStatus(node) {
		element('status').textContent =
			this.describe(node < 0 ? view.zoom : node).filter(Boolean).join(' · ');
	}

	/** @param {MouseEvent | null} event */
	hover(event) {
		const tooltip = element('tooltip');
		const node = event ? this.nodeAt(event) : -1;

		tooltip.hidden = node < 0;
		this.canvas.style.cursor = node < 0 ? '' : 'pointer';
		if (!event || node < 0)
			return;

		const [name, figures, origin] = this.describe(node);

		tooltip.replaceChildren(create('b', name), create('div', figures), note(origin));
		tooltip.style.left = '0';

		const { offsetWidth: width, offsetHeight: height } = tooltip;
		const below = event.clientY + 16 + height < innerHeight;

		tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - width - 8)}px`;
		tooltip.style.top = `${event.clientY + (below ? 16 : -height - 8)}px`;
	}

	/** @param {string} key An arrow. */
	moveCursor(key) {
		const { tree, shown } = view;
		const row = this.rows[tree.depths[this.cursor]] || [];
		const at = row.findIndex(box => box.node === this.cursor);

		if (at < 0) {
			this.cursor = view.zoom;
		} else if (key === 'ArrowLeft' || key === 'ArrowRight') {
			this.cursor = (row[at + (key === 'ArrowLeft' ? -1 : 1)] || row[at]).node;
		} else if ((key === 'ArrowUp') === view.inverted) {
			this.cursor = Math.max(tree.parents[this.cursor], 0);
		} else {
			const [widest] = (this.rows[tree.depths[this.cursor] + 1] || []).map(box => box.node)
				.filter(node => tree.parents[node] === this.cursor)
				.sort((a, b) => shown.total[b] - shown.total[a]);

			this.cursor = widest || this.cursor;
		}
		this.reveal(tree.depths[this.cursor], ROW_HEIGHT);
		this.showStatus(this.cursor);
		this.draw();
	}
}
