/*
 * How to get from a frame to its caller, for each address of code. libdw evaluates an address's CFI
 * once, and nearly all of it reduces to the eight bytes of a struct rule. Addresses are the
 * object's, so rules hold in every process and wherever the object is loaded.
 */
#pragma once

#include "util/base/intern.h"
#include "util/task/address_space.h"
#include "util/unwind/code_file.h"

#define RULE_CACHE_BITS 14
#define RULE_OFFSET_BITS 27

enum rule_kind {
	/* The CFA is sp or fp plus cfa_offset. */
	RULE_FROM_SP,
	RULE_FROM_FP,
	/* The CFI does not reduce. */
	RULE_GENERAL,
	/* A return from a signal handler that has no CFI. */
	RULE_SIGRETURN,
	/* The end of clone: frameless in the parent, and outermost in the child. */
	RULE_CLONE,
	/* There is no CFI. */
	RULE_FRAME_POINTER,
	/* The same for a JVM's code, which may not keep the frame pointer. */
	RULE_JAVA,
	/* The same in a Python process, where it may be a trampoline of -X perf. */
	RULE_PYTHON,
	/*
	 * The same for Go and a program's entry code, where a frame pointer of 0 marks the
	 * outermost frame. cfa_offset is from sp, or 0 if it is not known.
	 */
	RULE_TERMINATED_CHAIN,
	RULE_OUTERMOST,
	/* The file is not at hand. */
	RULE_UNKNOWN,
	RULE_NOT_CODE,
};

struct rule {
	u32 kind : 31 - RULE_OFFSET_BITS;
	s32 cfa_offset : RULE_OFFSET_BITS + 1;
	/* Where these are saved, from the CFA. 0 if they are still in their registers. */
	int16_t return_offset;
	int16_t fp_offset;
};

struct code_place {
	/* Not 0, so that a zeroed cache is empty. */
	u32 object_id_plus_1;
	u32 object_addr;
};

struct cached_rule {
	struct code_place place;
	struct rule rule;
};

/* Zeroed, except for `arch`. */
struct rules {
	const struct arch *arch;
	/* By object id; NULL until needed. */
	VEC(struct code_file *) files;
	INTERN(struct code_place) places;
	VEC(struct rule) of_place;
	/* The whole CFI, of only those places that a general step has been taken from. */
	INTERN(struct code_place) general_places;
	VEC(Dwarf_Frame *) general_frames;
	/* In front of `places`: one probe, and one cache line. */
	struct cached_rule recent[1 << RULE_CACHE_BITS];
};

void rules_deinit(struct rules *rules);

/* All of a process's JIT code has one rule. No file has code beyond 4 GB. */
static ALWAYS_INLINE struct code_place code_place_of(const struct map *map, u64 runtime_addr)
{
	u64 object_addr = runtime_addr - map->bias;

	return (struct code_place){ map->object->id + 1, (u32)MIN(object_addr, UINT32_MAX) };
}

struct rule rules_find_slow(struct rules *rules, const struct address_space *space,
			    struct object *object, struct code_place place);

/* For a return address, pass that address minus 1. */
static ALWAYS_INLINE struct rule rules_find(struct rules *rules, struct address_space *space,
					    u64 runtime_addr)
{
	const struct map *map = address_space_find(space, runtime_addr);

	if (UNLIKELY(!map))
		return (struct rule){ .kind = RULE_NOT_CODE };

	struct code_place place = code_place_of(map, runtime_addr);
	u32 hash = (place.object_addr ^ place.object_id_plus_1 << 20) * 0x9e3779b1;
	struct cached_rule *cached = &rules->recent[hash >> (32 - RULE_CACHE_BITS)];

	if (UNLIKELY(memcmp(&cached->place, &place, sizeof(place)) != 0))
		*cached = (struct cached_rule){ place,
						rules_find_slow(rules, space, map->object, place) };
	return cached->rule;
}

/* The file that has code at an address of a map, or NULL. The map may be NULL. */
struct code_file *rules_locate(struct rules *rules, const struct map *map, u64 runtime_addr,
			       u64 *elf_addr);
/* The whole CFI of an address, or NULL. It lasts as long as the rules. */
Dwarf_Frame *rules_find_cfi(struct rules *rules, struct address_space *space, u64 runtime_addr);
bool object_is_python(const struct object *object);
/* Whether this is the C library's code that calls `main` or a thread's function. */
bool rules_is_starter(struct rules *rules, struct address_space *space, u64 runtime_addr);
