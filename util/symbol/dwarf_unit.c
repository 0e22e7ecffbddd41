#include "util/symbol/dwarf_unit.h"

#include <dwarf.h>

#include "util/base/file.h"
#include "util/base/log.h"

/* Far beyond real code, and little enough for any thread's stack. */
#define MAX_DEPTH 1024

struct walk {
	struct dwarf_unit *unit;
	/* Types outside functions may hold code. In C and C++ they hold only declarations. */
	bool has_code_in_types;
};

/* The scope that encloses an entry, or NO_ID, and what else its place says about it. */
struct place {
	u32 scope;
	u32 depth;
	bool in_function;
};

static u32 add_scope(struct dwarf_unit *unit, Dwarf_Die *die, u32 caller)
{
	u32 index = (u32)unit->scopes.count;

	if (!range_table_add_entry(&unit->table, die, index))
		return NO_ID;
	vec_push(&unit->scopes, { *die, caller });
	return index;
}

/* Takes in an entry. If its children matter, changes `place` to theirs and returns true. */
static bool visit(struct walk *walk, Dwarf_Die *die, struct place *place)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		if (dwarf_hasattr(die, DW_AT_declaration))
			return place->in_function;
		/* One without code of its own may hold a lambda or a local class with some. */
		place->scope = add_scope(walk->unit, die, NO_ID);
		place->in_function = true;
		return true;
	case DW_TAG_inlined_subroutine:
		if (place->scope != NO_ID)
			place->scope = add_scope(walk->unit, die, place->scope);
		return place->scope != NO_ID;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return place->in_function || walk->has_code_in_types;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	default:
		return false;
	}
}

/*
 * Returns the null entry that ends the children, or NULL if that is not known. Going on from there
 * saves reading them again to find the next sibling, at every level, where no attribute points at
 * it.
 */
static u8 *walk_children(struct walk *walk, Dwarf_Die *parent, struct place place)
{
	Dwarf_Die die;

	if (place.depth++ == MAX_DEPTH || dwarf_child(parent, &die))
		return NULL;
	for (;;) {
		struct place inner = place;
		u8 *end = visit(walk, &die, &inner) ? walk_children(walk, &die, inner) : NULL;
		Dwarf_Die next = { .addr = end ? end + 1 : NULL, .cu = die.cu };

		if (end ? !dwarf_tag(&next) : dwarf_siblingof(&die, &next))
			return next.addr;
		die = next;
	}
}

static bool is_c(int language)
{
	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* libdw would wait for ever on a FIFO. It tries only absolute paths, as it does not know ours. */
static bool is_safe_to_open(Dwarf_Die *unit, const char *dwo)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	AUTO_FREE char *path = xasprintf("%s/%s", *dwo != '/' && folder ? folder : "", dwo);

	return file_is_ordinary(path);
}

/* For a skeleton, libdw opens the .dwo file and checks its id. */
static Dwarf_Die find_root(Dwarf_Die unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Die split = {};
	const char *dwo =
		dwarf_formstring(dwarf_attr(&unit, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(&unit, DW_AT_GNU_dwo_name, &attribute));

	if (dwo && is_safe_to_open(&unit, dwo))
		dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (dwo && !split.addr)
		log_debug("cannot read %s, so its inline frames are left out", dwo);
	return split.addr ? split : unit;
}

struct dwarf_unit *dwarf_unit_create(const struct dwarf_file *file, Dwarf_Off offset)
{
	struct dwarf_unit *unit = xcalloc(1, sizeof(*unit));

	if (!dwarf_offdie(file->dwarf, offset, &unit->die)) {
		unit->has_read_lines = true;
		return unit;
	}

	Dwarf_Die root = find_root(unit->die);
	int language = dwarf_srclang(&root);
	struct walk walk = { unit, .has_code_in_types = !is_c(language) && !is_cxx(language) };

	unit->has_scopes = !is_c(language);
	walk_children(&walk, &root, (struct place){ .scope = NO_ID });
	range_table_index(&unit->table);
	return unit;
}

void dwarf_unit_read_lines(struct dwarf_unit *unit, struct dwarf_file *file)
{
	if (unit->has_read_lines)
		return;
	unit->has_read_lines = true;
	dwarf_file_load_lines(file);
	unit_lines_read(&unit->lines, file, &unit->die);
}

void dwarf_unit_destroy(struct dwarf_unit *unit)
{
	vec_deinit(&unit->scopes);
	range_table_deinit(&unit->table);
	unit_lines_deinit(&unit->lines);
	free(unit);
}
