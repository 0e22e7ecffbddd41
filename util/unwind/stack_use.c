#include "util/unwind/stack_use.h"

#include "util/base/text.h"
#include "util/symbol/disassemble.h"

/* Depths are counted from the CFA, so the return address is part of them. */
#define WORD ((s64)sizeof(u64))
#define ENTRY_DEPTH WORD
#define RECORD_DEPTH (2 * WORD)
#define MAX_FUNCTION_SIZE (256 << 10)

enum action {
	/* sp goes down by `amount`, which is mostly 0. */
	GROW,
	PAD,
	/* The frame pointer becomes sp plus `amount`. */
	SET_FP,
	/* The depth becomes `amount`, by way of the frame pointer. */
	RESET,
	/* As for alloca, or to align or switch the stack. */
	MOVE_FREELY,
	CALL,
	SYSTEM_CALL,
	BRANCH,
	JUMP,
	RETURN,
	TRAP,
};

struct step {
	u64 elf_addr;
	enum action action;
	s64 amount;
	u64 target;
	/* Before the instruction. 0 until a path has reached it. */
	s64 depth;
};

struct flow {
	VEC(struct step) steps;
	/* The steps that have a depth and have not passed it on. */
	VEC(size_t) pending;
	VEC(size_t) calls;
	/* At a jump through a table. */
	s64 table_depth;
	bool keeps_record;
	bool is_unknown;
};

static const char *next_word(const char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

static const char *skip_prefixes(const char *text)
{
	static const char *const prefixes[] = { "bnd ", "notrack ", "rep",   "addr32 ",
						"cs ",	"ds ",	    "rex.W", "data16 " };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(text, prefixes[i]))
			return skip_prefixes(next_word(text));
	return text;
}

/* Whether an instruction is `name`, and its operands are a number or none, and then `rest`. */
static bool matches(const char *text, const char *name, const char *rest, s64 *number)
{
	const char *operands = next_word(text);
	char *end;

	if (!starts_with(text, name))
		return false;
	/* Displacements and immediates have 32 bits. */
	*number = (s32)strtoull(operands + (*operands == '$'), &end, 16);
	return !strcmp(end, rest);
}

/* GCC aligns a frame to 256 bytes by clearing sp's lowest byte. */
static bool writes_sp(const char *text)
{
	return strstr(text, ",%rsp") || strstr(text, ",%esp") || strstr(text, ",%sp") ||
	       ((starts_with(text, "pop ") || starts_with(text, "xchg ")) && strstr(text, " %rsp"));
}

static struct step read_sp_change(const char *text)
{
	s64 number;

	if (matches(text, "sub ", ",%rsp", &number))
		return (struct step){ .action = GROW, .amount = number };
	if (matches(text, "add ", ",%rsp", &number) ||
	    matches(text, "lea ", "(%rsp),%rsp", &number))
		return (struct step){ .action = GROW, .amount = -number };
	if (matches(text, "mov ", "%rbp,%rsp", &number) ||
	    matches(text, "lea ", "(%rbp),%rsp", &number))
		return (struct step){ .action = RESET, .amount = RECORD_DEPTH - number };
	return (struct step){ .action = starts_with(text, "cmp ") ? GROW : MOVE_FREELY };
}

static struct step read_step(const char *text)
{
	static const struct {
		const char *name;
		enum action action;
		s64 amount;
	} names[] = {
		{ "push", GROW, WORD },	     { "pop ", GROW, -WORD },
		{ "popf", GROW, -WORD },     { "leave", RESET, ENTRY_DEPTH },
		{ "enter", MOVE_FREELY, 0 }, { "(bad)", MOVE_FREELY, 0 },
		{ "call", CALL, 0 },	     { "syscall", SYSTEM_CALL, 0 },
		{ "jmp", JUMP, 0 },	     { "j", BRANCH, 0 },
		{ "ret", RETURN, 0 },	     { "ud2", TRAP, 0 },
		{ "hlt", TRAP, 0 },	     { "int3", TRAP, 0 },
		{ "nop", PAD, 0 },	     { "xchg   %ax,%ax", PAD, 0 },
	};
	const char *operands = next_word(text);
	s64 number;

	if (writes_sp(text))
		return read_sp_change(text);
	if (matches(text, "mov ", "%rsp,%rbp", &number) ||
	    matches(text, "lea ", "(%rsp),%rbp", &number))
		return (struct step){ .action = SET_FP, .amount = number };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(text, names[i].name))
			return (struct step){ .action = names[i].action,
					      .amount = names[i].amount,
					      .target = *operands == '*'
								? ANY_TARGET
								: strtoull(operands, NULL, 16) };
	return (struct step){ .action = GROW };
}

/*
 * A large frame is probed by a loop that moves sp a page at a time, touches it, and compares it
 * with r11. That counts as one move, by the distance to r11. `last` is the latest instruction.
 */
static void fold_probe_loop(struct flow *flow, const struct instruction *last)
{
	struct step *step = vec_last(&flow->steps);
	s64 number;

	if (flow->steps.count < 5 || !matches(last->text, "cmp ", "%r11,%rsp", &number))
		return;
	if (matches(last[-3].text, "lea ", "(%rsp),%r11", &number))
		step[-3].amount = -number;
	else if (matches(last[-4].text, "mov ", "%rsp,%r11", &number) &&
		 matches(last[-3].text, "sub ", ",%r11", &number))
		step[-3].amount = number;
	else
		return;
	step[-2].amount = 0;
}

static void read_steps(struct flow *flow, const struct code_file *file, struct elf_range range)
{
	CLEANUP(disassembly_deinit) struct disassembly code = {};
	u64 file_offset;

	if (range.end - range.start > MAX_FUNCTION_SIZE ||
	    !segments_file_offset(&file->segments, range.start, &file_offset))
		return;
	disassemble_bytes(&code, file->elf, file_offset, range.start, range.end - range.start);
	vec_for_each(instruction, &code.instructions) {
		struct step step = read_step(skip_prefixes(instruction->text));

		step.elf_addr = instruction->elf_addr;
		vec_push(&flow->steps, step);
		fold_probe_loop(flow, instruction);
	}
}

static void flow_deinit(struct flow *flow)
{
	vec_deinit(&flow->steps);
	vec_deinit(&flow->pending);
	vec_deinit(&flow->calls);
}

static int compare_step(const void *elf_addr, const void *step)
{
	u64 left = *(const u64 *)elf_addr;
	u64 right = ((const struct step *)step)->elf_addr;

	return (left > right) - (left < right);
}

/* The count of steps if there is none at that address. */
static size_t find_step(const struct flow *flow, u64 elf_addr)
{
	const struct step *step = bsearch(&elf_addr, flow->steps.items, flow->steps.count,
					  sizeof(*step), compare_step);

	return step ? (size_t)(step - flow->steps.items) : flow->steps.count;
}

/* A path that is not certain to exist gives way to any that came before it. */
static void reach(struct flow *flow, size_t index, s64 depth, bool is_certain)
{
	while (index < flow->steps.count && flow->steps.items[index].action == PAD)
		index++;
	if (index == flow->steps.count)
		return;

	struct step *step = &flow->steps.items[index];

	if (depth < ENTRY_DEPTH || (is_certain && step->depth && step->depth != depth)) {
		flow->is_unknown = true;
	} else if (!step->depth) {
		step->depth = depth;
		vec_push(&flow->pending, index);
	}
}

static void pass_on(struct flow *flow, size_t index)
{
	const struct step *step = &flow->steps.items[index];
	s64 depth = step->depth;

	switch (step->action) {
	case GROW:
		depth += step->amount;
		break;
	case RESET:
		depth = step->amount;
		break;
	case SET_FP:
		flow->keeps_record |= depth - step->amount == RECORD_DEPTH;
		break;
	case BRANCH:
		reach(flow, find_step(flow, step->target), depth, true);
		break;
	case JUMP:
		if (step->target == ANY_TARGET && depth != ENTRY_DEPTH)
			flow->table_depth = depth;
		reach(flow, find_step(flow, step->target), depth, true);
		return;
	case CALL:
		vec_push(&flow->calls, index);
		return;
	case RETURN:
		flow->is_unknown |= depth != ENTRY_DEPTH;
		return;
	case MOVE_FREELY:
		flow->is_unknown = true;
		return;
	case TRAP:
		return;
	case PAD:
	case SYSTEM_CALL:
		break;
	}
	reach(flow, index + 1, depth, true);
}

/* A call may never return, and what nothing else reaches is taken for a case in a jump table. */
static void follow_paths(struct flow *flow)
{
	size_t next_call = 0;
	size_t next_case = 0;

	reach(flow, 0, ENTRY_DEPTH, true);
	while (!flow->is_unknown) {
		if (flow->pending.count) {
			pass_on(flow, flow->pending.items[--flow->pending.count]);
		} else if (next_call < flow->calls.count) {
			size_t call = flow->calls.items[next_call++];

			reach(flow, call + 1, flow->steps.items[call].depth, false);
		} else if (flow->table_depth && next_case < flow->steps.count) {
			reach(flow, next_case++, flow->table_depth, false);
		} else {
			return;
		}
	}
}

struct stack_use stack_use_read(const struct code_file *file, struct elf_range function)
{
	CLEANUP(flow_deinit) struct flow flow = {};
	struct stack_use use = {};

	read_steps(&flow, file, function);
	follow_paths(&flow);
	vec_for_each(step, &flow.steps) {
		u64 end = step == vec_last(&flow.steps) ? function.end : step[1].elf_addr;

		if ((step->action == JUMP || step->action == BRANCH) &&
		    (step->target < function.start || step->target >= function.end))
			vec_push(&use.exits, step->target);
		if ((step->action == CALL || step->action == SYSTEM_CALL) && flow.keeps_record &&
		    !flow.is_unknown && step->depth >= RECORD_DEPTH)
			vec_push(&use.calls, { end, (u64)(step->depth - RECORD_DEPTH) });
	}
	return use;
}

void stack_use_deinit(struct stack_use *use)
{
	vec_deinit(&use->calls);
	vec_deinit(&use->exits);
}

bool code_ends_in_call(const struct code_file *file, u64 elf_addr, u64 size, u64 *target)
{
	CLEANUP(flow_deinit) struct flow flow = {};

	read_steps(&flow, file, (struct elf_range){ elf_addr - size, elf_addr });
	if (flow.steps.count != 1 || flow.steps.items[0].action != CALL)
		return false;
	*target = flow.steps.items[0].target;
	return true;
}
