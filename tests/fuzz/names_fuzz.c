/* A perf map, a jitdump or a copy of kallsyms, as the names of the samples in names.data. */
#include "tests/fuzz/fuzz.h"

static const char *const paths[] = { "tmp/perf-10.map", "tmp/jit-11.dump", "kallsyms" };

void fuzz_one(u8 choice, struct cursor input)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		fuzz_write(paths[i], input.at,
			   i == choice % ARRAY_SIZE(paths) ? cursor_left(&input) : 0);
	if (choice / ARRAY_SIZE(paths) % 2)
		fuzz_command(cmd_report, "report -i names.data --kallsyms kallsyms");
	else
		fuzz_command(cmd_script, "script -i names.data --kallsyms kallsyms -F +srcline");
}
