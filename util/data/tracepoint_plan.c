#include "util/data/tracepoint_plan.h"

#include <ctype.h>

#include "util/base/text.h"

#define MAX_WIDTH 99

/* One printf conversion. */
struct conversion {
	/* From the '%' up to the length modifier. */
	struct string prefix;
	char letter;
	/* What follows a 'p'. */
	char extension;
	/* The bits of a value that count. */
	u32 bits;
	/* Negative to pad on the right. */
	int width;
	bool zero_padded;
	bool alternate;
	bool has_precision;
};

struct named_value {
	u64 value;
	const char *name;
};

enum phrase_kind {
	PHRASE_CONSTANT,
	PHRASE_FIELD,
	PHRASE_CHOICE,
	PHRASE_FLAGS,
	PHRASE_SYMBOL,
};

/* The argument of a "%s". */
struct phrase {
	enum phrase_kind kind;
	/* A constant, or what goes between flags. */
	const char *text;
	struct tracepoint_field field;
	const struct expr *value;
	const struct phrase *then;
	const struct phrase *otherwise;
	struct named_value *names;
	size_t name_count;
};

/* The text that a phrase had for one value of the only field that it reads. */
struct memo {
	u64 value;
	bool filled;
	u8 length;
	char text[118];
};

#define MEMO_BITS 6

/* Literal text, then a conversion. The last step has only the text. */
struct plan_step {
	struct plan_step *next;
	struct string literal;
	void (*print)(struct plan_step *step, struct output *out, struct raw_data raw);
	struct conversion conversion;
	const struct expr *value;
	const struct phrase *phrase;
	const struct tracepoint_field *memo_field;
	struct memo *memos;
	/* The conversion for a long long, where it has no quicker way. */
	const char *printf_format;
	const struct code_namer *namer;
};

static ALWAYS_INLINE u64 step_unsigned(const struct plan_step *step, struct raw_data raw)
{
	return expr_value(step->value, raw) & UINT64_MAX >> (64 - step->conversion.bits);
}

static ALWAYS_INLINE s64 step_signed(const struct plan_step *step, struct raw_data raw)
{
	u32 unused_bits = 64 - step->conversion.bits;

	return (s64)(expr_value(step->value, raw) << unused_bits) >> unused_bits;
}

static void print_signed(struct plan_step *step, struct output *out, struct raw_data raw)
{
	s64 value = step_signed(step, raw);

	if (step->conversion.has_precision || (step->conversion.zero_padded && value < 0))
		output_printf(out, step->printf_format, (long long)value);
	else if (step->conversion.zero_padded)
		output_zero_padded(out, (u64)value, step->conversion.width);
	else
		output_s64(out, value, step->conversion.width);
}

static void print_unsigned(struct plan_step *step, struct output *out, struct raw_data raw)
{
	if (step->conversion.zero_padded)
		output_zero_padded(out, step_unsigned(step, raw), step->conversion.width);
	else
		output_u64(out, step_unsigned(step, raw), step->conversion.width);
}

static void print_hex(struct plan_step *step, struct output *out, struct raw_data raw)
{
	u64 value = step_unsigned(step, raw);
	int digits = (67 - __builtin_clzll(value | 1)) / 4;

	if (step->conversion.zero_padded)
		output_repeat(out, '0', step->conversion.width - digits);
	output_hex(out, value, step->conversion.zero_padded ? 0 : step->conversion.width);
}

static void print_by_printf(struct plan_step *step, struct output *out, struct raw_data raw)
{
	output_printf(out, step->printf_format, (unsigned long long)step_unsigned(step, raw));
}

static void print_0x(struct output *out, u64 value)
{
	output_str(out, "0x");
	output_hex(out, value, 0);
}

static void print_pointer(struct plan_step *step, struct output *out, struct raw_data raw)
{
	u64 value = expr_value(step->value, raw);

	if (value)
		print_0x(out, value);
	else
		output_str(out, "(nil)");
}

static void print_code(struct plan_step *step, struct output *out, struct raw_data raw)
{
	u64 addr = expr_value(step->value, raw);
	u64 start = addr;
	const char *name = step->namer->name(step->namer->context, &start);

	if (!name) {
		print_0x(out, addr);
		return;
	}
	output_str(out, name);
	if (isupper((u8)step->conversion.extension)) {
		output_char(out, '+');
		print_0x(out, addr - start);
	}
}

static ALWAYS_INLINE void print_padded(struct output *out, struct string text, int width)
{
	if (width > 0)
		output_repeat(out, ' ', width - (long)text.length);
	output_text_bytes(out, text.text, text.length);
	if (width < 0)
		output_repeat(out, ' ', -width - (long)text.length);
}

static void print_word(struct output *out, const char *word, int width)
{
	print_padded(out, (struct string){ word, strlen(word) }, width);
}

/* libtraceevent pads each name, not the whole. */
static void print_flags(const struct phrase *phrase, struct output *out, u64 value, int width)
{
	const char *separator = "";

	for (size_t i = 0; i < phrase->name_count; i++) {
		const struct named_value *flag = &phrase->names[i];

		if (flag->value && (value & flag->value) == flag->value) {
			output_text(out, separator);
			print_word(out, flag->name, width);
			separator = phrase->text;
			value &= ~flag->value;
		}
	}
	if (value) {
		output_text(out, separator);
		print_0x(out, value);
	}
}

static void print_symbol(const struct phrase *phrase, struct output *out, u64 value, int width)
{
	for (size_t i = 0; i < phrase->name_count; i++) {
		if (phrase->names[i].value == value) {
			print_word(out, phrase->names[i].name, width);
			return;
		}
	}
	print_0x(out, value);
}

static void print_phrase(struct plan_step *step, struct output *out, struct raw_data raw)
{
	const struct phrase *phrase = step->phrase;
	int width = step->conversion.width;

	while (phrase->kind == PHRASE_CHOICE)
		phrase = expr_value(phrase->value, raw) ? phrase->then : phrase->otherwise;
	if (phrase->kind == PHRASE_FIELD)
		print_padded(out, tracepoint_read_string(&phrase->field, raw.bytes, raw.size),
			     width);
	else if (phrase->kind == PHRASE_FLAGS)
		print_flags(phrase, out, expr_value(phrase->value, raw), width);
	else if (phrase->kind == PHRASE_SYMBOL)
		print_symbol(phrase, out, expr_value(phrase->value, raw), width);
	else
		print_word(out, phrase->text, width);
}

static void print_remembered(struct plan_step *step, struct output *out, struct raw_data raw)
{
	u64 value = tracepoint_read_bits(step->memo_field, raw.bytes, raw.size);
	struct memo *memo = &step->memos[hash_words(&value, sizeof(value)) >> (32 - MEMO_BITS)];

	if (LIKELY(memo->filled && memo->value == value)) {
		output_bytes(out, memo->text, memo->length);
		return;
	}

	CLEANUP(output_deinit) struct output text = output_for_memory();

	print_phrase(step, &text, raw);
	output_bytes(out, text.start, output_size(&text));
	if (output_size(&text) <= sizeof(memo->text)) {
		*memo = (struct memo){ value, true, (u8)output_size(&text), "" };
		memcpy(memo->text, output_string(&text), memo->length);
	}
}

void tracepoint_plan_print(struct plan_step *plan, struct output *out, struct raw_data raw)
{
	for (struct plan_step *step = plan;; step = step->next) {
		output_bytes(out, step->literal.text, step->literal.length);
		if (!step->next)
			return;
		step->print(step, out, raw);
	}
}

/* Fails on a value that the kernel left as the name of a constant. */
static bool compile_names(const struct expr_compiler *compiler, struct phrase *phrase,
			  const struct tep_print_flag_sym *first)
{
	size_t count = 0;

	for (const struct tep_print_flag_sym *entry = first; entry; entry = entry->next)
		count++;
	phrase->names = arena_alloc(compiler->arena, count * sizeof(*phrase->names));
	for (const struct tep_print_flag_sym *entry = first; entry; entry = entry->next) {
		if (!entry->value || !entry->str || !isdigit((u8)*entry->value))
			return false;

		u64 value = strtoull(entry->value, NULL, 0);

		/* libtraceevent takes such a flag for the name of 0. */
		if (phrase->kind == PHRASE_FLAGS && (s64)value < 0)
			return false;
		phrase->names[phrase->name_count++] = (struct named_value){ value, entry->str };
	}
	return true;
}

static bool compile_string_field(const struct expr_compiler *compiler, struct phrase *phrase,
				 const struct tep_print_arg *arg)
{
	bool dynamic = arg->type == TEP_PRINT_STRING;
	const char *name = dynamic ? arg->string.string : arg->field.name;

	phrase->kind = PHRASE_FIELD;
	return name && tracepoint_find_field(compiler->format, name, &phrase->field) &&
	       phrase->field.size && phrase->field.is_dynamic == dynamic &&
	       tep_find_any_field(compiler->format, name)->flags & TEP_FIELD_IS_ARRAY;
}

static const struct phrase *compile_phrase(const struct expr_compiler *compiler,
					   const struct tep_print_arg *arg,
					   struct expr_inputs *inputs)
{
	struct phrase *phrase = arena_alloc(compiler->arena, sizeof(*phrase));
	const struct tep_print_arg *value = NULL;
	bool compiled = false;

	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_ATOM) {
		phrase->text = arg->atom.atom;
		return phrase;
	}
	if (arg->type == TEP_PRINT_FIELD || arg->type == TEP_PRINT_STRING) {
		inputs->several = true;
		return compile_string_field(compiler, phrase, arg) ? phrase : NULL;
	}
	if (arg->type == TEP_PRINT_FLAGS) {
		*phrase = (struct phrase){ PHRASE_FLAGS, .text = arg->flags.delim ?: "" };
		value = arg->flags.field;
		compiled = compile_names(compiler, phrase, arg->flags.flags);
	} else if (arg->type == TEP_PRINT_SYMBOL) {
		phrase->kind = PHRASE_SYMBOL;
		value = arg->symbol.field;
		compiled = compile_names(compiler, phrase, arg->symbol.symbols);
	} else if (print_arg_is_choice(arg)) {
		phrase->kind = PHRASE_CHOICE;
		value = arg->op.left;
		phrase->then = compile_phrase(compiler, arg->op.right->op.left, inputs);
		phrase->otherwise = compile_phrase(compiler, arg->op.right->op.right, inputs);
		compiled = phrase->then && phrase->otherwise;
	}
	phrase->value = expr_compile(compiler, value);
	if (!compiled || !phrase->value)
		return NULL;
	expr_find_inputs(phrase->value, inputs);
	return phrase;
}

static bool compile_text(const struct expr_compiler *compiler, struct plan_step *step,
			 const struct tep_print_arg *arg)
{
	struct expr_inputs inputs = {};

	step->phrase = compile_phrase(compiler, arg, &inputs);
	step->print = print_phrase;
	if (inputs.first && !inputs.several) {
		step->memo_field = inputs.first;
		step->memos = arena_alloc(compiler->arena, sizeof(struct memo) << MEMO_BITS);
		step->print = print_remembered;
	}
	return step->phrase && !step->conversion.has_precision;
}

static bool compile_number(const struct expr_compiler *compiler, struct plan_step *step,
			   const struct tep_print_arg *arg)
{
	const struct conversion *conversion = &step->conversion;
	bool simple = !conversion->alternate && !conversion->has_precision;
	char letter = conversion->letter;

	step->value = expr_compile(compiler, arg);
	step->printf_format =
		arena_printf(compiler->arena, "%.*sll%c", (int)conversion->prefix.length,
			     conversion->prefix.text, letter);
	if (letter == 'd' || letter == 'i')
		step->print = print_signed;
	else if (letter == 'u' && simple)
		step->print = print_unsigned;
	else if (letter == 'x' && simple)
		step->print = print_hex;
	else if (strchr("uxXo", letter))
		step->print = print_by_printf;
	else if (letter == 'p' && !conversion->extension)
		step->print = print_pointer;
	else if (letter == 'p' && strchr("sSfF", conversion->extension))
		step->print = print_code;
	return step->value && step->print;
}

static bool take_prefix(const char **at, const char *prefix)
{
	bool found = starts_with(*at, prefix);

	*at += found ? strlen(prefix) : 0;
	return found;
}

static bool take_width(const char **at, int *width)
{
	for (*width = 0; isdigit((u8) * *at) && *width <= MAX_WIDTH; ++*at)
		*width = *width * 10 + (**at - '0');
	return *width <= MAX_WIDTH;
}

/* Steps over a conversion, from its '%'. */
static bool parse_conversion(const char **at, struct conversion *conversion)
{
	const char *start = (*at)++;
	size_t flag_count = strspn(*at, "-#0");
	bool pads_right = memchr(*at, '-', flag_count);

	conversion->zero_padded = !pads_right && memchr(*at, '0', flag_count);
	conversion->alternate = memchr(*at, '#', flag_count);
	*at += flag_count;
	if (!take_width(at, &conversion->width))
		return false;
	conversion->width *= pads_right ? -1 : 1;
	conversion->has_precision = take_prefix(at, ".");
	if (!take_width(at, &(int){ 0 }))
		return false;
	conversion->prefix = (struct string){ start, (size_t)(*at - start) };
	if (take_prefix(at, "ll") || take_prefix(at, "l") || take_prefix(at, "L") ||
	    take_prefix(at, "z"))
		conversion->bits = 64;
	else if (take_prefix(at, "hh"))
		conversion->bits = 8;
	else if (take_prefix(at, "h"))
		conversion->bits = 16;
	else
		conversion->bits = 32;
	conversion->letter = **at;
	if (!isalpha((u8)conversion->letter))
		return false;
	++*at;
	if (conversion->letter == 'p' && isalnum((u8) * *at))
		conversion->extension = *(*at)++;
	return true;
}

/* Steps over text up to the next conversion. Fails on control characters. */
static bool parse_literal(const char **at, struct arena *arena, struct string *literal)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();

	for (; **at && (**at != '%' || (*at)[1] == '%'); ++*at) {
		if (**at == '\\' && strchr("ntr", (*at)[1]))
			return false;
		if (**at == '\\' || **at == '%')
			++*at;
		output_char(&text, **at);
	}
	literal->length = output_size(&text);
	literal->text = arena_strdup(arena, output_string(&text));
	return text_plain_length(literal->text, literal->length) == literal->length;
}

struct plan_step *tracepoint_plan_compile(const struct expr_compiler *compiler,
					  const struct code_namer *namer)
{
	const struct tep_print_arg *arg = compiler->format->print_fmt.args;
	const char *at = compiler->format->print_fmt.format;
	struct plan_step *plan = NULL;

	if (!at || compiler->format->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE))
		return NULL;
	for (struct plan_step **link = &plan;; link = &(*link)->next, arg = arg->next) {
		struct plan_step *step = *link = arena_alloc(compiler->arena, sizeof(*step));

		step->namer = namer;
		if (!parse_literal(&at, compiler->arena, &step->literal))
			return NULL;
		if (!*at)
			return plan;
		if (!arg || !parse_conversion(&at, &step->conversion))
			return NULL;
		if (!(step->conversion.letter == 's' ? compile_text(compiler, step, arg)
						     : compile_number(compiler, step, arg)))
			return NULL;
	}
}
