/*
 * Option tables. One static table per command fills that command's options struct and prints its
 * help. Tables nest, so commands share groups of options. Long names may be abbreviated, and each
 * flag has a --no- form.
 */
#pragma once

#include "util/base/output.h"
#include "util/base/parse.h"

/* Stores `arg` in `field`. A flag's arg is NULL, or OPTION_NEGATED for its --no- form. */
typedef struct error *option_setter(void *field, const char *arg);

/* The word at a position in a list, or NULL past its end. */
typedef const char *word_source(size_t index);

extern const char OPTION_NEGATED[];

enum option_arg {
	ARG_NONE,
	ARG_REQUIRED,
	/* Only when attached: -z3, -z=3, --name=3. The arg is otherwise NULL. */
	ARG_ATTACHED,
	/* Attached, or else the next word unless that begins with a dash. */
	ARG_OPTIONAL,
};

struct option_spec {
	char letter;
	/* NULL for a letter without a long name. */
	const char *name;
	enum option_arg arg;
	/* A "file", "folder", "command" or "text" is taken as typed. Others get text_tidy. */
	const char *arg_name;
	/* NULL hides the option, as for another name of the row before. */
	const char *help;
	option_setter *set;
	size_t offset;
	/* A nested table, whose offsets count from `offset`. */
	const struct option_spec *group;
	word_source *words;
};

/* A flag whose default depends on the input. */
enum choice {
	CHOICE_AUTO,
	CHOICE_YES,
	CHOICE_NO,
};

static inline bool choice_or(enum choice choice, bool automatic)
{
	return choice == CHOICE_AUTO ? automatic : choice == CHOICE_YES;
}

option_setter option_set_bool, option_set_choice, option_set_string, option_set_u32, option_set_u64,
	option_set_percent, option_set_strings, option_set_ids, option_set_cpus, option_set_size,
	option_set_verbose, option_set_quiet, option_set_nothing;

/* A table defines OPTIONS as its struct type before it uses these. It ends with {}. */
#define OPTION_FIELD(field) (((OPTIONS *)0)->field)

/* clang-format off */
/* For a bool or an enum choice. */
#define OPT_FLAG(letter, name, field, help) \
	OPT_CALL(letter, name, ARG_NONE, NULL, field, _Generic(OPTION_FIELD(field), \
		bool: option_set_bool, enum choice: option_set_choice), help)

/* The field's type chooses the setter. A double is a percentage; lists add up when repeated. */
#define OPT_VALUE(letter, name, arg_name, field, help) \
	OPT_CALL(letter, name, ARG_REQUIRED, arg_name, field, _Generic(OPTION_FIELD(field), \
		const char *: option_set_string, u32: option_set_u32, u64: option_set_u64, \
		double: option_set_percent, string_list: option_set_strings, \
		number_set: option_set_ids), help)

#define OPT_CALL(letter, name, arg, arg_name, field, setter, help) \
	{ letter, name, arg, arg_name, help, setter, offsetof(OPTIONS, field), .group = NULL }

/* For a setter that works on the whole options struct, or on none of it. */
#define OPT_ACTION(letter, name, arg, arg_name, setter, help) \
	{ letter, name, arg, arg_name, help, setter, 0, .group = NULL }

#define OPT_GROUP(field, table) { .offset = offsetof(OPTIONS, field), .group = (table) }

/*
 * The options of Linux perf that a command lacks, as in "-T --threads --itrace". They are refused
 * by name, and never taken for abbreviations. A row that has the same name wins.
 */
#define OPT_UNSUPPORTED(names) { .arg_name = (names), .set = option_set_nothing }

/* The values that completion offers for the option in the row before. */
#define OPT_WORDS(source) { .arg_name = "", .set = option_set_nothing, .words = (source) }

#define OPT_VERBOSE OPT_ACTION('v', "verbose", ARG_NONE, NULL, option_set_verbose, "say more on standard error")
/* clang-format on */

struct command_syntax {
	/* What follows "perf " in the usage line, as in "record [<options>] [--] <command>". */
	const char *usage;
	const struct option_spec *options;
	/* Options end at the first other word. Without this, such a word is an error. */
	bool takes_operands;
};

/*
 * Parses argv, whose first word is the command's name, into `options`. Strings are borrowed from
 * argv. *operands, if wanted, gets the NULL-terminated rest. For -h and --help this prints the help
 * and returns status 0.
 */
MUST_CHECK struct error *options_parse(const struct command_syntax *syntax, void *options,
				       char **argv, char ***operands);
/* Frees the lists that the table's own setters made. */
void options_release(const struct option_spec *table, void *options);
