#include "util/unwind/rules.h"

#include <dwarf.h>

#include "util/base/text.h"

/* A program's or a loader's entry code is no longer than this. */
#define ENTRY_CODE_SIZE 128

void rules_deinit(struct rules *rules)
{
	vec_for_each(frame, &rules->general_frames)
		free(*frame);
	vec_for_each(file, &rules->files) {
		if (*file)
			code_file_deinit(*file);
		free(*file);
	}
	vec_deinit(&rules->files);
	intern_deinit(&rules->places);
	vec_deinit(&rules->of_place);
	intern_deinit(&rules->general_places);
	vec_deinit(&rules->general_frames);
}

/* NULL for an object that is not an ELF file which can be read. */
static struct code_file *find_file(struct rules *rules, struct object *object)
{
	if (object->spec.kind != OBJECT_FILE && object->spec.kind != OBJECT_VDSO)
		return NULL;

	struct code_file **file = vec_at_grown(&rules->files, object->id);

	if (!*file) {
		*file = xmalloc(sizeof(**file));
		code_file_init(*file, object, rules->arch);
	}
	return (*file)->elf ? *file : NULL;
}

enum saved {
	SAVED_NOWHERE,
	SAVED_IN_PLACE,
	SAVED_NEAR_CFA,
	SAVED_OTHERWISE,
};

static enum saved find_saved(Dwarf_Frame *frame, int number, int16_t *offset)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return SAVED_OTHERWISE;
	if (!count)
		return ops ? SAVED_NOWHERE : SAVED_IN_PLACE;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst ||
	    (s64)ops[1].number >= 0 || (s64)ops[1].number < INT16_MIN)
		return SAVED_OTHERWISE;
	*offset = (int16_t)ops[1].number;
	return SAVED_NEAR_CFA;
}

/* The caller's sp is the CFA unless the CFI says otherwise, as longjmp's does. */
static bool restores_sp_plainly(Dwarf_Frame *frame, const struct arch *arch)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	return !dwarf_frame_register(frame, arch->sp, room, &ops, &count) &&
	       (!count || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			   ops[1].atom == DW_OP_stack_value));
}

static struct rule reduce(Dwarf_Frame *frame, const struct arch *arch)
{
	struct rule rule = {};
	bool is_signal = false;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	enum saved return_addr = find_saved(frame, return_column, &rule.return_offset);
	bool in_link_register = return_addr == SAVED_IN_PLACE && arch->link_register &&
				return_column == arch->link_register;
	Dwarf_Op *cfa;
	size_t count;

	if (return_addr == SAVED_NOWHERE)
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (is_signal || (return_addr != SAVED_NEAR_CFA && !in_link_register) ||
	    find_saved(frame, arch->fp, &rule.fp_offset) == SAVED_OTHERWISE ||
	    !restores_sp_plainly(frame, arch) || dwarf_frame_cfa(frame, &cfa, &count) ||
	    count != 1 || cfa->atom != DW_OP_bregx || cfa->number2 >> RULE_OFFSET_BITS ||
	    (cfa->number != arch->sp && cfa->number != arch->fp))
		return (struct rule){ .kind = RULE_GENERAL };
	rule.kind = cfa->number == arch->sp ? RULE_FROM_SP : RULE_FROM_FP;
	rule.cfa_offset = (s32)cfa->number2;
	return rule;
}

/* For a frame that leaves the frame pointer as its caller had it. */
static struct rule frameless_rule(const struct arch *arch, u8 cfa_offset)
{
	if (arch->link_register)
		return (struct rule){ .kind = RULE_FROM_SP };
	return (struct rule){ RULE_FROM_SP, cfa_offset, -(int)sizeof(u64), 0 };
}

static bool is_end_of_clone(const struct code_file *file, const struct arch *arch, u64 file_offset)
{
	u64 return_at = arch->clone_call.size + 1U;

	for (u64 back = 0; arch->clone_call.size && back < return_at + arch->clone_return.size;
	     back++)
		if (code_file_matches(file, file_offset - back, &arch->clone_call) &&
		    code_file_matches(file, file_offset - back + return_at, &arch->clone_return))
			return true;
	return false;
}

static struct rule make_file_rule(struct code_file *file, const struct arch *arch, u64 file_offset)
{
	u64 elf_addr;

	if (!segments_elf_addr(&file->segments, file_offset, &elf_addr))
		return (struct rule){ .kind = RULE_NOT_CODE };

	AUTO_FREE Dwarf_Frame *frame = code_file_eh_frame(file, elf_addr);

	if (frame)
		return reduce(frame, arch);
	/* As a return address it has had 1 taken off. */
	if (code_file_matches(file, file_offset + 1, &arch->sigreturn) ||
	    code_file_matches(file, file_offset, &arch->sigreturn))
		return (struct rule){ .kind = RULE_SIGRETURN };
	if (is_end_of_clone(file, arch, file_offset))
		return (struct rule){ RULE_CLONE, arch->clone_call.cfa_offset, -(int)sizeof(u64),
				      0 };
	if (code_file_is_stub(file, elf_addr))
		return frameless_rule(arch, sizeof(u64));
	frame = code_file_debug_frame(file, elf_addr);
	if (file->is_go && !(frame && arch->link_register))
		return (struct rule){ .kind = RULE_TERMINATED_CHAIN,
				      .cfa_offset = frame ? reduce(frame, arch).cfa_offset : 0 };
	if (frame)
		return reduce(frame, arch);
	for (size_t i = 0; i < arch->frame_edge_count; i++)
		if (code_file_matches(file, file_offset, &arch->frame_edges[i]))
			return frameless_rule(arch, arch->frame_edges[i].cfa_offset);
	if (file->entry_addr && elf_addr - file->entry_addr < ENTRY_CODE_SIZE)
		return (struct rule){ .kind = RULE_TERMINATED_CHAIN };
	return (struct rule){ .kind = RULE_FRAME_POINTER };
}

bool object_is_python(const struct object *object)
{
	return starts_with(object->short_name, "python") ||
	       starts_with(object->short_name, "libpython");
}

static enum rule_kind jit_rule_kind(const struct address_space *space)
{
	enum rule_kind kind = RULE_FRAME_POINTER;

	vec_for_each(map, &space->maps) {
		if (starts_with(map->object->short_name, "libjvm.so"))
			return RULE_JAVA;
		if (object_is_python(map->object))
			kind = RULE_PYTHON;
	}
	return kind;
}

static struct rule make_rule(struct rules *rules, const struct address_space *space,
			     struct object *object, u64 object_addr)
{
	struct code_file *file = find_file(rules, object);

	if (file)
		return make_file_rule(file, rules->arch, object_addr);
	/* A JIT that never has its code writable and executable at once maps a memfd twice. */
	if (object->spec.kind == OBJECT_JIT || starts_with(object->spec.path, "/memfd:"))
		return (struct rule){ .kind = jit_rule_kind(space) };
	return (struct rule){ .kind = object->spec.kind == OBJECT_DATA ? RULE_NOT_CODE
								       : RULE_UNKNOWN };
}

struct rule rules_find_slow(struct rules *rules, const struct address_space *space,
			    struct object *object, struct code_place place)
{
	if (object->spec.kind == OBJECT_JIT)
		place.object_addr = 0;

	u32 id = intern(&rules->places, place);

	if (id == rules->of_place.count)
		vec_push(&rules->of_place, make_rule(rules, space, object, place.object_addr));
	return rules->of_place.items[id];
}

struct code_file *rules_locate(struct rules *rules, const struct map *map, u64 runtime_addr,
			       u64 *elf_addr)
{
	struct code_file *file = map ? find_file(rules, map->object) : NULL;

	return file && segments_elf_addr(&file->segments, runtime_addr - map->bias, elf_addr)
		       ? file
		       : NULL;
}

Dwarf_Frame *rules_find_cfi(struct rules *rules, struct address_space *space, u64 runtime_addr)
{
	const struct map *map = address_space_find(space, runtime_addr);
	u64 elf_addr;
	struct code_file *file = rules_locate(rules, map, runtime_addr, &elf_addr);

	if (!file)
		return NULL;

	u32 id = intern(&rules->general_places, code_place_of(map, runtime_addr));

	if (id == rules->general_frames.count)
		vec_push(&rules->general_frames, code_file_eh_frame(file, elf_addr)
							 ?: code_file_debug_frame(file, elf_addr));
	return rules->general_frames.items[id];
}

bool rules_is_starter(struct rules *rules, struct address_space *space, u64 runtime_addr)
{
	u64 elf_addr;
	struct code_file *file = rules_locate(rules, address_space_find(space, runtime_addr),
					      runtime_addr, &elf_addr);

	return file && code_file_is_starter(file, elf_addr);
}
