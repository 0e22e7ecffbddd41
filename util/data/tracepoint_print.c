#include "util/data/tracepoint_print.h"

#include "util/base/text.h"

/* The largest offset in a record, and from there the longest array of the widest integers. */
#define PADDED_SIZE ((size_t)(EXPR_MAX_LENGTH + 1) * (3 + sizeof(u64)))

static size_t end_of_fields(const struct tep_format_field *field)
{
	size_t end = 0;

	for (; field; field = field->next)
		end = MAX(end, (size_t)(u32)field->offset + (u32)field->size);
	return end;
}

static void add_guards(struct tracepoint_printer *printer, const struct expr_compiler *compiler)
{
	static const struct expr never = { .kind = EXPR_CONSTANT };
	const struct tep_print_arg *arg = printer->format->print_fmt.args;
	const char *at = printer->format->print_fmt.format ?: "";

	for (const struct tep_print_arg *each = arg; each; each = each->next)
		vec_push(&printer->guards, expr_compile_guard(compiler, each));
	/* Widths are lengths too, both those in the format and those that a '*' takes. */
	while (arg && (at = strchr(at, '%'))) {
		for (at++; arg && *at && strchr("-+ #.*0123456789hlLzZ", *at); at++) {
			if (strtoull(at + (*at == '-'), NULL, 10) > EXPR_MAX_LENGTH)
				vec_push(&printer->guards, &never);
			if (*at == '*' && !starts_with(at - 1, ".*s"))
				vec_push(&printer->guards,
					 expr_compile_length_guard(compiler, arg));
			arg = *at == '*' ? arg->next : arg;
		}
		if (*at == '%')
			at++;
		else if (arg)
			arg = arg->next;
	}
}

struct tracepoint_printer *tracepoint_printer_create(struct tep_event *format,
						     const struct code_namer *namer)
{
	struct tracepoint_printer *printer = xcalloc(1, sizeof(*printer));
	const struct expr_compiler compiler = { format, &printer->arena };

	printer->format = format;
	printer->namer = namer;
	printer->plan = tracepoint_plan_compile(&compiler, namer);
	printer->min_size = MAX(end_of_fields(format->format.common_fields),
				end_of_fields(format->format.fields));
	if (!(format->flags & TEP_EVENT_FL_FAILED))
		add_guards(printer, &compiler);
	return printer;
}

void tracepoint_printer_destroy(struct tracepoint_printer *printer)
{
	if (!printer)
		return;
	if (printer->padded)
		trace_seq_destroy(&printer->text);
	free(printer->padded);
	vec_deinit(&printer->guards);
	arena_deinit(&printer->arena);
	free(printer);
}

static char *resolve_code(void *context, unsigned long long *addr, char **module)
{
	const struct code_namer *namer = context;
	u64 start = *addr;
	const char *name = namer->name(namer->context, &start);

	*addr = start;
	*module = NULL;
	return (char *)name;
}

static bool suits_library(const struct tracepoint_printer *printer, struct tep_record *record)
{
	vec_for_each(guard, &printer->guards)
		if (!expr_value(*guard, (struct raw_data){ record->data, (size_t)record->size }))
			return false;
	/* The library chooses the format by the data, not by the event. */
	return tep_data_type(printer->format->tep, record) == printer->format->id;
}

static void print_by_library(struct tracepoint_printer *printer, struct output *out,
			     struct raw_data raw)
{
	struct tep_handle *tep = printer->format->tep;
	struct trace_seq *text = &printer->text;

	if (!printer->padded) {
		printer->padded = xcalloc(PADDED_SIZE, 1);
		trace_seq_init(text);
		tep_set_function_resolver(tep, resolve_code, (void *)printer->namer);
	}

	struct tep_record record = { .data = memcpy(printer->padded, raw.bytes, raw.size),
				     .size = (int)raw.size };

	if (suits_library(printer, &record)) {
		trace_seq_reset(text);
		tep_print_event(tep, text, &record, "%s", TEP_PRINT_INFO);
		output_text_bytes(out, text->buffer,
				  text->len - (text->len && text->buffer[text->len - 1] == '\n'));
	} else {
		output_str(out, "[fields do not fit the format]");
	}
	memset(printer->padded, 0, raw.size);
}

void tracepoint_print(struct tracepoint_printer *printer, struct output *out, struct raw_data raw)
{
	if (UNLIKELY(!raw.size || raw.size < printer->min_size))
		output_str(out, "[fields are cut short]");
	else if (LIKELY(printer->plan))
		tracepoint_plan_print(printer->plan, out, raw);
	else
		print_by_library(printer, out, raw);
}
