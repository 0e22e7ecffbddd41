#include "builtin.h"
#include "util/capture/recorder.h"

static const struct command_syntax syntax = { "record [<options>] [--] [<command>]",
					      recorder_option_table, true };

struct error *cmd_record(char **argv)
{
	CLEANUP(recorder_options_deinit) struct recorder_options options = {};
	char **command;

	TRY(options_parse(&syntax, &options, argv, &command));
	return recorder_run(&options, command);
}
