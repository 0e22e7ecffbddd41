#include "util/base/completion.h"

static void print_words(struct output *out, word_source *words, const char *separator)
{
	for (size_t i = 0; words && words(i); i++)
		output_printf(out, "%s%s", i ? " " : separator, words(i));
	output_char(out, '\n');
}

static void print_names(struct output *out, const struct option_spec *spec)
{
	for (; spec->set || spec->group; spec++) {
		if (spec->group)
			print_names(out, spec->group);
		if (!spec->name || !spec->help)
			continue;
		output_printf(out, "--%s ", spec->name);
		if (spec->set == option_set_choice)
			output_printf(out, "--no-%s ", spec->name);
	}
}

static void print_values(struct output *out, const struct option_spec *spec)
{
	for (; spec->set || spec->group; spec++) {
		if (spec->group)
			print_values(out, spec->group);
		if (spec->arg != ARG_REQUIRED && spec->arg != ARG_OPTIONAL)
			continue;

		const char *kind = spec->arg_name ?: "value";

		if (spec->letter) {
			output_printf(out, "-%c %s", spec->letter, kind);
			print_words(out, spec[1].words, " ");
		}
		if (spec->name) {
			output_printf(out, "--%s %s", spec->name, kind);
			print_words(out, spec[1].words, " ");
		}
	}
}

struct error *completion_answer_commands(word_source *commands, const char *word)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);

	if (!word || strcmp(word, LIST_COMMANDS) != 0)
		return NULL;
	print_words(&out, commands, "");
	return output_flush(&out) ?: error_status(0);
}

struct error *completion_answer(const struct command_syntax *syntax, const char *word)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);

	if (word && !strcmp(word, "--list-opts")) {
		print_names(&out, syntax->options);
		output_str(&out, "--help\n");
	} else if (word && !strcmp(word, "--list-values")) {
		print_values(&out, syntax->options);
		if (strstr(syntax->usage, "<command>"))
			output_str(&out, "-- command\n");
	} else {
		return completion_answer_commands(NULL, word);
	}
	return output_flush(&out) ?: error_status(0);
}
