/* Section 6.2 of the DWARF 5 standard describes the format. */
#include "util/symbol/dwarf_lines.h"

#include <dwarf.h>

#include "util/base/text.h"

#define MD5_SIZE 16

struct line_reader {
	struct unit_lines *table;
	const struct dwarf_file *file;
	bool is_64_bit;
	u8 instruction_size;
	int8_t line_base;
	u8 line_range;
	u8 opcode_base;
	/* How many operands each standard opcode has, from opcode 1. */
	const u8 *operand_counts;
	/* The registers of the state machine, and the first row of its sequence. */
	struct unit_row row;
	size_t first_row;
};

static u64 read_offset(const struct line_reader *reader, struct cursor *cursor)
{
	return reader->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

static const char *string_at(struct cursor section, u64 offset)
{
	cursor_take(&section, offset);

	const char *text = cursor_string(&section);

	return section.overrun ? NULL : text;
}

/* Gives what a value has of a name and a number. A form that is unknown here overruns. */
static struct line_path read_value(const struct line_reader *reader, struct cursor *header,
				   u64 form)
{
	struct line_path value = {};

	if (form == DW_FORM_string)
		value.name = cursor_string(header);
	else if (form == DW_FORM_line_strp)
		value.name = string_at(reader->file->line_strings, read_offset(reader, header));
	else if (form == DW_FORM_strp)
		value.name = string_at(reader->file->strings, read_offset(reader, header));
	else if (form == DW_FORM_udata)
		value.folder = cursor_varint(header);
	else if (form == DW_FORM_data1)
		value.folder = cursor_u8(header);
	else if (form == DW_FORM_data2)
		value.folder = cursor_u16(header);
	else if (form == DW_FORM_data4)
		value.folder = cursor_u32(header);
	else if (form == DW_FORM_data8)
		value.folder = cursor_u64(header);
	else if (form == DW_FORM_block)
		cursor_take(header, cursor_varint(header));
	else
		cursor_take(header, form == DW_FORM_data16 ? MD5_SIZE : UINT64_MAX);
	return value;
}

/* From DWARF 5 on, a list starts with the layout of its entries. */
static void read_described_paths(const struct line_reader *reader, struct cursor *header,
				 line_paths *paths)
{
	struct {
		u64 content;
		u64 form;
	} fields[UINT8_MAX];
	u8 field_count = cursor_u8(header);

	for (size_t i = 0; i < field_count; i++) {
		fields[i].content = cursor_varint(header);
		fields[i].form = cursor_varint(header);
	}
	for (u64 left = cursor_varint(header); left && field_count && !header->overrun; left--) {
		struct line_path *path = vec_push(paths, {});

		for (size_t i = 0; i < field_count; i++) {
			struct line_path value = read_value(reader, header, fields[i].form);

			if (fields[i].content == DW_LNCT_path)
				path->name = value.name;
			else if (fields[i].content == DW_LNCT_directory_index)
				path->folder = value.folder;
		}
	}
}

/* Before that, both lists count from 1, and folder 0 is the compiler's. */
static void read_plain_paths(struct unit_lines *table, struct cursor *header, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	vec_push(&table->folders, { .name = name });
	while (*(name = cursor_string(header)))
		vec_push(&table->folders, { .name = name });
	vec_push(&table->files, {});
	while (*(name = cursor_string(header))) {
		vec_push(&table->files, { .name = name, .folder = cursor_varint(header) });
		/* Its time and size. */
		cursor_varint(header);
		cursor_varint(header);
	}
}

/* Leaves `program` at the first opcode. False if it cannot be run. */
static bool read_header(struct line_reader *reader, struct cursor *program, Dwarf_Die *unit)
{
	u64 length = cursor_u32(program);

	reader->is_64_bit = length == DWARF3_LENGTH_64_BIT;
	*program = cursor_slice(program, reader->is_64_bit ? cursor_u64(program) : length);

	u16 version = cursor_u16(program);

	/* The sizes of an address and a segment selector. */
	cursor_take(program, version >= 5 ? 2 : 0);

	struct cursor header = cursor_slice(program, read_offset(reader, program));

	reader->instruction_size = cursor_u8(&header);
	/* Operations in an instruction, which only VLIW machines have several of, and is_stmt. */
	cursor_take(&header, version >= 4 ? 2 : 1);
	reader->line_base = (int8_t)cursor_u8(&header);
	reader->line_range = cursor_u8(&header);
	reader->opcode_base = cursor_u8(&header);
	reader->operand_counts = cursor_take(&header, reader->opcode_base - UINT64_C(1));
	if (version < 2 || version > 5 || !reader->line_range)
		return false;
	if (version == 5) {
		read_described_paths(reader, &header, &reader->table->folders);
		read_described_paths(reader, &header, &reader->table->files);
	} else {
		read_plain_paths(reader->table, &header, unit);
	}
	return !header.overrun;
}

/* Keeps only the last row for an address, and none that says nothing new. */
static ALWAYS_INLINE void add_row(struct line_reader *reader)
{
	struct unit_lines *table = reader->table;

	if (table->rows.count > reader->first_row) {
		const struct unit_row *last = vec_last(&table->rows);

		if (last->line == reader->row.line && last->file == reader->row.file)
			return;
		table->rows.count -= last->elf_addr == reader->row.elf_addr;
	}
	vec_push(&table->rows, reader->row);
}

static void start_sequence(struct line_reader *reader)
{
	reader->row = (struct unit_row){ .file = 1, .line = 1 };
	reader->first_row = reader->table->rows.count;
}

static void end_sequence(struct line_reader *reader)
{
	struct unit_lines *table = reader->table;
	size_t first = reader->first_row;

	if (table->rows.count > first &&
	    range_table_add(&table->sequence_table, table->rows.items[first].elf_addr,
			    reader->row.elf_addr, (u32)table->sequences.count))
		vec_push(&table->sequences, { first, table->rows.count - first });
	else
		table->rows.count = first;
	start_sequence(reader);
}

static void run_extended(struct line_reader *reader, struct cursor operation)
{
	u8 opcode = cursor_u8(&operation);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(reader);
	else if (opcode == DW_LNE_set_address)
		reader->row.elf_addr = cursor_left(&operation) == sizeof(u64)
					       ? cursor_u64(&operation)
					       : cursor_u32(&operation);
}

static ALWAYS_INLINE void advance(struct line_reader *reader, u64 instructions)
{
	reader->row.elf_addr += instructions * reader->instruction_size;
}

static ALWAYS_INLINE void run_standard(struct line_reader *reader, struct cursor *program,
				       u8 opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		add_row(reader);
		break;
	case DW_LNS_advance_pc:
		advance(reader, cursor_varint(program));
		break;
	case DW_LNS_advance_line:
		reader->row.line += (u32)cursor_signed_varint(program);
		break;
	case DW_LNS_set_file:
		reader->row.file = (u32)cursor_varint(program);
		break;
	case DW_LNS_const_add_pc:
		advance(reader, (u8)(UINT8_MAX - reader->opcode_base) / reader->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		reader->row.elf_addr += cursor_u16(program);
		break;
	default:
		for (u8 left = reader->operand_counts[opcode - 1]; left; left--)
			cursor_varint(program);
	}
}

void unit_lines_read(struct unit_lines *table, const struct dwarf_file *file, Dwarf_Die *unit)
{
	struct line_reader reader = { .table = table, .file = file };
	struct cursor program = file->lines;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) ||
	    !cursor_take(&program, offset) || !read_header(&reader, &program, unit))
		return;
	start_sequence(&reader);
	while (cursor_left(&program)) {
		u8 opcode = cursor_u8(&program);

		if (opcode >= reader.opcode_base) {
			u8 step = opcode - reader.opcode_base;

			advance(&reader, step / reader.line_range);
			reader.row.line += (u32)(reader.line_base + step % reader.line_range);
			add_row(&reader);
		} else if (opcode) {
			run_standard(&reader, &program, opcode);
		} else {
			run_extended(&reader, cursor_slice(&program, cursor_varint(&program)));
		}
	}
	range_table_index(&table->sequence_table);
}

void unit_lines_deinit(struct unit_lines *table)
{
	vec_deinit(&table->folders);
	vec_deinit(&table->files);
	vec_deinit(&table->rows);
	vec_deinit(&table->sequences);
	range_table_deinit(&table->sequence_table);
}

const struct unit_row *unit_lines_find(const struct unit_lines *table, u64 elf_addr)
{
	u32 index = range_table_find(&table->sequence_table, elf_addr);

	if (index == NO_ID)
		return NULL;

	const struct line_sequence *sequence = &table->sequences.items[index];
	const struct unit_row *row = &table->rows.items[sequence->first];

	for (size_t count = sequence->count; count > 1; count -= count / 2)
		row += row[count / 2].elf_addr <= elf_addr ? count / 2 : 0;
	return row;
}

/* Takes `path`, and if it is relative, puts one of the table's folders before it. */
static char *under_folder(const struct unit_lines *table, u64 index, char *path)
{
	const char *folder = index < table->folders.count ? table->folders.items[index].name : NULL;

	if (*path == '/' || !folder || !*folder)
		return path;

	char *joined = xasprintf("%s/%s", folder, path);

	free(path);
	return joined;
}

const char *unit_lines_path(struct unit_lines *table, u64 file, struct arena *arena)
{
	if (file >= table->files.count)
		return NULL;

	struct line_path *entry = &table->files.items[file];

	if (entry->name && !entry->whole) {
		AUTO_FREE char *path = under_folder(table, entry->folder, xstrdup(entry->name));

		if (entry->folder)
			path = under_folder(table, 0, path);
		entry->whole = text_escape(arena, path);
	}
	return entry->whole;
}
