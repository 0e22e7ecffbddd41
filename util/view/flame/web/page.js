// The controls and keys. Each changes the choices, and the whole page follows from those.

const DARK_SYSTEM = matchMedia('(prefers-color-scheme: dark)');
const graph = new Graph();
const strip = new Strip();
const table = new FunctionTable();
let choices = readChoices();
/** @type {View} */
let view;

/**
 * @param {Choices} changes An empty value undoes a choice.
 * @param {boolean} amend Whether the Back button should skip the state before.
 */
function choose(changes, amend = false) {
	const entries = Object.entries({ ...choices, ...changes }).filter(([, value]) => value);

	choices = Object.fromEntries(entries);
	render();
	history[amend ? 'replaceState' : 'pushState'](null, '', `#${new URLSearchParams(entries)}`);
}

/** @param {string} id */
function field(id) {
	return /** @type {HTMLInputElement} */ (element(id));
}

function listThreads() {
	const { lanes, buckets } = view.data.packed;
	const bySlice = new Float64Array(view.data.sliceCount);

	view.tree.cells.addLists(bySlice, 0, view.tree.count);

	const threads = lanes.map(({ comm, tid }, lane) => ({
		lane,
		label: tid < 0 ? comm : `${comm} ${tid}`,
		weight: bySlice.subarray(lane * buckets, (lane + 1) * buckets).reduce((a, b) => a + b),
	})).sort((a, b) => b.weight - a.weight);
	const all = threads.reduce((sum, thread) => sum + thread.weight, 0) || 1;

	element('thread').hidden = IS_DIFF || lanes.length < 2;
	element('thread').replaceChildren(new Option('All threads', ''), ...threads.map(each =>
		new Option(`${each.label} (${(100 * each.weight / all).toFixed(1)}%)`, `${each.lane}`)));
}

function summary() {
	const { name, samples, bucketNs, lanes } = view.data.packed;

	if (IS_DIFF)
		return `${name} · ${graph.describe(0)[1]}`;
	return [
		name,
		view.amount(view.total),
		view.lane >= 0 && `in ${lanes[view.lane].comm}`,
		view.hasRange && `from ${formatTime(view.firstBucket * bucketNs)} ` +
			`to ${formatTime((view.lastBucket + 1) * bucketNs)}`,
		view.lane < 0 && !view.hasRange &&
			`${samples.toLocaleString('en')} sample${samples > 1 ? 's' : ''} recorded`,
		view.data.packed.idle,
	].filter(Boolean).join(' · ');
}

function showLegend() {
	const kinds = new Set(view.data.names.map(name => name.kind));
	const colors = IS_DIFF ? PAGE.changes : PAGE.kinds.filter((_, kind) => kinds.has(kind));
	const [least, most] = view.search ? view.matchedBounds().map(view.percent, view) : [];

	element('legend').replaceChildren(...colors.map(color =>
		create('span', swatch(mixColor(color, IS_DIFF ? 1 : 0.5)), color.label)));
	element('matched').replaceChildren(...!view.search ? [] : [swatch(themeValue('match')),
		`Matched ${least === most ? least : `${least} to ${most}`}`]);
}

function render() {
	const previous = /** @type {View | undefined} */ (view);

	view = new View(choices);
	document.documentElement.classList.toggle('dark',
		choices.theme ? choices.theme === 'dark' : DARK_SYSTEM.matches);
	if (!previous || previous.data !== view.data)
		listThreads();
	field('search').value = view.search;
	field('event').value = String(view.event);
	field('thread').value = view.lane < 0 ? '' : String(view.lane);
	field('widths').value = choices.widths === 'old' ? 'old' : '';
	element('invert').setAttribute('aria-pressed', String(view.inverted));
	element('functions').setAttribute('aria-pressed', String(choices.table !== '0'));
	element('panel').hidden = choices.table === '0';
	element('summary').textContent = summary();
	showLegend();
	strip.draw();
	table.update();
	graph.update(previous);
}

/** @param {number} event Threads, buckets and nodes are numbered anew for each. */
function chooseEvent(event) {
	choose({ event: String(event % PAGE.events.length), zoom: '', thread: '', range: '' });
}

/** @type {Record<string, () => void>} By key. */
const ACTIONS = {
	'/': () => element('search').focus(),
	'?': () => /** @type {HTMLDialogElement} */ (element('help')).showModal(),
	0: () => choose({ search: '', zoom: '', thread: '', range: '' }),
	e: () => chooseEvent(view.event + 1),
	f: () => choose({ table: choices.table === '0' ? '' : '0' }),
	i: () => choose({ invert: view.inverted ? '0' : '1', zoom: '' }),
	t: () => choose({ theme: isDark() ? 'light' : 'dark' }),
	Backspace: () => graph.zoomTo(view.tree.parents[view.zoom]),
	Escape: () => choose({ [view.search ? 'search' : view.zoom ? 'zoom' : 'range']: '' }),
};

/** @param {KeyboardEvent} event */
function pressKey(event) {
	const { key, target } = event;
	const inGraph = target === document.body || target === graph.scroller;

	if (event.ctrlKey || event.metaKey || event.altKey || element('help').hasAttribute('open'))
		return;
	if (target === element('search') && (key === 'Enter' || key === 'Escape')) {
		graph.scroller.focus();
		if (key === 'Escape')
			choose({ search: '' });
	} else if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
		return;
	} else if (key.startsWith('Arrow') && target === strip.canvas) {
		strip.moveRange(event);
	} else if (key.startsWith('Arrow') && !element('panel').contains(document.activeElement)) {
		graph.scroller.focus();
		graph.moveCursor(key);
	} else if (key === 'Enter' && inGraph) {
		graph.zoomTo(graph.cursor);
	} else if (key in ACTIONS) {
		ACTIONS[key]();
	} else {
		return;
	}
	event.preventDefault();
}

function start() {
	const buttons = { invert: 'i', functions: 'f', theme: 't', reset: '0', keys: '?' };

	document.title = element('title').textContent = PAGE.title;
	element('event').append(...PAGE.events.map((event, at) => new Option(event.name, `${at}`)));
	element('event').hidden = PAGE.events.length < 2;
	element('widths').hidden = !IS_DIFF;
	for (const [id, key] of Object.entries(buttons))
		element(id).onclick = ACTIONS[key];
	element('search').oninput = () => choose({ search: field('search').value }, view.search !== '');
	element('event').onchange = () => chooseEvent(+field('event').value);
	for (const id of ['thread', 'widths'])
		element(id).onchange = () => choose({ [id]: field(id).value });
	addEventListener('keydown', pressKey);
	addEventListener('resize', render);
	addEventListener('hashchange', () => {
		choices = readChoices();
		render();
	});
	DARK_SYSTEM.addEventListener('change', render);
	render();
}

start();
