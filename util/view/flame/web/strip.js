// The time strip: how much was sampled when, how much of that matches, and the chosen range.

const AXIS_HEIGHT = 16;

class Strip {
	constructor() {
		this.canvas = element('strip');
		/** @type {{x: number, bucket: number, moved: boolean} | null} */
		this.drag = null;
		this.canvas.addEventListener('pointerdown', event => {
			this.drag = { x: event.offsetX, bucket: this.bucketAt(event), moved: false };
			this.canvas.setPointerCapture(event.pointerId);
		});
		this.canvas.addEventListener('pointermove', event => {
			if (this.drag && (this.drag.moved || Math.abs(event.offsetX - this.drag.x) > 3)) {
				this.chooseRange(this.drag.bucket, this.bucketAt(event), this.drag.moved);
				this.drag.moved = true;
			}
		});
		this.canvas.addEventListener('lostpointercapture', () => {
			if (this.drag && !this.drag.moved)
				choose({ range: '' });
			this.drag = null;
		});
	}

	/** @param {MouseEvent} event */
	bucketAt(event) {
		return Math.floor(event.offsetX / this.canvas.clientWidth * view.data.packed.buckets);
	}

	/**
	 * @param {number} one
	 * @param {number} other
	 * @param {boolean} amend
	 */
	chooseRange(one, other, amend) {
		const ends = [Math.min(one, other), Math.max(one, other)].map(bucket =>
			Math.max(0, Math.min(bucket, view.data.packed.buckets - 1)));

		choose({ range: ends.join('-') }, amend);
	}

	/** @param {KeyboardEvent} event An arrow. */
	moveRange({ key, shiftKey }) {
		const step = key === 'ArrowLeft' || key === 'ArrowDown' ? -1 : 1;
		const first = view.firstBucket + (shiftKey ? 0 : step);

		this.chooseRange(first, Math.max(first, view.lastBucket + step), true);
	}

	/**
	 * By bucket, for the chosen thread.
	 * @param {number[]} nodes
	 */
	activity(nodes) {
		const { buckets } = view.data.packed;
		const bySlice = new Float64Array(view.data.sliceCount);
		const byBucket = new Float64Array(buckets);

		nodes.forEach(node => view.tree.cells.addLists(bySlice, node, view.tree.ends[node]));
		bySlice.forEach((weight, slice) => {
			if (view.lane < 0 || Math.floor(slice / buckets) === view.lane)
				byBucket[slice % buckets] += weight;
		});
		return byBucket;
	}

	/** @param {CanvasRenderingContext2D} context */
	drawAxis(context) {
		const { clientWidth: width, clientHeight: height } = this.canvas;
		const nsPerPixel = view.data.packed.buckets * view.data.packed.bucketNs / width;
		const power = 10 ** Math.floor(Math.log10(90 * nsPerPixel));
		const step = power * ([1, 2, 5].find(factor => factor * power >= 90 * nsPerPixel) || 10);

		context.fillStyle = themeValue('muted');
		for (let ns = 0; ns / nsPerPixel < width - 50; ns += step) {
			context.fillRect(Math.round(ns / nsPerPixel), height - AXIS_HEIGHT, 1, 6);
			context.fillText(formatTime(ns), ns / nsPerPixel + 4, height - 6);
		}
	}

	draw() {
		const { buckets } = view.data.packed;

		this.canvas.hidden = buckets < 2;
		if (this.canvas.hidden)
			return;

		const context = freshContext(this.canvas);
		const height = this.canvas.clientHeight - AXIS_HEIGHT;
		const all = this.activity([0]);
		const scale = (height - 3) / Math.max(...all);
		/** @param {number} bucket */
		const left = bucket => Math.round(bucket * this.canvas.clientWidth / buckets);
		const layers = { activity: all, match: this.activity(view.outermostMatches()) };

		context.fillStyle = themeValue('panel');
		context.fillRect(0, 0, left(buckets), height);
		for (const [color, weights] of Object.entries(layers)) {
			context.fillStyle = themeValue(color);
			weights.forEach((weight, at) => {
				context.globalAlpha = at < view.firstBucket || at > view.lastBucket ? 0.3 : 1;
				context.fillRect(left(at), height, Math.max(left(at + 1) - left(at) - 1, 1),
					weight && -Math.max(weight * scale, 1));
			});
		}
		context.globalAlpha = 1;
		context.strokeStyle = themeValue('accent');
		context.lineWidth = 2;
		if (view.hasRange)
			context.strokeRect(left(view.firstBucket), 1,
				left(view.lastBucket + 1) - left(view.firstBucket), height - 1);
		this.drawAxis(context);
	}
}
