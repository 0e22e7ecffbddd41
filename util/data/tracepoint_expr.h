/*
 * The numeric arguments of a print format, with their fields located and their constants folded.
 * They compute as libtraceevent does, which is not as C does: every value is 64 bits without a
 * sign, and a cast only drops high bits.
 */
#pragma once

#include "util/data/tracepoints.h"

/* A sample's raw data. */
struct raw_data {
	const u8 *bytes;
	size_t size;
};

enum expr_kind {
	EXPR_CONSTANT,
	EXPR_FIELD,
	EXPR_BINARY,
	EXPR_CHOICE,
};

struct expr {
	enum expr_kind kind;
	u64 constant;
	struct tracepoint_field field;
	u64 (*apply)(u64 left, u64 right);
	/* Left and right; or the condition, then the values if it holds and if it does not. */
	const struct expr *operands[3];
};

struct expr_compiler {
	struct tep_event *format;
	struct arena *arena;
};

/* The fields that some expressions read. */
struct expr_inputs {
	const struct tracepoint_field *first;
	bool several;
};

/* NULL for an argument that only libtraceevent can compute. */
const struct expr *expr_compile(const struct expr_compiler *compiler,
				const struct tep_print_arg *arg);

/*
 * An expression that is nonzero when libtraceevent, which trusts its input, can print `arg` without
 * dividing by zero, following what is no field, or taking a length or an index above
 * EXPR_MAX_LENGTH.
 */
#define EXPR_MAX_LENGTH 0xffff
const struct expr *expr_compile_guard(const struct expr_compiler *compiler,
				      const struct tep_print_arg *arg);

/* The same for an argument that is itself a length. */
const struct expr *expr_compile_length_guard(const struct expr_compiler *compiler,
					     const struct tep_print_arg *arg);

void expr_find_inputs(const struct expr *expr, struct expr_inputs *inputs);

u64 expr_value_slow(const struct expr *expr, struct raw_data raw);

static ALWAYS_INLINE u64 expr_value(const struct expr *expr, struct raw_data raw)
{
	return LIKELY(expr->kind == EXPR_FIELD)
		       ? tracepoint_read_bits(&expr->field, raw.bytes, raw.size)
		       : expr_value_slow(expr, raw);
}

static inline bool print_arg_is_op(const struct tep_print_arg *arg, const char *op)
{
	return arg->type == TEP_PRINT_OP && arg->op.op && !strcmp(arg->op.op, op);
}

/* Whether it is `left ? right->op.left : right->op.right`. */
static inline bool print_arg_is_choice(const struct tep_print_arg *arg)
{
	return print_arg_is_op(arg, "?") && arg->op.right && print_arg_is_op(arg->op.right, ":");
}
