#include "builtin.h"
#include "util/capture/inject.h"

struct inject_command {
	struct inject_options inject;
	bool embed;
};

#define OPTIONS struct inject_command
static const struct option_spec option_table[] = {
	OPT_FLAG(0, "embed", embed,
		 "unwind and drop raw stacks, and store the names of all that was hit"),
	OPT_FLAG(0, "redact", inject.redact,
		 "also remove the command line, the host name and home folders"),
	OPT_FLAG('j', "jit", embed, "the same as --embed, which names JIT code too"),
	OPT_GROUP(inject.session, session_option_table),
	OPT_VALUE('o', "output", "file", inject.output, "where to write the new recording"),
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-b --build-ids -k --vmlinux -s --sched-stat --buildid-all --guest-data "
			"--guestmount --ignore-vmlinux --itrace --known-build-ids --strip "
			"--vm-time-correlation"),
	{},
};

static const struct command_syntax syntax = { "inject --embed|--redact|--jit [<options>] -o <file>",
					      option_table, false };

struct error *cmd_inject(char **argv)
{
	struct inject_command options = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	if (!options.embed && !options.inject.redact)
		return error_usage("say what to do: --embed, --redact or --jit");
	if (!options.inject.output)
		return error_usage("name the new recording with -o");
	return inject_run(&options.inject);
}
