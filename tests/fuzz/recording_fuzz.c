/* A whole perf.data, through one of the commands that read it. */
#include "tests/fuzz/fuzz.h"

#define INPUT " -i input.data --symfs empty"

static const struct {
	builtin *run;
	const char *line;
} commands[] = {
	{ cmd_script, "script" INPUT },
	{ cmd_script, "script --header -I --show-mmap-events --show-task-events "
		      "--show-switch-events --show-lost-events -F +misc,+pid,+srcline" INPUT },
	{ cmd_script, "script -F ip,addr,data_src,weight,iregs,uregs,brstack,brstacksym" INPUT },
	{ cmd_report, "report" INPUT },
	{ cmd_report, "report --json --sort cpu,tid,srcline,cmdline --time 10%-90%" INPUT },
	{ cmd_report, "report -D" INPUT },
	{ cmd_report, "report --wall" INPUT },
	{ cmd_report, "report --latency -g fractal" INPUT },
	{ cmd_report, "report --locks" INPUT },
	{ cmd_report, "report --stalls=1us" INPUT },
	{ cmd_report, "report --processes" INPUT },
	{ cmd_sched, "sched latency --histogram -i input.data" },
	{ cmd_sched, "sched timehist -SwMnV --state" INPUT },
	{ cmd_sched, "sched map -i input.data" },
	{ cmd_sched, "sched why -i input.data" },
	{ cmd_flamegraph, "flamegraph -o -" INPUT },
	{ cmd_export, "export --format trace" INPUT },
	{ cmd_export, "export --format firefox" INPUT },
	{ cmd_export, "export --format pprof -i input.data" INPUT },
	{ cmd_diff, "diff --symfs empty input.data input.data" },
	{ cmd_inject, "inject --redact -o -" INPUT },
	{ cmd_evlist, "evlist -v -i input.data" },
	{ cmd_buildid_list, "buildid-list -i input.data" },
};

void fuzz_one(u8 choice, struct cursor input)
{
	choice %= ARRAY_SIZE(commands);
	fuzz_write("input.data", input.at, cursor_left(&input));
	fuzz_command(commands[choice].run, commands[choice].line);
}
