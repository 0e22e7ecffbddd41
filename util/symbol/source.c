#include "util/symbol/source.h"

#include <sys/mman.h>
#include <sys/utsname.h>

#include "util/symbol/debug_info.h"

void source_deinit(struct symbol_source *source)
{
	debug_info_destroy(source->debug_info);
	symbol_table_deinit(&source->table);
	elf_end(source->elf);
	elf_end(source->debug);
	listing_deinit(&source->listing);
	if (source->mapping.iov_base)
		munmap(source->mapping.iov_base, source->mapping.iov_len);
	strings_deinit(&source->module_names);
	vec_for_each(module, &source->modules)
		symbol_table_deinit(module);
	vec_deinit(&source->modules);
	line_table_deinit(&source->lines);
	vec_deinit(&source->loads.all);
	free(source->problem);
	*source = (struct symbol_source){ .pin = source->pin };
}

void source_complain(struct symbol_source *source, const char *format, ...)
{
	va_list args;

	if (source->problem)
		return;
	va_start(args, format);
	source->problem = xvasprintf(format, args);
	va_end(args);
}

struct symbol_table *source_module_table(struct symbol_source *kernel, const char *module)
{
	return vec_at_grown(&kernel->modules, strings_intern(&kernel->module_names, module));
}

bool source_release_is_running(const struct source_context *context)
{
	struct utsname running;

	return context->kernel_release && !uname(&running) &&
	       !strcmp(running.release, context->kernel_release);
}
