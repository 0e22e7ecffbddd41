// Colours, canvases and elements. Names from the recording only ever become text nodes.

function isDark() {
	return document.documentElement.classList.contains('dark');
}

/** @param {string} name */
function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * @param {Color} color
 * @param {number} amount From 0 to 1.
 */
function mixColor(color, amount) {
	const brightness = isDark() ? 0.9 : 1;
	const channels = [16, 8, 0].map(shift => Math.round(brightness *
		((color.from >> shift & 255) * (1 - amount) + (color.to >> shift & 255) * amount)));

	return `rgb(${channels})`;
}

/** @param {{text: string, kind: number}} name */
function nameColor(name) {
	let hash = 0;

	for (let at = 0; at < name.text.length; at++)
		hash = Math.imul(hash ^ name.text.charCodeAt(at), 0x9e3779b1);
	return mixColor(PAGE.kinds[name.kind], (hash >>> 24) / 255);
}

/**
 * @param {number} before
 * @param {number} after
 */
function changeColor(before, after) {
	const change = after / before - 1 || 0;

	return mixColor(PAGE.changes[+(change > 0)], Math.min(Math.abs(change) / PAGE.fullChange, 1));
}

/**
 * Clears a canvas, and gives it the screen's resolution.
 * @param {HTMLElement} target
 */
function freshContext(target) {
	const canvas = /** @type {HTMLCanvasElement} */ (target);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `11px ${themeValue('mono')}`;
	context.textBaseline = 'middle';
	return context;
}

/**
 * @param {string} tag
 * @param {...(string | Node)} content
 */
function create(tag, ...content) {
	const made = document.createElement(tag);

	made.append(...content);
	return made;
}

/** @param {string} text */
function note(text) {
	return Object.assign(create('span', text), { className: 'note' });
}

/** @param {string} color */
function swatch(color) {
	const made = create('i');

	made.style.background = color;
	return made;
}
