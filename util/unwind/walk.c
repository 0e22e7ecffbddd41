#include "util/unwind/walk.h"

/* A frame record, which a frame pointer points at: the caller's, and then the return address. */
#define WORD ((int)sizeof(u64))
#define RECORD_SIZE (2 * sizeof(u64))
/* Each step needs the word that the last one read, and the copy is rarely in the cache. */
#define PREFETCH_SIZE 2048
#define CACHE_LINE_SIZE 64
/* It is misaligned, and a CFA that is made from it lies below every stack. */
#define UNKNOWN_FP 1
/* A Java method has at most 65,535 locals. */
#define MAX_JAVA_LOCALS_SIZE (UINT16_MAX * sizeof(u64))

enum outcome {
	STEPPED,
	WHOLE,
	CUT,
	/* The frame has a record, at its frame pointer, but the copy ends before that. */
	PAST_COPY,
	/* The step may need a register that the quick steps before it did not follow. */
	NEEDS_REGISTERS,
};

struct walk {
	const struct walk_input *input;
	const struct arch *arch;
	/* The bits of a return address that are not a signature. */
	u64 address_mask;
	/* Take only general steps, which follow every register. */
	bool is_general;
	/* Of the frame that the walk has reached. */
	struct frame_registers registers;
	u64 *frames;
	size_t count;
	size_t limit;
};

/* What quick steps follow. It stays in the CPU's registers. */
struct frame {
	u64 pc;
	u64 sp;
	/* Or UNKNOWN_FP. */
	u64 fp;
	/* The sample or a signal stopped it, not a call, and walk->registers are its own. */
	bool is_interrupted;
	/* No quick step has been taken since walk->registers were set. */
	bool has_registers;
};

static ALWAYS_INLINE struct frame frame_of(const struct walk *walk, bool is_interrupted)
{
	const struct frame_registers *registers = &walk->registers;
	const struct arch *arch = walk->arch;
	bool has_fp = registers->known & register_bit(arch->fp);

	return (struct frame){ registers->values[arch->pc], registers->values[arch->sp],
			       has_fp ? registers->values[arch->fp] : UNKNOWN_FP, is_interrupted,
			       true };
}

static ALWAYS_INLINE enum outcome step_by_rule(const struct walk *walk, struct frame *frame,
					       struct rule rule)
{
	const struct stack_copy *stack = &walk->input->stack;
	u64 cfa = (rule.kind == RULE_FROM_FP ? frame->fp : frame->sp) + rule.cfa_offset;
	u64 fp_slot = cfa + (u64)rule.fp_offset;
	u64 pc;
	u64 fp = frame->fp;

	if (UNLIKELY(cfa < frame->sp + !frame->is_interrupted))
		return CUT;
	if (UNLIKELY(!rule.return_offset)) {
		if (!frame->is_interrupted ||
		    !(walk->registers.known & register_bit(walk->arch->link_register)))
			return CUT;
		pc = walk->registers.values[walk->arch->link_register];
	} else if (UNLIKELY(!stack_read(stack, cfa + (u64)rule.return_offset, &pc))) {
		return fp_slot == fp && rule.return_offset == rule.fp_offset + WORD ? PAST_COPY
										    : CUT;
	}
	/* An epilogue's CFI goes on naming the slot that it has popped. */
	if (rule.fp_offset && fp_slot >= frame->sp && !stack_read(stack, fp_slot, &fp))
		fp = UNKNOWN_FP;
	*frame = (struct frame){ .pc = pc, .sp = cfa, .fp = fp };
	return STEPPED;
}

static bool is_java(const struct walk *walk, u64 pc)
{
	struct rule rule =
		rules_find(walk->input->rules, walk->input->space, pc & walk->address_mask);

	return rule.kind == RULE_JAVA;
}

/*
 * Without -XX:+PreserveFramePointer, HotSpot's compiled methods leave the frame pointer at the last
 * frame of the interpreter or of the call from native code. The first of them has then saved it
 * under its return address. Only those two kinds of frame are searched for such a pair, because a
 * compiled one may hold stale pairs in slots that it never wrote.
 */
static NOINLINE bool skips_java_frames(const struct walk *walk, u64 sp, u64 fp)
{
	const struct stack_copy *stack = &walk->input->stack;
	u64 callers_sp;
	u64 pc;

	if (stack_read(stack, fp - WORD, &callers_sp) && stack_read(stack, fp + WORD, &pc) &&
	    callers_sp - (fp + RECORD_SIZE) > MAX_JAVA_LOCALS_SIZE && is_java(walk, pc))
		return false;
	for (u64 slot = sp, value; slot < fp && stack_read(stack, slot, &value); slot += WORD)
		if (value == fp && stack_read(stack, slot + WORD, &pc) && is_java(walk, pc))
			return true;
	return false;
}

/*
 * On x86-64, Python 3.12 and 3.13 call the interpreter through trampolines that align the stack by
 * one word and keep no frame pointer. One is known by having the interpreter on both sides.
 */
static bool is_python_trampoline(const struct walk *walk, const struct frame *frame)
{
	struct address_space *space = walk->input->space;
	u64 return_addr;

	if (frame->is_interrupted || frame->fp == frame->sp || walk->arch->link_register ||
	    !stack_read(&walk->input->stack, frame->sp + WORD, &return_addr))
		return false;

	const struct map *callee = address_space_find(space, walk->frames[walk->count - 2]);
	const struct map *caller = address_space_find(space, return_addr);

	return callee && caller && callee->object == caller->object &&
	       object_is_python(callee->object);
}

static ALWAYS_INLINE enum outcome step_by_frame_pointer(const struct walk *walk,
							struct frame *frame)
{
	const struct rule record = { RULE_FROM_FP, RECORD_SIZE, -WORD, -2 * WORD };

	if (frame->fp < frame->sp || frame->fp % WORD)
		return CUT;
	return step_by_rule(walk, frame, record);
}

static ALWAYS_INLINE enum outcome step_along_terminated_chain(const struct walk *walk,
							      struct frame *frame, struct rule rule)
{
	/* A leaf has no record, and neither has a prologue or an epilogue. */
	if (frame->is_interrupted && rule.cfa_offset &&
	    frame->fp != frame->sp + rule.cfa_offset - RECORD_SIZE)
		return step_by_rule(walk, frame,
				    (struct rule){ RULE_FROM_SP, rule.cfa_offset, -WORD, 0 });
	return frame->fp ? step_by_frame_pointer(walk, frame) : WHOLE;
}

/* `cfi` is NULL for a return from a signal handler that has none. */
static bool step_in_general(struct walk *walk, struct frame *frame, Dwarf_Frame *cfi)
{
	const struct arch *arch = walk->arch;
	const struct stack_copy *stack = &walk->input->stack;
	struct frame_registers *registers = &walk->registers;
	bool is_signal = true;

	if (!frame->has_registers) {
		registers->values[arch->pc] = frame->pc;
		registers->values[arch->sp] = frame->sp;
		registers->values[arch->fp] = frame->fp;
		registers->known = register_bit(arch->pc) | register_bit(arch->sp) |
				   (frame->fp == UNKNOWN_FP ? 0 : register_bit(arch->fp));
	}
	if (cfi)
		dwarf_frame_info(cfi, NULL, NULL, &is_signal);
	if (cfi ? !frame_step_by_cfi(registers, arch, stack, cfi)
		: !frame_step_over_signal(registers, arch, stack))
		return false;
	/* A handler may run on a stack of its own. */
	if (!is_signal && registers->values[arch->sp] < frame->sp + !frame->is_interrupted)
		return false;
	*frame = frame_of(walk, is_signal);
	return true;
}

static ALWAYS_INLINE u64 frame_address(const struct frame *frame)
{
	return frame->pc - !frame->is_interrupted;
}

/* The system call gives the child 0. Only a blocked thread, a parent, lacks the register. */
static bool is_new_child(const struct walk *walk, const struct frame *frame)
{
	u8 result = walk->arch->result_register;

	return frame->is_interrupted && walk->registers.known & register_bit(result) &&
	       !walk->registers.values[result];
}

static NOINLINE enum outcome step_rarely(struct walk *walk, struct frame *frame, struct rule rule)
{
	const struct walk_input *input = walk->input;
	Dwarf_Frame *cfi;

	switch ((enum rule_kind)rule.kind) {
	case RULE_FROM_SP:
	case RULE_FROM_FP:
	case RULE_GENERAL:
		cfi = rules_find_cfi(input->rules, input->space, frame_address(frame));
		if (cfi && step_in_general(walk, frame, cfi))
			return STEPPED;
		if (rule.kind != RULE_GENERAL)
			return step_by_rule(walk, frame, rule);
		return walk->is_general ? CUT : NEEDS_REGISTERS;
	case RULE_SIGRETURN:
		return step_in_general(walk, frame, NULL) ? STEPPED : CUT;
	case RULE_CLONE:
		return is_new_child(walk, frame) ? WHOLE : step_by_rule(walk, frame, rule);
	case RULE_JAVA:
		return skips_java_frames(walk, frame->sp, frame->fp)
			       ? CUT
			       : step_by_frame_pointer(walk, frame);
	case RULE_PYTHON:
		return is_python_trampoline(walk, frame)
			       ? step_by_rule(walk, frame,
					      (struct rule){ RULE_FROM_SP, 2 * WORD, -WORD, 0 })
			       : step_by_frame_pointer(walk, frame);
	case RULE_FRAME_POINTER:
		return step_by_frame_pointer(walk, frame);
	case RULE_TERMINATED_CHAIN:
		return step_along_terminated_chain(walk, frame, rule);
	case RULE_OUTERMOST:
		return WHOLE;
	case RULE_UNKNOWN:
	case RULE_NOT_CODE:
		break;
	}
	return CUT;
}

static bool keeps_frame_record(const struct arch *arch, struct rule rule)
{
	if (rule.kind == RULE_FRAME_POINTER || rule.kind == RULE_JAVA || rule.kind == RULE_PYTHON ||
	    rule.kind == RULE_TERMINATED_CHAIN)
		return true;
	/* Beside a link register the record may be anywhere in the frame, the CFA from sp. */
	return (rule.kind == RULE_FROM_FP || (rule.kind == RULE_FROM_SP && arch->link_register)) &&
	       rule.return_offset == rule.fp_offset + WORD;
}

/*
 * The index in the kernel's chain of the return address in the record at `fp`, or 0. Recursion
 * repeats addresses, so this takes the kernel's hops again over the copy and counts them.
 */
static size_t find_in_kernel_frames(const struct walk *walk, u64 fp)
{
	const struct walk_input *input = walk->input;
	u64 record = input->registers.values[walk->arch->fp];
	size_t index = 1;

	if (!(input->registers.known & register_bit(walk->arch->fp)))
		return 0;
	for (u64 pc; index < input->kernel_frames.count && record != fp; index++)
		if (!stack_read(&input->stack, record + WORD, &pc) ||
		    (pc ^ input->kernel_frames.ips[index]) & walk->address_mask ||
		    !stack_read(&input->stack, record, &record))
			return 0;
	return index < input->kernel_frames.count ? index : 0;
}

/* The kernel's next address is a frame's caller only if that frame keeps a record. */
static enum outcome follow_kernel_frames(struct walk *walk, u64 fp)
{
	const struct walk_input *input = walk->input;
	struct rule rule = {};

	for (size_t i = find_in_kernel_frames(walk, fp); i && i < input->kernel_frames.count; i++) {
		u64 pc = input->kernel_frames.ips[i] & walk->address_mask;

		rule = rules_find(input->rules, input->space, pc - 1);
		if (rule.kind == RULE_NOT_CODE || walk->count == walk->limit)
			return CUT;
		walk->frames[walk->count++] = pc;
		if (!keeps_frame_record(walk->arch, rule))
			return rule.kind == RULE_OUTERMOST ? WHOLE : CUT;
	}
	return rule.kind == RULE_TERMINATED_CHAIN && !input->kernel_frames_cut ? WHOLE : CUT;
}

/* Takes a step that was cut again, if all that it lacked is a frame pointer that can be found. */
static NOINLINE enum outcome step_without_fp(struct walk *walk, struct frame *frame)
{
	const struct walk_input *input = walk->input;
	struct rule rule = rules_find(input->rules, input->space, frame_address(frame));

	if (input->registers.known & register_bit(walk->arch->fp) ||
	    !keeps_frame_record(walk->arch, rule))
		return CUT;
	frame->fp = fp_finder_find(input->fp_finder, input->rules, input->space, &input->stack,
				   frame->pc, frame->sp);
	if (!frame->fp)
		return CUT;
	walk->registers.values[walk->arch->fp] = frame->fp;
	walk->registers.known |= register_bit(walk->arch->fp);
	return step_rarely(walk, frame, rule);
}

static enum outcome walk_from_sample(struct walk *walk)
{
	struct rules *rules = walk->input->rules;
	struct address_space *space = walk->input->space;

	walk->registers = walk->input->registers;

	struct frame frame = frame_of(walk, true);
	struct rule rule = rules_find(rules, space, frame.pc);
	enum outcome outcome;

	walk->frames[0] = frame.pc;
	for (walk->count = 1;; walk->count++) {
		if (LIKELY(rule.kind <= RULE_FROM_FP && !walk->is_general)) {
			outcome = step_by_rule(walk, &frame, rule);
		} else {
			/* Through a copy, so that `frame` never has an address. */
			struct frame stepped = frame;

			outcome = step_rarely(walk, &stepped, rule);
			frame = stepped;
		}
		if (UNLIKELY(outcome == CUT && frame.fp == UNKNOWN_FP)) {
			struct frame stepped = frame;

			outcome = step_without_fp(walk, &stepped);
			frame = stepped;
		}
		if (UNLIKELY(outcome != STEPPED))
			return outcome == PAST_COPY ? follow_kernel_frames(walk, frame.fp)
						    : outcome;
		frame.pc &= walk->address_mask;
		rule = rules_find(rules, space, frame_address(&frame));
		if (UNLIKELY(rule.kind == RULE_NOT_CODE || walk->count == walk->limit))
			return CUT;
		/* Readers take 1 off every caller, which must leave it in its instruction. */
		walk->frames[walk->count] = frame_address(&frame) + 1;
	}
}

/* The size of addresses depends on the kernel's configuration, but none is above the last map. */
static u64 find_address_mask(const struct arch *arch, const struct address_space *space)
{
	if (!arch->signs_addresses || !space->maps.count)
		return UINT64_MAX;
	return UINT64_MAX >> __builtin_clzll(vec_last(&space->maps)->end);
}

bool walk_stack(const struct walk_input *input, u64 *frames, size_t limit, size_t *count)
{
	struct walk walk;

	walk.input = input;
	walk.arch = input->rules->arch;
	walk.address_mask = find_address_mask(walk.arch, input->space);
	walk.is_general = false;
	walk.frames = frames;
	walk.limit = limit;

	for (size_t at = 0; at < MIN(input->stack.size, PREFETCH_SIZE); at += CACHE_LINE_SIZE)
		__builtin_prefetch(input->stack.bytes + at);

	enum outcome outcome = walk_from_sample(&walk);

	if (UNLIKELY(outcome == NEEDS_REGISTERS)) {
		walk.is_general = true;
		outcome = walk_from_sample(&walk);
	}
	*count = walk.count;
	return outcome == WHOLE ||
	       rules_is_starter(input->rules, input->space, frames[walk.count - 1] - 1);
}
