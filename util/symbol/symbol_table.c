#include "util/symbol/symbol_table.h"

#include <inttypes.h>

#include "util/base/output.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/symbol/demangle.h"

/* The share of ranges at each end that may lie far from the rest without widening the buckets. */
#define OUTLIER_SHARE 16

/* The symbols that have begun and may not have ended: a heap, with the highest key on top. */
typedef VEC(struct sort_item) open_symbols;

static u64 symbol_end(const struct symbol *symbol)
{
	return symbol->start + symbol->size;
}

void symbol_table_add_moved(struct symbol_table *table, const struct symbol_table *from, u64 delta)
{
	vec_reserve(&table->symbols, table->symbols.count + from->symbols.count);
	vec_for_each(original, &from->symbols) {
		struct symbol symbol = *original;

		symbol.start += delta;
		symbol.name = symbol_table_raw_name(from, original);
		symbol.next_alias = 0;
		symbol_table_add(table, symbol);
	}
}

static u32 alias_rank(const struct symbol *symbol)
{
	if (symbol->is_unnamed)
		return 0;
	return 1 + (symbol->unsized ? 0 : BINDING_GLOBAL + 1) + symbol->binding;
}

/* Picks one of the symbols at an address, and links it to those that only a name can tell apart. */
static u32 merge_aliases(struct symbol *symbols, const struct sort_item *aliases, size_t count)
{
	struct symbol *best = &symbols[aliases[0].value];
	struct symbol *last = best;

	for (size_t i = 1; i < count; i++) {
		struct symbol *alias = &symbols[aliases[i].value];

		if (alias_rank(alias) > alias_rank(best)) {
			best = last = alias;
		} else if (alias_rank(alias) == alias_rank(best)) {
			best->size = MAX(best->size, alias->size);
			last->next_alias = (u32)aliases[i].value;
			last = alias;
		}
	}
	return (u32)(best - symbols);
}

/* Leaves one symbol for each address, each with its final size. Returns how many are left. */
static size_t settle_symbols(struct symbol *symbols, struct sort_item *order, size_t count)
{
	u64 sized_end = 0;
	size_t kept = 0;

	for (size_t first = 0, next; first < count; first = next) {
		for (next = first + 1; next < count && order[next].key == order[first].key;)
			next++;

		u32 index = merge_aliases(symbols, order + first, next - first);
		struct symbol *symbol = &symbols[index];

		/* A label or an unwinding range inside a function is part of that function. */
		if ((symbol->unsized || symbol->is_unnamed) && symbol->start < sized_end)
			continue;
		if (symbol->unsized && next < count)
			symbol->size = (u32)MIN(symbol->size, order[next].key - symbol->start);
		if (!symbol->unsized && !symbol->is_unnamed)
			sized_end = MAX(sized_end, symbol_end(symbol));
		order[kept++] = (struct sort_item){ symbol->start, index };
	}
	return kept;
}

static void open_symbols_push(open_symbols *heap, struct sort_item item)
{
	size_t at = heap->count;

	vec_push(heap, item);
	for (; at && heap->items[(at - 1) / 2].key < item.key; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static void open_symbols_pop(open_symbols *heap)
{
	struct sort_item item = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count && heap->items[child + 1].key > heap->items[child].key)
			child++;
		if (heap->items[child].key < item.key)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = item;
}

/* Gives each address from `at` up to `limit` to the open symbol that wins it. */
static void add_ranges(struct symbol_table *table, open_symbols *open, u64 at, u64 limit)
{
	while (open->count) {
		u32 index = (u32)open->items[0].value;
		u64 end = symbol_end(&table->symbols.items[index]);
		u64 stop = MIN(end, limit);

		if (at < stop) {
			vec_push(&table->ranges, { at, (u32)(stop - at), index });
			at = stop;
		}
		if (end > limit)
			break;
		open_symbols_pop(open);
	}
}

static u32 bucket_of(const struct symbol_table *table, u64 addr)
{
	u64 bucket = (MAX(addr, table->base) - table->base) >> table->shift;

	return (u32)MIN(bucket, table->last_bucket);
}

void symbol_table_index_ranges(struct symbol_table *table)
{
	if (!table->ranges.count)
		return;

	const struct symbol_range *ranges = table->ranges.items;
	u32 count = (u32)table->ranges.count;
	u64 low = ranges[count / OUTLIER_SHARE].start;
	u64 high = ranges[count - 1 - count / OUTLIER_SHARE].start;
	u64 margin = (high - low) / 2;
	u32 bucket = 0;

	table->base = low - MIN(margin, low - ranges[0].start);
	high += MIN(margin, ranges[count - 1].start - high);
	while ((high - table->base) >> table->shift > 2 * (u64)count)
		table->shift++;
	table->last_bucket = (u32)((high - table->base) >> table->shift);
	table->buckets = xreallocarray(NULL, table->last_bucket + 2, sizeof(*table->buckets));
	for (u32 i = 0; i < count; i++) {
		for (u32 last = bucket_of(table, ranges[i].start); bucket <= last; bucket++)
			table->buckets[bucket] = i ? i - 1 : 0;
	}
	while (bucket <= table->last_bucket + 1)
		table->buckets[bucket++] = count - 1;
}

void symbol_table_index(struct symbol_table *table, enum overlap_rule rule)
{
	size_t count = table->symbols.count;

	if (!count)
		return;

	AUTO_FREE struct sort_item *order = xreallocarray(NULL, count, sizeof(*order));
	AUTO_VEC open_symbols open = {};

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_item){ table->symbols.items[i].start, i };
	sort_by_key(order, count);
	if (rule == INNERMOST_WINS)
		count = settle_symbols(table->symbols.items, order, count);
	vec_reserve(&table->ranges, count);
	for (size_t i = 0; i < count; i++) {
		u64 priority = rule == INNERMOST_WINS ? order[i].key : order[i].value;

		open_symbols_push(&open, (struct sort_item){ priority, order[i].value });
		add_ranges(table, &open, order[i].key,
			   i + 1 < count ? order[i + 1].key : UINT64_MAX);
	}
	symbol_table_index_ranges(table);
}

void symbol_table_deinit(struct symbol_table *table)
{
	if (!table->image_names) {
		vec_deinit(&table->symbols);
		vec_deinit(&table->ranges);
		free(table->buckets);
	}
	vec_deinit(&table->spellings[false]);
	vec_deinit(&table->spellings[true]);
	arena_deinit(&table->names);
	*table = (struct symbol_table){};
}

/* The last range that starts at or before the address, or else the first. There must be one. */
static ALWAYS_INLINE const struct symbol_range *nearest_range(const struct symbol_table *table,
							      u64 addr)
{
	const u32 *bucket = &table->buckets[bucket_of(table, addr)];
	const struct symbol_range *range = &table->ranges.items[bucket[0]];

	for (u32 count = bucket[1] - bucket[0] + 1; count > 1; count -= count / 2)
		range += range[count / 2].start <= addr ? count / 2 : 0;
	return range;
}

size_t symbol_table_range_from(const struct symbol_table *table, u64 addr)
{
	if (!table->buckets)
		return table->ranges.count;

	const struct symbol_range *range = nearest_range(table, addr);

	return (size_t)(range - table->ranges.items) + (range->start + range->size <= addr);
}

const struct symbol_range *symbol_table_find_range(const struct symbol_table *table, u64 addr)
{
	if (!table->buckets)
		return NULL;

	const struct symbol_range *range = nearest_range(table, addr);

	return addr - range->start < range->size ? range : NULL;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, u64 addr)
{
	const struct symbol_range *range = symbol_table_find_range(table, addr);

	return range ? &table->symbols.items[range->symbol] : NULL;
}

bool symbol_name_is_better(const char *a, const char *b)
{
	size_t a_underscores = strspn(a, "_");
	size_t b_underscores = strspn(b, "_");

	return a_underscores != b_underscores ? a_underscores < b_underscores
					      : strlen(a) > strlen(b);
}

static const char *spell_name(const struct symbol_table *table, struct output *out,
			      const struct symbol *symbol, bool demangled)
{
	const char *name = symbol_table_raw_name(table, symbol);
	/* A symbol version follows the name, as in "memcpy@@GLIBC_2.14". */
	size_t length = strcspn(name, "@");

	output_clear(out);
	if (!demangled || !demangle(out, name, length))
		output_bytes(out, name, length);
	output_str(out, symbol->is_plt ? "@plt" : name + length);
	return output_string(out);
}

static const char *choose_name(struct symbol_table *table, const struct symbol *symbol,
			       bool demangled)
{
	if (symbol->is_unnamed)
		return arena_printf(&table->names, UNNAMED_PREFIX "%" PRIx64, symbol->start);

	CLEANUP(output_deinit) struct output best = output_for_memory();
	CLEANUP(output_deinit) struct output other = output_for_memory();
	const char *name = spell_name(table, &best, symbol, demangled);

	while (symbol->next_alias) {
		symbol = &table->symbols.items[symbol->next_alias];
		if (symbol_name_is_better(spell_name(table, &other, symbol, demangled), name)) {
			output_clear(&best);
			output_str(&best, output_string(&other));
			name = output_string(&best);
		}
	}
	return text_escape(&table->names, name);
}

const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol,
			      bool demangled)
{
	typeof(*table->spellings) *known = &table->spellings[demangled];

	/* Few symbols are ever named, and calloc leaves the others' pages untouched. */
	if (!known->items)
		known->items = xcalloc(table->symbols.count, sizeof(*known->items));

	const char **name = &known->items[symbol - table->symbols.items];

	*name = *name ?: choose_name(table, symbol, demangled);
	return *name;
}
