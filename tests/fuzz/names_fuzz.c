/* A perf map, a jitdump or a copy of kallsyms, which names.data needs for its samples. */
#include "tests/fuzz/fuzz.h"
#include "util/symbol/source.h"
#include "util/symbol/source_lines.h"

static const struct {
	const char *path;
	struct object_spec spec;
} files[] = {
	{ "tmp/perf-10.map", { OBJECT_JIT, "/tmp/perf-10.map", .pid = 10 } },
	{ "tmp/jit-11.dump", { OBJECT_JIT, "/tmp/jit-11.dump", .pid = 11, .is_jitdump = true } },
	{ "kallsyms",
	  { OBJECT_KERNEL, "[kernel.kallsyms]", .anchor_name = "_text", .anchor_addr = 0x8000 } },
};

static void name_every_symbol(const struct object_spec *spec)
{
	struct objects *objects;

	fuzz_require(
		objects_create(&(struct symbol_options){ .kallsyms = "kallsyms" }, NULL, &objects));

	struct object *object = objects_intern(objects, spec);
	const struct symbol_table *table = &object_source(object)->table;

	vec_for_each(range, &table->ranges) {
		const struct symbol *symbol = object_find_symbol(object, range->start);

		if (!symbol || symbol != object_find_symbol(object, range->start + range->size - 1))
			abort();
		object_symbol_name(object, symbol);
		object_find_source(object, range->start, SOURCE_LINES);
	}
	objects_destroy(objects);
}

void fuzz_one(u8 choice, struct cursor input)
{
	size_t chosen = choice % ARRAY_SIZE(files);

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		fuzz_write(files[i].path, input.at, i == chosen ? cursor_left(&input) : 0);
	if (choice / ARRAY_SIZE(files) == 1)
		fuzz_command(cmd_script, "script -i names.data --kallsyms kallsyms -F +srcline");
	else
		name_every_symbol(&files[chosen].spec);
}
