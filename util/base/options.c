#include "util/base/options.h"

#include <getopt.h>

#include "util/base/completion.h"
#include "util/base/text.h"

#define HELP_COLUMN 30
/* getopt's value for the long name of row i is FIRST_LONG_VALUE + i. */
#define FIRST_LONG_VALUE 256

const char OPTION_NEGATED[] = "no";

/* One spelling of an option, with its field found. */
struct row {
	const struct option_spec *spec;
	const char *name;
	void *field;
	bool negated;
};

struct parser {
	const struct command_syntax *syntax;
	VEC(struct row) rows;
	VEC(struct option) longs;
	struct output letters;
	struct arena arena;
};

static void parser_deinit(struct parser *parser)
{
	vec_deinit(&parser->rows);
	vec_deinit(&parser->longs);
	output_deinit(&parser->letters);
	arena_deinit(&parser->arena);
}

static void add_row(struct parser *parser, struct row row)
{
	int has_arg = row.spec->arg == ARG_NONE	      ? no_argument
		      : row.spec->arg == ARG_REQUIRED ? required_argument
						      : optional_argument;

	if (row.name)
		vec_push(&parser->longs,
			 { row.name, has_arg, NULL, FIRST_LONG_VALUE + (int)parser->rows.count });
	if (row.spec->letter && !row.negated)
		output_printf(&parser->letters, "%c%.*s", row.spec->letter, has_arg, "::");
	vec_push(&parser->rows, row);
}

static void add_table(struct parser *parser, const struct option_spec *spec, char *options)
{
	for (; spec->set || spec->group; spec++) {
		char *field = options + spec->offset;
		const char *name = spec->name;

		if (spec->group) {
			add_table(parser, spec->group, field);
			continue;
		}
		add_row(parser, (struct row){ spec, name, field, false });
		if (name && (spec->set == option_set_bool || spec->set == option_set_choice)) {
			name = starts_with(name, "no-")
				       ? name + strlen("no-")
				       : arena_printf(&parser->arena, "no-%s", name);
			add_row(parser, (struct row){ spec, name, field, true });
		}
	}
}

static void print_option(struct output *out, const struct option_spec *spec)
{
	CLEANUP(output_deinit) struct output left = output_for_memory();

	if (spec->letter)
		output_printf(&left, "    -%c%s", spec->letter, spec->name ? ", " : "");
	else
		output_repeat(&left, ' ', 8);
	if (spec->name)
		output_printf(&left, "--%s%s", spec->set == option_set_choice ? "[no-]" : "",
			      spec->name);
	if (spec->arg != ARG_NONE)
		output_printf(&left,
			      spec->arg == ARG_REQUIRED	  ? " <%s>"
			      : spec->arg == ARG_ATTACHED ? "[=<%s>]"
							  : " [<%s>]",
			      spec->arg_name);
	output_padded(out, output_string(&left), -HELP_COLUMN);
	if (output_size(&left) >= HELP_COLUMN)
		output_printf(out, "\n%*s", HELP_COLUMN, "");
	for (const char *c = spec->help; *c; c++) {
		output_char(out, *c);
		output_repeat(out, ' ', *c == '\n' ? HELP_COLUMN : 0);
	}
	output_char(out, '\n');
}

static struct error *print_help(const struct parser *parser)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);

	output_printf(&out, "\n Usage: perf %s\n\n", parser->syntax->usage);
	vec_for_each(row, &parser->rows)
		if (row->spec->help && !row->negated)
			print_option(&out, row->spec);
	output_char(&out, '\n');
	return output_flush(&out) ?: error_status(0);
}

/* The row for a value that getopt returned, or NULL. */
static const struct row *find_row(const struct parser *parser, int value)
{
	if (value >= FIRST_LONG_VALUE)
		return &parser->rows.items[value - FIRST_LONG_VALUE];
	vec_for_each(row, &parser->rows)
		if (value && row->spec->letter == value)
			return row;
	return NULL;
}

static struct error *name_option(struct error *error, const struct row *row, int value)
{
	return value >= FIRST_LONG_VALUE ? error_context(error, "--%s", row->name)
					 : error_context(error, "-%c", value);
}

static bool is_unsupported(const struct parser *parser, const char *typed)
{
	vec_for_each(row, &parser->rows) {
		const char *names = row->name || row->spec->letter ? "" : row->spec->arg_name;

		for (const char *at = names; (at = strstr(at, typed)); at++)
			if ((at == names || at[-1] == ' ') && strcspn(at, " ") == strlen(typed))
				return true;
	}
	return false;
}

/* `row` is what getopt took the word for, or NULL. */
static struct error *refuse_unsupported(const struct parser *parser, const struct row *row,
					const char *word)
{
	bool is_long = starts_with(word, "--");
	size_t length = strcspn(word, "=");

	if (row && (!is_long || strlen(row->name) == length - strlen("--")))
		return NULL;

	AUTO_FREE char *typed = is_long ? xstrndup(word, length) : xasprintf("-%c", optopt);
	AUTO_FREE char *positive =
		xasprintf("-%s", typed + (starts_with(typed, "--no-") ? strlen("--no") : 1));

	if (is_unsupported(parser, typed) || is_unsupported(parser, positive))
		return error_usage("Linux perf's %s is not supported", typed);
	return NULL;
}

static struct error *refuse_option(const struct parser *parser, const char *word)
{
	bool is_long = starts_with(word, "--");
	const char *name = word + 1 + is_long;
	AUTO_FREE char *typed = xstrndup(name, strcspn(name, "="));
	struct nearest nearest = { .word = typed };
	size_t completions = 0;

	vec_for_each(row, &parser->rows)
		if (row->name && (is_long || strlen(typed) > 1)) {
			nearest_offer(&nearest, row->name);
			completions += starts_with(row->name, typed);
		}

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "--");

	if (!is_long)
		return error_usage("unknown option '-%c'%s", optopt, suggestion);
	return error_usage("%s option '--%s'%s", completions > 1 ? "ambiguous" : "unknown", typed,
			   suggestion);
}

static bool is_verbatim(const struct option_spec *spec)
{
	static const char *const kinds[] = { "file", "folder", "command", "text" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(spec->arg_name ?: "", kinds[i]))
			return true;
	return false;
}

static struct error *apply_option(const struct parser *parser, int value, char **argv,
				  const char *word)
{
	bool refused = value == ':' || value == '?';
	const struct row *row = find_row(parser, refused ? optopt : value);
	const char *arg = optarg;

	TRY(refuse_unsupported(parser, row, word));
	if (!row)
		return optopt == 'h' || !strcmp(word, "--help") ? print_help(parser)
								: refuse_option(parser, word);
	if (refused)
		return name_option(error_usage(value == ':' ? "needs a value" : "takes no value"),
				   row, optopt);
	if (row->negated)
		arg = OPTION_NEGATED;
	else if (row->spec->arg == ARG_ATTACHED && arg && *arg == '=')
		arg++;
	else if (row->spec->arg == ARG_OPTIONAL && !arg && argv[optind] && *argv[optind] != '-')
		arg = argv[optind++];
	if (arg && !row->negated && !is_verbatim(row->spec))
		arg = text_tidy((char *)arg);
	return name_option(row->spec->set(row->field, arg), row, value);
}

struct error *options_parse(const struct command_syntax *syntax, void *options, char **argv,
			    char ***operands)
{
	CLEANUP(parser_deinit)
	struct parser parser = { .syntax = syntax, .letters = output_for_memory() };
	int argc = 0;

	TRY(completion_answer(syntax, argv[1]));
	while (argv[argc])
		argc++;
	output_str(&parser.letters, "+:");
	add_table(&parser, syntax->options, options);
	vec_push(&parser.longs, {});

	const char *letters = output_string(&parser.letters);

	/* Zero makes getopt start afresh. */
	for (optind = 0;;) {
		const char *word = argv[MAX(optind, 1)];

		optopt = 0;

		int value = getopt_long(argc, argv, letters, parser.longs.items, NULL);

		if (value < 0)
			break;
		TRY(apply_option(&parser, value, argv, word));
	}
	if (argv[optind] && !syntax->takes_operands)
		return error_usage("unexpected argument '%s'; see 'perf help %.*s'", argv[optind],
				   (int)strcspn(syntax->usage, " "), syntax->usage);
	if (operands)
		*operands = argv + optind;
	return NULL;
}

void options_release(const struct option_spec *table, void *options)
{
	for (const struct option_spec *spec = table; spec->set || spec->group; spec++) {
		void *field = (char *)options + spec->offset;

		if (spec->group)
			options_release(spec->group, field);
		else if (spec->set == option_set_strings)
			string_list_deinit(field);
		else if (spec->set == option_set_ids || spec->set == option_set_cpus)
			vec_deinit((number_set *)field);
	}
}
