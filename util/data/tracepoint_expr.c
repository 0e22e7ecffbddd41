#include "util/data/tracepoint_expr.h"

#define OPERATOR(name, value)                \
	static u64 name(u64 left, u64 right) \
	{                                    \
		return value;                \
	}

/* clang-format off */
OPERATOR(add, left + right)
OPERATOR(subtract, left - right)
OPERATOR(multiply, left * right)
OPERATOR(divide, right ? left / right : 0)
OPERATOR(modulo, right ? left % right : 0)
OPERATOR(shift_left, left << right % 64)
OPERATOR(shift_right, left >> right % 64)
OPERATOR(bit_and, left & right)
OPERATOR(bit_or, left | right)
OPERATOR(bit_not, ~right)
OPERATOR(both, left && right)
OPERATOR(either, left || right)
OPERATOR(is_zero, !right)
OPERATOR(equal, left == right)
OPERATOR(unequal, left != right)
OPERATOR(below, left < right)
OPERATOR(above, left > right)
OPERATOR(at_most, left <= right)
OPERATOR(at_least, left >= right)

/* A prefix operator has an empty left operand, which counts as 0. */
static const struct {
	const char *name;
	u64 (*apply)(u64 left, u64 right);
} operators[] = {
	{ "+", add }, { "-", subtract }, { "*", multiply }, { "/", divide }, { "%", modulo },
	{ "<<", shift_left }, { ">>", shift_right }, { "&", bit_and }, { "|", bit_or },
	{ "~", bit_not }, { "&&", both }, { "||", either }, { "!", is_zero }, { "==", equal },
	{ "!=", unequal }, { "<", below }, { ">", above }, { "<=", at_most }, { ">=", at_least },
};
/* clang-format on */

static const struct expr *keep(const struct expr_compiler *compiler, struct expr expr)
{
	return memcpy(arena_alloc(compiler->arena, sizeof(expr)), &expr, sizeof(expr));
}

static const struct expr *constant(const struct expr_compiler *compiler, u64 value)
{
	return keep(compiler, (struct expr){ EXPR_CONSTANT, .constant = value });
}

static const struct expr *binary(const struct expr_compiler *compiler, u64 (*apply)(u64, u64),
				 const struct expr *left, const struct expr *right)
{
	if (!left || !right)
		return NULL;
	if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT)
		return constant(compiler, apply(left->constant, right->constant));
	return keep(compiler,
		    (struct expr){ EXPR_BINARY, .apply = apply, .operands = { left, right } });
}

static const struct expr *choice(const struct expr_compiler *compiler, const struct expr *condition,
				 const struct expr *then, const struct expr *otherwise)
{
	if (!condition || !then || !otherwise)
		return NULL;
	if (condition->kind == EXPR_CONSTANT)
		return condition->constant ? then : otherwise;
	return keep(compiler,
		    (struct expr){ EXPR_CHOICE, .operands = { condition, then, otherwise } });
}

static const struct expr *compile_field(const struct expr_compiler *compiler, const char *name)
{
	struct expr expr = { .kind = EXPR_FIELD };

	return name && tracepoint_find_field(compiler->format, name, &expr.field)
		       ? keep(compiler, expr)
		       : NULL;
}

static const struct expr *compile_array_length(const struct expr_compiler *compiler,
					       const struct tep_format_field *field)
{
	if (!field || field->size != sizeof(u32))
		return NULL;
	return binary(compiler, shift_right, compile_field(compiler, field->name),
		      constant(compiler, 16));
}

static const struct expr *compile_cast(const struct expr_compiler *compiler,
				       const struct tep_print_arg_typecast *cast)
{
	static const struct {
		const char *names[4];
		u64 mask;
	} narrow_types[] = {
		{ { "u8", "s8", "char", "unsigned char" }, UINT8_MAX },
		{ { "u16", "s16", "short", "unsigned short" }, UINT16_MAX },
		{ { "u32", "s32", "int", "unsigned int" }, UINT32_MAX },
	};
	const struct expr *value = expr_compile(compiler, cast->item);

	for (size_t i = 0; i < ARRAY_SIZE(narrow_types); i++)
		for (size_t j = 0; j < ARRAY_SIZE(narrow_types[i].names); j++)
			if (!strcmp(cast->type, narrow_types[i].names[j]))
				return binary(compiler, bit_and, value,
					      constant(compiler, narrow_types[i].mask));
	return value;
}

/* An element of a fixed array, at a constant index. */
static const struct expr *compile_element(const struct expr_compiler *compiler,
					  const struct tep_print_arg_op *op)
{
	const struct expr *index = expr_compile(compiler, op->right);
	struct expr element = { .kind = EXPR_FIELD };

	if (!op->left || op->left->type != TEP_PRINT_FIELD || !index ||
	    index->kind != EXPR_CONSTANT ||
	    !tracepoint_find_field(compiler->format, op->left->field.name, &element.field))
		return NULL;

	u32 size = tep_find_any_field(compiler->format, op->left->field.name)->elementsize;

	if (!size || index->constant >= element.field.size / size)
		return NULL;
	element.field.offset += (u32)index->constant * size;
	element.field.size = size;
	return keep(compiler, element);
}

static const struct expr *compile_operator(const struct expr_compiler *compiler,
					   const struct tep_print_arg *arg)
{
	const struct tep_print_arg_op *op = &arg->op;

	if (print_arg_is_choice(arg))
		return choice(compiler, expr_compile(compiler, op->left),
			      expr_compile(compiler, op->right->op.left),
			      expr_compile(compiler, op->right->op.right));
	if (print_arg_is_op(arg, "["))
		return compile_element(compiler, op);
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (print_arg_is_op(arg, operators[i].name))
			return binary(compiler, operators[i].apply,
				      expr_compile(compiler, op->left),
				      expr_compile(compiler, op->right));
	return NULL;
}

const struct expr *expr_compile(const struct expr_compiler *compiler,
				const struct tep_print_arg *arg)
{
	if (!arg)
		return NULL;
	switch (arg->type) {
	case TEP_PRINT_NULL:
		return constant(compiler, 0);
	case TEP_PRINT_ATOM:
		return constant(compiler, strtoull(arg->atom.atom, NULL, 0));
	case TEP_PRINT_FIELD:
		return compile_field(compiler, arg->field.name);
	case TEP_PRINT_TYPE:
		return compile_cast(compiler, &arg->typecast);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return compile_array_length(compiler, arg->dynarray.field);
	case TEP_PRINT_OP:
		return compile_operator(compiler, arg);
	default:
		return NULL;
	}
}

/* Guards `arg`, and requires that `test` holds of its value and `limit`. */
static const struct expr *guard_value(const struct expr_compiler *compiler,
				      const struct tep_print_arg *arg, u64 (*test)(u64, u64),
				      u64 limit)
{
	const struct expr *holds =
		binary(compiler, test, expr_compile(compiler, arg), constant(compiler, limit));

	return holds ? binary(compiler, both, expr_compile_guard(compiler, arg), holds)
		     : constant(compiler, false);
}

const struct expr *expr_compile_length_guard(const struct expr_compiler *compiler,
					     const struct tep_print_arg *arg)
{
	return guard_value(compiler, arg, at_most, EXPR_MAX_LENGTH);
}

static const struct expr *guard_operator(const struct expr_compiler *compiler,
					 const struct tep_print_arg *arg)
{
	const struct tep_print_arg_op *op = &arg->op;
	const struct expr *right = NULL;

	if (print_arg_is_op(arg, "/") || print_arg_is_op(arg, "%"))
		right = guard_value(compiler, op->right, unequal, 0);
	else if (print_arg_is_op(arg, "["))
		right = expr_compile_length_guard(compiler, op->right);
	else if (print_arg_is_choice(arg) && expr_compile(compiler, op->left))
		right = choice(compiler, expr_compile(compiler, op->left),
			       expr_compile_guard(compiler, op->right->op.left),
			       expr_compile_guard(compiler, op->right->op.right));
	else
		right = expr_compile_guard(compiler, op->right);
	return binary(compiler, both, expr_compile_guard(compiler, op->left), right);
}

/* libtraceevent takes whatever stands for the array to be one of these two. */
static const struct expr *guard_array(const struct expr_compiler *compiler,
				      const struct tep_print_arg *array,
				      const struct tep_print_arg *length)
{
	if (!array || (array->type != TEP_PRINT_FIELD && array->type != TEP_PRINT_DYNAMIC_ARRAY))
		return constant(compiler, false);
	return expr_compile_length_guard(compiler, length);
}

const struct expr *expr_compile_guard(const struct expr_compiler *compiler,
				      const struct tep_print_arg *arg)
{
	switch (arg ? arg->type : TEP_PRINT_NULL) {
	case TEP_PRINT_OP:
		return guard_operator(compiler, arg);
	case TEP_PRINT_TYPE:
		return expr_compile_guard(compiler, arg->typecast.item);
	case TEP_PRINT_FLAGS:
		return expr_compile_guard(compiler, arg->flags.field);
	case TEP_PRINT_SYMBOL:
		return expr_compile_guard(compiler, arg->symbol.field);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return constant(compiler, compile_field(compiler, arg->bitmask.bitmask) != NULL);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return guard_array(compiler, arg->hex.field, arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return binary(compiler, both,
			      guard_array(compiler, arg->int_array.field, arg->int_array.count),
			      guard_value(compiler, arg->int_array.el_size, at_most, sizeof(u64)));
	default:
		return constant(compiler, true);
	}
}

void expr_find_inputs(const struct expr *expr, struct expr_inputs *inputs)
{
	if (expr->kind == EXPR_FIELD) {
		inputs->first = inputs->first ?: &expr->field;
		inputs->several |= inputs->first->offset != expr->field.offset ||
				   inputs->first->size != expr->field.size;
	}
	for (size_t i = 0; i < ARRAY_SIZE(expr->operands) && expr->operands[i]; i++)
		expr_find_inputs(expr->operands[i], inputs);
}

u64 expr_value_slow(const struct expr *expr, struct raw_data raw)
{
	const struct expr *const *operands = expr->operands;

	if (expr->kind == EXPR_BINARY)
		return expr->apply(expr_value(operands[0], raw), expr_value(operands[1], raw));
	if (expr->kind == EXPR_CHOICE)
		return expr_value(operands[expr_value(operands[0], raw) ? 1 : 2], raw);
	return expr->constant;
}
