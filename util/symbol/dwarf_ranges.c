#include "util/symbol/dwarf_ranges.h"

bool range_table_add(struct range_table *table, Dwarf_Die *die, u32 value)
{
	size_t count_before = table->values.count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers move dropped code to address 0, or to the very top. */
		if (!start || end <= start || end - start > UINT32_MAX)
			continue;
		symbol_table_add(&table->ranges,
				 (struct symbol){ .start = start, .size = (u32)(end - start) });
		if (table->values.count < table->ranges.symbols.count)
			vec_push(&table->values, value);
	}
	return table->values.count > count_before;
}

void range_table_index(struct range_table *table)
{
	symbol_table_index(&table->ranges, LAST_ADDED_WINS);
}

void range_table_deinit(struct range_table *table)
{
	symbol_table_deinit(&table->ranges);
	vec_deinit(&table->values);
}

u32 range_table_find(const struct range_table *table, u64 elf_addr)
{
	const struct symbol *range = symbol_table_find(&table->ranges, elf_addr);

	return range ? table->values.items[range - table->ranges.symbols.items] : NO_ID;
}
