#include "util/symbol/debug_info.h"

#include <dwarf.h>

#include "util/base/log.h"
#include "util/symbol/build_id_read.h"
#include "util/symbol/debug_file.h"
#include "util/symbol/dwarf_file.h"
#include "util/symbol/dwarf_index.h"
#include "util/symbol/dwarf_names.h"
#include "util/symbol/elf_symbols.h"

/* In place of a line, for frames that were asked for without. */
#define WITHOUT_LINES UINT64_MAX

/* Addresses that agree in all of these have the same frames. */
struct position {
	const struct code_scope *scope;
	const char *file;
	u64 line;
};

struct debug_info {
	segment_list segments;
	/* The separate debug file, and dwz's file of what several share. Either may be NULL. */
	Elf *separate_elf;
	Elf *shared_elf;
	struct dwarf_file file;
	struct dwarf_file shared;
	struct dwarf_index index;
	struct dwarf_names names;
	INTERN(struct position) positions;
	VEC(struct source_frames) frames;
	struct arena arena;
};

struct debug_info *debug_info_create(const struct symbol_source *source,
				     const struct object_spec *spec,
				     const struct source_context *context, u64 max_size,
				     bool with_lines)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));
	struct build_id id = source->elf ? build_id_of_elf(source->elf) : spec->build_id;
	AUTO_FREE char *recorded = source_path_on_disk(spec);
	AUTO_FREE char *path = NULL;

	if (!source->elf && !source->debug)
		return info;
	info->separate_elf = debug_file_find_dwarf(context, source->elf, recorded, &id, &path);

	Elf *elf =
		info->separate_elf ?: (dwarf_file_size(source->elf) ? source->elf : source->debug);

	if (!dwarf_file_size(elf))
		return info;
	if (dwarf_file_size(elf) > max_size) {
		debug_info_destroy(info);
		return NULL;
	}
	dwarf_file_init(&info->file, elf, with_lines);
	if (!info->file.dwarf)
		return info;
	info->shared_elf = debug_file_find_shared(context, elf, path);
	if (!info->shared_elf && elf_section_named(elf, ".gnu_debugaltlink").scn)
		log_debug(
			"inline frames of %s lack names: the file that dwz made for it is missing",
			spec->path);
	dwarf_file_init(&info->shared, info->shared_elf, false);
	dwarf_setalt(info->file.dwarf, info->shared.dwarf);
	info->names.no_demangle = context->options.no_demangle;
	segments_find(&info->segments, source->elf, source->debug);
	dwarf_index_init(&info->index, &info->file);
	return info;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_index_deinit(&info->index);
	dwarf_names_deinit(&info->names);
	dwarf_file_deinit(&info->file);
	dwarf_file_deinit(&info->shared);
	elf_end(info->separate_elf);
	elf_end(info->shared_elf);
	vec_deinit(&info->segments);
	intern_deinit(&info->positions);
	vec_deinit(&info->frames);
	arena_deinit(&info->arena);
	free(info);
}

/* Where an inlined call was made. */
static struct source_frame call_site(struct debug_info *info, struct dwarf_unit *unit,
				     Dwarf_Die *call)
{
	struct source_frame site = {};
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &value))
		site.line = (u32)value;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &value))
		site.file = unit_lines_path(&unit->lines, value, &info->arena);
	return site;
}

static struct source_frames make_frames(struct debug_info *info, struct dwarf_unit *unit,
					struct position position)
{
	const struct code_scope *scopes = unit->scopes.items;
	size_t count = 1;

	for (const struct code_scope *scope = position.scope; scope && scope->caller != NO_ID;
	     scope = &scopes[scope->caller])
		count++;

	struct source_frame *frames = arena_alloc(&info->arena, count * sizeof(*frames));
	const struct code_scope *scope = position.scope;

	frames[0].file = position.file;
	frames[0].line = position.line == WITHOUT_LINES ? 0 : (u32)position.line;
	for (size_t i = 1; i < count; i++, scope = &scopes[scope->caller]) {
		Dwarf_Die call = scope->die;

		frames[i - 1].function = dwarf_names_of_call(&info->names, &call, unit->has_scopes);
		if (position.line != WITHOUT_LINES)
			frames[i] = call_site(info, unit, &call);
	}
	return (struct source_frames){ frames, count };
}

static struct position find_position(struct debug_info *info, struct dwarf_unit *unit, u64 elf_addr,
				     bool with_lines)
{
	u32 index = range_table_find(&unit->table, elf_addr);
	const struct code_scope *scope = index == NO_ID ? NULL : &unit->scopes.items[index];

	if (!with_lines)
		return (struct position){ scope, NULL, WITHOUT_LINES };
	dwarf_unit_read_lines(unit, &info->file);

	const struct unit_row *row = unit_lines_find(&unit->lines, elf_addr);

	return (struct position){ scope,
				  row ? unit_lines_path(&unit->lines, row->file, &info->arena)
				      : NULL,
				  row ? row->line : 0 };
}

struct source_frames debug_info_find(struct debug_info *info, u64 file_offset, bool with_lines)
{
	u64 elf_addr;
	struct dwarf_unit *unit = segments_elf_addr(&info->segments, file_offset, &elf_addr)
					  ? dwarf_index_find(&info->index, elf_addr)
					  : NULL;

	if (!unit)
		return (struct source_frames){};

	struct position position = find_position(info, unit, elf_addr, with_lines);
	u32 id = intern(&info->positions, position);

	if (id == info->frames.count)
		vec_push(&info->frames, make_frames(info, unit, position));
	return info->frames.items[id];
}
