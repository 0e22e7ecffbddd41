/* Section 6.1.2 of the DWARF 5 standard describes .debug_aranges. */
#include "util/symbol/dwarf_index.h"

#include <dwarf.h>

#include "util/base/sort.h"

#define ARANGES_VERSION 2

/* What .debug_aranges has for a unit. */
struct listed_unit {
	Dwarf_Off header_offset;
	/* Pairs of a start and a size. */
	struct cursor ranges;
	u8 address_size;
	/* Unless there is just one set of them, the unit itself is asked. */
	u32 sets;
};

static struct listed_unit take_set(struct cursor *section)
{
	const u8 *start = section->at;
	u64 length = cursor_u32(section);
	bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
	struct cursor set = cursor_slice(section, is_64_bit ? cursor_u64(section) : length);
	u16 version = cursor_u16(&set);
	u64 header_offset = is_64_bit ? cursor_u64(&set) : cursor_u32(&set);
	u8 address_size = cursor_u8(&set);
	u8 segment_size = cursor_u8(&set);

	if (set.overrun || version != ARANGES_VERSION || segment_size ||
	    (address_size != sizeof(u32) && address_size != sizeof(u64)))
		return (struct listed_unit){};
	cursor_take(&set, (size_t)(start - set.at) % (2 * (size_t)address_size));
	return (struct listed_unit){ header_offset, set, address_size, 1 };
}

static u64 take_address(struct listed_unit *unit)
{
	return unit->address_size == sizeof(u64) ? cursor_u64(&unit->ranges)
						 : cursor_u32(&unit->ranges);
}

static void add_ranges(struct dwarf_index *index, u32 unit, struct listed_unit listed)
{
	Dwarf_Die die;

	if (listed.sets != 1 &&
	    dwarf_offdie(index->file->dwarf, index->units.items[unit].offset, &die))
		range_table_add_entry(&index->table, &die, unit);
	/* Dropped code can look like the pair of zeros that ends the list. */
	while (listed.sets == 1 && cursor_left(&listed.ranges)) {
		u64 start = take_address(&listed);

		range_table_add(&index->table, start, start + take_address(&listed), unit);
	}
}

void dwarf_index_init(struct dwarf_index *index, const struct dwarf_file *file)
{
	AUTO_VEC VEC(struct listed_unit) listed = {};
	size_t header_size;

	index->file = file;

	for (Dwarf_Off at = 0, next;
	     !dwarf_nextcu(file->dwarf, at, &next, &header_size, NULL, NULL, NULL); at = next) {
		vec_push(&index->units, { .offset = at + header_size });
		vec_push(&listed, { .header_offset = at });
	}
	for (struct cursor section = file->unit_ranges; cursor_left(&section);) {
		struct listed_unit set = take_set(&section);
		size_t unit = FIRST_NOT(i, listed.count,
					listed.items[i].header_offset < set.header_offset);

		if (!set.sets || unit == listed.count ||
		    listed.items[unit].header_offset != set.header_offset)
			continue;
		set.sets += listed.items[unit].sets;
		listed.items[unit] = set;
	}
	/* Several units may claim one copy of a template. The linker kept that of the first. */
	for (u32 unit = (u32)listed.count; unit--;)
		add_ranges(index, unit, listed.items[unit]);
	range_table_index(&index->table);
}

void dwarf_index_deinit(struct dwarf_index *index)
{
	vec_for_each(indexed, &index->units)
		if (indexed->unit)
			dwarf_unit_destroy(indexed->unit);
	vec_deinit(&index->units);
	range_table_deinit(&index->table);
}

struct dwarf_unit *dwarf_index_find(struct dwarf_index *index, u64 elf_addr)
{
	u32 number = range_table_find(&index->table, elf_addr);

	if (number == NO_ID)
		return NULL;

	struct indexed_unit *indexed = &index->units.items[number];

	if (!indexed->unit)
		indexed->unit = dwarf_unit_create(index->file, indexed->offset);
	return indexed->unit;
}
