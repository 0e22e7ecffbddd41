#include "util/unwind/fp_finder.h"

#define MIN_CALL_SIZE 2
#define MAX_CALL_SIZE 7
#define MAX_TAIL_CALLS 3

void fp_finder_deinit(struct fp_finder *finder)
{
	vec_for_each(use, &finder->of_function)
		stack_use_deinit(use);
	intern_deinit(&finder->functions);
	vec_deinit(&finder->of_function);
	intern_deinit(&finder->sites);
	vec_deinit(&finder->of_site);
	intern_deinit(&finder->returns);
	vec_deinit(&finder->of_return);
}

static u32 find_function(struct fp_finder *finder, const struct code_file *file, u64 elf_addr)
{
	struct elf_range range = code_file_function(file, elf_addr);
	u32 id = intern(&finder->functions, { file->object->id, range });

	if (id == finder->of_function.count)
		vec_push(&finder->of_function, stack_use_read(file, range));
	return id;
}

static struct fp_site make_site(struct fp_finder *finder, const struct code_file *file,
				u64 elf_addr)
{
	u32 function = find_function(finder, file, elf_addr);

	vec_for_each(call, &finder->of_function.items[function].calls)
		if (call->elf_addr == elf_addr + 1)
			return (struct fp_site){ function, call->fp_distance };
	return (struct fp_site){ .function = NO_ID };
}

/* Whether a call to `target` in `file` can arrive in a function, by up to `jumps` tail calls. */
static bool leads_to(struct fp_finder *finder, const struct code_file *file, u64 target,
		     struct function_key callee, int jumps)
{
	if (target == ANY_TARGET || code_file_is_stub(file, target) ||
	    (file->object->id == callee.object_id && target == callee.range.start))
		return true;
	if (!jumps)
		return false;

	u32 function = find_function(finder, file, target);
	/* A copy, since the vector of functions may move. */
	struct stack_use use = finder->of_function.items[function];

	if (finder->functions.items[function].range.start != target)
		return false;
	vec_for_each(next, &use.exits)
		if (leads_to(finder, file, *next, callee, jumps - 1))
			return true;
	return false;
}

static bool follows_call_to(struct fp_finder *finder, const struct code_file *file, u64 elf_addr,
			    u32 function)
{
	u64 target;

	for (u64 size = MIN_CALL_SIZE; size <= MAX_CALL_SIZE; size++)
		if (code_ends_in_call(file, elf_addr, size, &target) &&
		    leads_to(finder, file, target, finder->functions.items[function],
			     MAX_TAIL_CALLS))
			return true;
	return false;
}

static bool can_return_to(struct fp_finder *finder, struct rules *rules,
			  struct address_space *space, u32 function, u64 return_addr)
{
	const struct map *map = address_space_find(space, return_addr - 1);
	u64 elf_addr;
	const struct code_file *file = rules_locate(rules, map, return_addr - 1, &elf_addr);

	if (!file)
		return false;

	u32 id = intern(&finder->returns, { code_place_of(map, return_addr), function });

	/* The kernel calls a signal handler, and has it return to code that ends the signal. */
	if (id == finder->of_return.count)
		vec_push(
			&finder->of_return,
			code_file_matches(file, return_addr - map->bias, &rules->arch->sigreturn) ||
				follows_call_to(finder, file, elf_addr + 1, function));
	return finder->of_return.items[id];
}

static struct fp_site find_site(struct fp_finder *finder, struct rules *rules,
				struct address_space *space, u64 pc)
{
	const struct map *map = address_space_find(space, pc - 1);
	u64 elf_addr;
	const struct code_file *file = rules_locate(rules, map, pc - 1, &elf_addr);

	if (!file)
		return (struct fp_site){ .function = NO_ID };

	u32 id = intern(&finder->sites, code_place_of(map, pc));

	if (id == finder->of_site.count)
		vec_push(&finder->of_site, make_site(finder, file, elf_addr));
	return finder->of_site.items[id];
}

u64 fp_finder_find(struct fp_finder *finder, struct rules *rules, struct address_space *space,
		   const struct stack_copy *stack, u64 pc, u64 sp)
{
	/* arm64 saves the frame pointer with the link register, so a walk has both or neither. */
	if (rules->arch != &arch_x86_64)
		return 0;

	struct fp_site site = find_site(finder, rules, space, pc);
	u64 fp = sp + site.fp_distance;
	u64 callers_fp;
	u64 return_addr;

	if (site.function == NO_ID || !stack_read(stack, fp, &callers_fp) ||
	    !stack_read(stack, fp + sizeof(u64), &return_addr) ||
	    !can_return_to(finder, rules, space, site.function, return_addr))
		return 0;

	struct rule callers_rule = rules_find(rules, space, return_addr - 1);

	if (callers_rule.kind != RULE_FROM_FP)
		return fp;

	struct fp_site caller = find_site(finder, rules, space, return_addr);
	u64 callers_sp = fp + 2 * sizeof(u64);

	if (caller.function == NO_ID)
		return callers_fp >= callers_sp ? fp : 0;
	return callers_fp == callers_sp + caller.fp_distance ? fp : 0;
}
