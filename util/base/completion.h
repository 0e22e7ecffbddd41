/*
 * What the shell's completion asks of a command: --list-cmds, --list-opts and --list-values, each
 * as its first argument. The answers come from the tables that the command runs on.
 */
#pragma once

#include "util/base/options.h"

#define LIST_COMMANDS "--list-cmds"

/* Prints the answer and returns status 0 if `word`, which may be NULL, is such a question. */
MUST_CHECK struct error *completion_answer(const struct command_syntax *syntax, const char *word);
/* Answers only --list-cmds. A command that has subcommands calls this before it parses options. */
MUST_CHECK struct error *completion_answer_commands(word_source *commands, const char *word);
