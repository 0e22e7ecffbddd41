#include "util/unwind/frame.h"

#include <dwarf.h>

#define MAX_DEPTH 16

/* Runs DWARF expressions. Those in CFI have no branches, so neither has this. */
struct machine {
	const struct frame_registers *registers;
	const struct stack_copy *stack;
	u64 cfa;
	u64 values[MAX_DEPTH];
	size_t depth;
};

static bool push(struct machine *machine, u64 value)
{
	if (machine->depth == MAX_DEPTH)
		return false;
	machine->values[machine->depth++] = value;
	return true;
}

static bool pop(struct machine *machine, u64 *value)
{
	if (!machine->depth)
		return false;
	*value = machine->values[--machine->depth];
	return true;
}

static bool push_register(struct machine *machine, u64 number, u64 offset)
{
	return number < ARCH_MAX_REGISTERS &&
	       machine->registers->known & register_bit((u32)number) &&
	       push(machine, machine->registers->values[number] + offset);
}

static bool run_binary(struct machine *machine, u8 atom)
{
	u64 left;
	u64 right;

	if (!pop(machine, &right) || !pop(machine, &left))
		return false;
	switch (atom) {
	case DW_OP_plus:
		return push(machine, left + right);
	case DW_OP_minus:
		return push(machine, left - right);
	case DW_OP_mul:
		return push(machine, left * right);
	case DW_OP_and:
		return push(machine, left & right);
	case DW_OP_or:
		return push(machine, left | right);
	case DW_OP_shl:
		return push(machine, right < 64 ? left << right : 0);
	case DW_OP_shr:
		return push(machine, right < 64 ? left >> right : 0);
	case DW_OP_ge:
		return push(machine, (s64)left >= (s64)right);
	case DW_OP_lt:
		return push(machine, (s64)left < (s64)right);
	default:
		return false;
	}
}

static bool run_operation(struct machine *machine, const Dwarf_Op *op)
{
	u64 top;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_plus_uconst:
		return pop(machine, &top) && push(machine, top + op->number);
	case DW_OP_deref:
		return pop(machine, &top) && stack_read(machine->stack, top, &top) &&
		       push(machine, top);
	case DW_OP_dup:
		return machine->depth && push(machine, machine->values[machine->depth - 1]);
	case DW_OP_drop:
		return pop(machine, &top);
	case DW_OP_stack_value:
	case DW_OP_nop:
		return true;
	default:
		return run_binary(machine, op->atom);
	}
}

static bool evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count, u64 *result)
{
	machine->depth = 0;
	for (size_t i = 0; i < count; i++)
		if (!run_operation(machine, &ops[i]))
			return false;
	return pop(machine, result);
}

enum recovery {
	UNCHANGED,
	RECOVERED,
	LOST,
};

/*
 * A register without a rule counts as unchanged, whatever the ABI says: a caller's CFI names it
 * only if the callee keeps it.
 */
static enum recovery recover(struct machine *machine, Dwarf_Frame *cfi, int number, u64 *value)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(cfi, number, room, &ops, &count))
		return LOST;
	if (!count)
		return UNCHANGED;
	if (!evaluate(machine, ops, count, value))
		return LOST;
	if (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx)
		return RECOVERED;
	/* An epilogue's CFI goes on naming the slots that it has popped. */
	if (*value < machine->stack->start)
		return UNCHANGED;
	return stack_read(machine->stack, *value, value) ? RECOVERED : LOST;
}

static void set_register(struct frame_registers *registers, u32 number, u64 value)
{
	registers->values[number] = value;
	registers->known |= register_bit(number);
}

bool frame_step_by_cfi(struct frame_registers *registers, const struct arch *arch,
		       const struct stack_copy *stack, Dwarf_Frame *cfi)
{
	struct machine machine = { .registers = registers, .stack = stack };
	struct frame_registers caller = *registers;
	u32 return_column = (u32)dwarf_frame_info(cfi, NULL, NULL, NULL);
	Dwarf_Op *ops;
	size_t count;

	if (return_column >= arch->register_count || dwarf_frame_cfa(cfi, &ops, &count) ||
	    !evaluate(&machine, ops, count, &machine.cfa))
		return false;
	set_register(&caller, arch->sp, machine.cfa);
	caller.known &= ~register_bit(arch->pc);
	for (u32 number = 0; number < arch->register_count; number++) {
		u64 value;
		enum recovery recovery = recover(&machine, cfi, (int)number, &value);

		if (recovery == RECOVERED)
			set_register(&caller, number, value);
		else if (recovery == LOST)
			caller.known &= ~register_bit(number);
	}
	if (!(caller.known & register_bit(return_column)) ||
	    !(caller.known & register_bit(arch->sp)))
		return false;
	set_register(&caller, arch->pc, caller.values[return_column]);
	*registers = caller;
	return true;
}

bool frame_step_over_signal(struct frame_registers *registers, const struct arch *arch,
			    const struct stack_copy *stack)
{
	u64 saved = registers->values[arch->sp] + arch->signal_registers_offset;
	struct frame_registers interrupted = {};

	if (!(registers->known & register_bit(arch->sp)))
		return false;
	for (u32 number = 0; number < arch->register_count; number++) {
		u64 value;

		if (!stack_read(stack, saved + arch->registers[number].signal_slot * sizeof(u64),
				&value))
			return false;
		set_register(&interrupted, number, value);
	}
	*registers = interrupted;
	return true;
}
