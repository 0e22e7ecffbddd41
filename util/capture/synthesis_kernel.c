/* The maps of the kernel and its modules. */
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/synthesis.h"
#include "util/symbol/build_id_read.h"

#define KERNEL_PID UINT32_MAX

struct module {
	const char *name;
	u64 start;
	u64 size;
};

typedef VEC(struct module) module_list;

/*
 * The symbol that ties recorded addresses to a kernel whose base is random. Both candidates are
 * among the first lines of kallsyms, which the kernel takes tens of milliseconds to print in full.
 */
static const char *find_anchor(u64 *address)
{
	static const char *const anchors[] = { "_text", "_stext" };
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	const char *found = NULL;
	size_t capacity = 0;

	if (!kallsyms)
		return NULL;
	while (found != anchors[0] && getline(&line, &capacity, kallsyms) > 0) {
		const char *name = strrchr(text_trim(line), ' ');
		u64 start = strtoull(line, NULL, 16);

		/* _text, where there is one, does not come after _stext's address. */
		if (found && (start > *address || !start))
			break;
		for (size_t i = 0; name && i < ARRAY_SIZE(anchors); i++)
			if (!strcmp(name + 1, anchors[i])) {
				found = anchors[i];
				*address = start;
			}
	}
	fclose(kallsyms);
	return *address ? found : NULL;
}

bool kernel_shows_addresses(void)
{
	return find_anchor(&(u64){ 0 });
}

/* Lines such as "ext4 1007616 1 - Live 0xffffffffc0400000". The names point into `text`. */
static void parse_modules(char *text, module_list *modules)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *name = strsep(&line, " ");
		const char *address = line ? strstr(line, " 0x") : NULL;
		u64 start = address ? strtoull(address, NULL, 16) : 0;

		if (start)
			vec_push(modules, { name, start, strtoull(line, NULL, 10) });
	}
}

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct module *)a)->start, ((const struct module *)b)->start);
}

static void add_map(struct synthesis *synthesis, u64 start, u64 size, u64 file_offset,
		    struct build_id id, const char *name)
{
	struct mmap2_fields map = { .pid = KERNEL_PID,
				    .start = start,
				    .size = size,
				    .file_offset = file_offset,
				    .prot = PROT_READ | PROT_EXEC };

	synthesize_map(synthesis, PERF_RECORD_MISC_KERNEL, map, &id, name);
}

bool synthesize_kernel(struct synthesis *synthesis)
{
	u64 start = 0;
	const char *anchor = find_anchor(&start);

	if (!anchor)
		return false;

	AUTO_FREE char *name = xasprintf(KERNEL_NAME "%s", anchor);
	AUTO_FREE char *text = file_read_value("/proc/modules");
	AUTO_VEC module_list modules = {};
	u64 end = UINT64_MAX;

	parse_modules(text, &modules);
	vec_sort(&modules, compare_modules);
	/* _etext is at the far end of kallsyms, so the map runs up to whatever comes next. */
	vec_for_each(module, &modules)
		if (module->start > start)
			end = MIN(end, module->start);
	add_map(synthesis, start, end - start, start, build_id_of_kernel(), name);
	vec_for_each(module, &modules) {
		AUTO_FREE char *label = xasprintf("[%s]", module->name);

		/* The size includes data, which newer kernels keep apart from the code. */
		if (module != vec_last(&modules))
			module->size = MIN(module->size, module[1].start - module->start);
		add_map(synthesis, module->start, module->size, 0, build_id_of_module(module->name),
			label);
	}
	return true;
}
