// The table of functions. Its figures come from all stacks, and not from the pruned tree.

const ROWS_AT_ONCE = 100;

/** @typedef {{name: number, total: number, self: number, before: number, after: number}} Row */

/** @type {Record<string, (a: Row, b: Row) => number>} In the order that a first click gives. */
const ORDERS = {
	self: (a, b) => b.self - a.self || b.total - a.total,
	total: (a, b) => b.total - a.total || b.self - a.self,
	change: (a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before),
	function: (a, b) => view.data.names[a.name].text.localeCompare(view.data.names[b.name].text),
};

class FunctionTable {
	constructor() {
		this.columns = Object.keys(ORDERS).filter(key => IS_DIFF || key !== 'change');
		this.limit = ROWS_AT_ONCE;
		this.key = '';
		this.reversed = false;
		element('columns').append(...this.columns.map(key => {
			const button = create('button', key[0].toUpperCase() + key.slice(1));

			button.onclick = () =>
				choose({ sort: key === this.key && !this.reversed ? `-${key}` : key });
			return create('th', button);
		}));
		element('more').onclick = () => {
			this.limit *= 4;
			this.update();
		};
	}

	/** @returns {Row[]} */
	sortedRows() {
		const { shown, sides } = view;
		const rows = view.data.functions.map((name, id) => ({
			name,
			total: shown.functions[2 * id],
			self: shown.functions[2 * id + 1],
			before: sides[0].functions[2 * id + 1],
			after: sides[sides.length - 1].functions[2 * id + 1],
		})).filter(row =>
			(row.total || row.before || row.after) && (!view.search || view.matches[row.name]));

		rows.sort(ORDERS[this.key]);
		return this.reversed ? rows.reverse() : rows;
	}

	/** @param {number} period */
	shareCell(period) {
		const cell = create('td', view.percent(period));

		cell.title = Math.round(period).toLocaleString('en') +
			(view.data.packed.isTime ? ' ns' : '');
		cell.style.backgroundSize = `${view.percent(period)} 15px`;
		return cell;
	}

	/** @param {Row} row */
	createRow(row) {
		const name = view.data.names[row.name];
		const color = IS_DIFF ? changeColor(row.before, row.after) : nameColor(name);
		const label = create('td', swatch(color), name.text, note(name.object));
		const line = create('tr', this.shareCell(row.self), this.shareCell(row.total), label);
		const search = `^${escapePattern(name.text)}$`;

		if (IS_DIFF)
			label.before(Object.assign(create('td', formatChange(row.before, row.after)),
				{ title: `Self: ${view.amount(row.before)} → ${view.amount(row.after)}` }));
		label.title = `${name.text} (${PAGE.kinds[name.kind].label})`;
		line.tabIndex = 0;
		line.onclick = () => choose({ search: view.search === search ? '' : search });
		line.onkeydown = event => event.key === 'Enter' && line.click();
		return line;
	}

	update() {
		const wanted = (choices.sort || '').replace(/^-/, '');

		this.key = this.columns.includes(wanted) ? wanted : IS_DIFF ? 'change' : 'self';
		this.reversed = choices.sort === `-${this.key}`;
		Array.from(element('columns').children).forEach((heading, at) => {
			const ascending = (this.key === 'function') !== this.reversed;

			if (this.columns[at] === this.key)
				heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
			else
				heading.removeAttribute('aria-sort');
		});

		const rows = this.sortedRows();
		const { leftOut } = view.data.packed;

		element('rows').replaceChildren(...rows.slice(0, this.limit).map(this.createRow, this));
		element('more').hidden = rows.length <= this.limit;
		element('more').textContent = `Show more of ${rows.length.toLocaleString('en')}`;
		element('left-out').textContent =
			leftOut ? `The ${leftOut.toLocaleString('en')} lightest functions are left out.` : '';
	}
}
