#include "util/symbol/dwarf_ranges.h"

bool range_table_add(struct range_table *table, u64 start, u64 end, u32 value)
{
	/* Linkers move dropped code to address 0, or to the very top. */
	if (!start || end <= start || end - start > UINT32_MAX)
		return false;
	symbol_table_add(&table->ranges,
			 (struct symbol){ .start = start, .size = (u32)(end - start) });
	if (table->values.count == table->ranges.symbols.count)
		return false;
	vec_push(&table->values, value);
	return true;
}

bool range_table_add_entry(struct range_table *table, Dwarf_Die *die, u32 value)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	bool added = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		added |= range_table_add(table, start, end, value);
	return added;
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
