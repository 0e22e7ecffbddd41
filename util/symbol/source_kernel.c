/* The symbols of the kernel and its modules, from kallsyms or else from vmlinux. */
#include <ctype.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/obstacle.h"
#include "util/symbol/build_id_read.h"
#include "util/symbol/debug_file.h"
#include "util/symbol/elf_symbols.h"
#include "util/symbol/kallsyms_copy.h"

/* kallsyms has no sizes. This keeps the last symbol of a section from claiming all that follows. */
#define MAX_SYMBOL_SIZE (1 << 20)
#define MIN_PAGE_SIZE 4096
/* Lines average more than this. */
#define SHORT_LINE_LENGTH 32

/* Section bounds, the boot code's names for functions, and the 32-bit names of system calls. */
static bool is_poor_alias(const char *name)
{
	return starts_with(name, "__") &&
	       (starts_with(name, "__pi_") || starts_with(name, "__ia32_") ||
		ends_with(name, "_text_start") || ends_with(name, "_text_end"));
}

static enum symbol_binding binding_of(char type, const char *name)
{
	if (type == 'W' || type == 'w' || is_poor_alias(name))
		return BINDING_WEAK;
	return isupper((u8)type) ? BINDING_GLOBAL : BINDING_LOCAL;
}

/* Parses "ADDRESS TYPE NAME", with "[MODULE]" after it or else *module set to NULL. */
static bool parse_line(char *line, struct symbol *symbol, char *type, char **module)
{
	if (!listing_take_hex(&line, &symbol->start) || !line[0] || !isblank((u8)line[1]))
		return false;
	*type = *line++;
	while (isblank((u8)*line))
		line++;
	*module = strchr(line, '[');
	if (*module) {
		*strchrnul(++*module, ']') = '\0';
		line[strcspn(line, " \t[")] = '\0';
	}
	symbol->name = line;
	symbol->size = MAX_SYMBOL_SIZE;
	symbol->unsized = true;
	symbol->binding = binding_of(*type, line);
	return true;
}

/* Undoes KASLR, given where the source of the symbols has the anchor, or 0. */
static void index_kernel(struct symbol_source *kernel, const struct object_spec *spec,
			 u64 anchor_addr)
{
	if (anchor_addr && spec->anchor_addr && anchor_addr != spec->anchor_addr) {
		CLEANUP(symbol_table_deinit) struct symbol_table unmoved = kernel->table;

		kernel->table = (struct symbol_table){};
		symbol_table_add_moved(&kernel->table, &unmoved, spec->anchor_addr - anchor_addr);
	}
	if (!kernel->table.buckets)
		symbol_table_index(&kernel->table, INNERMOST_WINS);
}

static u64 find_anchor(const struct symbol_table *table, const struct object_spec *spec)
{
	vec_for_each(symbol, &table->symbols)
		if (spec->anchor_name &&
		    !strcmp(symbol_table_raw_name(table, symbol), spec->anchor_name))
			return symbol->start;
	return 0;
}

static bool is_wanted(const char *name, char type, bool in_module, const char *anchor_name)
{
	return (*name != '$' && strchr(in_module ? "TtWw" : "TtWwDdBbRr", type)) ||
	       (anchor_name && !strcmp(name, anchor_name));
}

static bool parse_kallsyms(struct symbol_source *kernel, const struct object_spec *spec,
			   const char *path)
{
	size_t hidden = 0;

	vec_reserve(&kernel->table.symbols, kernel->listing.text.count / SHORT_LINE_LENGTH);
	for (char *line; (line = listing_next(&kernel->listing));) {
		struct symbol symbol = {};
		char *module;
		char type;

		if (!parse_line(line, &symbol, &type, &module))
			continue;
		if (!symbol.start)
			hidden++;
		else if (is_wanted(symbol.name, type, module, spec->anchor_name))
			symbol_table_add(module ? source_module_table(kernel, module)
						: &kernel->table,
					 symbol);
	}
	if (kernel->table.symbols.count || kernel->modules.count)
		return true;
	if (hidden)
		source_complain(kernel, "no kernel symbols: every address in %s is 0\n%s", path,
				strcmp(path, LIVE_KALLSYMS)
					? "Copy it as root, with kernel.kptr_restrict below 2"
					: obstacle_to_kernel_addresses().remedy);
	else
		source_complain(kernel, "no kernel symbols: %s has no 'ADDRESS TYPE NAME' lines",
				path);
	return false;
}

static bool read_kallsyms(struct symbol_source *kernel, const struct object_spec *spec,
			  const char *path, const struct source_context *context)
{
	int errnum = listing_read_path(&kernel->listing, path, &context->stop);

	if (!errnum && parse_kallsyms(kernel, spec, path))
		return true;
	if (errnum)
		source_complain(kernel, "no kernel symbols from %s: %s", path, strerror(errnum));
	listing_deinit(&kernel->listing);
	return false;
}

static bool load_kallsyms(struct symbol_source *kernel, const struct object_spec *spec,
			  const char *path, const struct source_context *context)
{
	AUTO_FREE char *stamp = strcmp(path, LIVE_KALLSYMS) ? NULL : kallsyms_stamp();

	if (!stamp || !kallsyms_copy_read(kernel, stamp)) {
		if (!read_kallsyms(kernel, spec, path, context))
			return false;
		if (stamp) {
			symbol_table_index(&kernel->table, INNERMOST_WINS);
			kallsyms_copy_write(kernel, stamp);
		}
	}
	index_kernel(kernel, spec, find_anchor(&kernel->table, spec));
	return true;
}

static Elf *find_vmlinux(const struct build_id *id, const struct source_context *context)
{
	static const struct {
		const char *before_release;
		const char *after_release;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *root = context->options.symfs;
	Elf *elf = debug_file_find(context, NULL, "", id) ?: cache_entry_open(context, id, "elf");

	for (size_t i = 0; !elf && context->kernel_release && i < ARRAY_SIZE(places); i++)
		elf = elf_open_with_id(id, "%s%s%s%s", root, places[i].before_release,
				       context->kernel_release, places[i].after_release);
	return elf ?: elf_open_with_id(id, "%s/vmlinux", *root ? root : ".");
}

static u64 find_elf_addr(Elf *elf, const char *wanted)
{
	struct elf_symbols symbols = elf_symbols_of(elf, SHT_SYMTAB);

	for (size_t i = 0; i < symbols.count; i++) {
		GElf_Sym symbol;
		const char *name = elf_symbols_get(&symbols, i, &symbol);

		if (name && !strcmp(name, wanted))
			return symbol.st_value;
	}
	return 0;
}

static void read_vmlinux(struct symbol_source *kernel, const struct object_spec *spec,
			 u64 anchor_addr)
{
	struct segment everything = { .size = UINT64_MAX };
	const segment_list unmoved = { &everything, 1, 1 };

	elf_add_symbols(&kernel->table, kernel->debug, SHT_SYMTAB, &unmoved);
	index_kernel(kernel, spec, anchor_addr);
}

static bool load_vmlinux(struct symbol_source *kernel, const struct object_spec *spec,
			 const struct source_context *context)
{
	/* Without the anchor there is no telling where KASLR put the kernel. */
	if (!spec->build_id.size || !spec->anchor_name || !spec->anchor_addr)
		return false;
	kernel->debug = find_vmlinux(&spec->build_id, context);

	u64 anchor_addr = find_elf_addr(kernel->debug, spec->anchor_name);

	if (!anchor_addr)
		return false;
	read_vmlinux(kernel, spec, anchor_addr);
	return true;
}

static bool is_running_kernel(struct symbol_source *kernel, const struct object_spec *spec,
			      const struct source_context *context)
{
	struct build_id running = build_id_of_kernel();
	char text[BUILD_ID_TEXT_SIZE];
	const char *fix = "pass --kallsyms with a copy of its " LIVE_KALLSYMS;

	if (spec->build_id.size ? build_id_equal(&running, &spec->build_id)
				: source_release_is_running(context))
		return true;
	if (spec->build_id.size) {
		source_complain(kernel,
				"no kernel symbols: recorded on another kernel (build-id %s); %s",
				build_id_format(&spec->build_id, text), fix);
	} else if (context->kernel_release) {
		source_complain(kernel, "no kernel symbols: recorded on another kernel (%s); %s",
				context->kernel_release, fix);
	} else {
		source_complain(kernel, "no kernel symbols: the recording names no kernel; %s",
				fix);
		kernel->problem_is_minor = true;
	}
	return false;
}

/* The modules' symbols still come from kallsyms, where there is one. */
static void load_given_vmlinux(struct symbol_source *kernel, const struct object_spec *spec,
			       const struct source_context *context)
{
	const char *path = context->options.vmlinux;
	bool is_live = !context->options.kallsyms && is_running_kernel(kernel, spec, context);

	if (is_live || context->options.kallsyms)
		load_kallsyms(kernel, spec, context->options.kallsyms ?: LIVE_KALLSYMS, context);
	kernel->is_live = is_live;
	symbol_table_deinit(&kernel->table);
	kernel->problem_is_minor = false;
	free(TAKE(kernel->problem));
	kernel->debug = spec->build_id.size ? elf_open_with_id(&spec->build_id, "%s", path)
					    : elf_file_open(path);
	if (kernel->debug)
		read_vmlinux(kernel, spec,
			     spec->anchor_name ? find_elf_addr(kernel->debug, spec->anchor_name)
					       : 0);
	if (!kernel->table.symbols.count)
		source_complain(kernel, "no kernel symbols: %s %s", path,
				kernel->debug
					? "is stripped"
					: "is not the ELF file of the kernel that was recorded");
}

void source_load_kernel(struct symbol_source *source, const struct object_spec *spec,
			const struct source_context *context)
{
	AUTO_FREE char *cached = cache_entry_path(context, &spec->build_id, "kallsyms");

	if (context->options.vmlinux) {
		load_given_vmlinux(source, spec, context);
		return;
	}
	if (context->options.kallsyms) {
		load_kallsyms(source, spec, context->options.kallsyms, context);
		return;
	}
	source->is_live = is_running_kernel(source, spec, context) &&
			  load_kallsyms(source, spec, LIVE_KALLSYMS, context);
	if (source->is_live && !spec->anchor_addr)
		source_complain(source, "the kernel's address was not recorded, so its symbols are "
					"wrong if the machine has restarted since");
	if (source->is_live || context->stop)
		return;
	if ((cached && file_is_ordinary(cached) && load_kallsyms(source, spec, cached, context)) ||
	    load_vmlinux(source, spec, context))
		free(TAKE(source->problem));
}

char *module_name_of(const char *path)
{
	static const char *const suffixes[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst", "]" };
	char *name = xstrdup(*path == '[' ? path + 1 : basename(path));

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (ends_with(name, suffixes[i]))
			name[strlen(name) - strlen(suffixes[i])] = '\0';
	}
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static bool loaded_module_differs(const char *name, const struct build_id *recorded_id)
{
	struct build_id loaded = build_id_of_module(name);

	return recorded_id->size && !build_id_equal(&loaded, recorded_id);
}

void source_load_module(struct symbol_source *source, const struct object_spec *spec,
			const struct symbol_source *kernel)
{
	AUTO_FREE char *name = module_name_of(spec->path);
	u32 id = strings_find(&kernel->module_names, name);
	u64 lowest_addr = UINT64_MAX;

	if (id == NO_ID) {
		/* The kernel's own problem covers all its modules. */
		if (!kernel->problem)
			source_complain(source, "no symbols for module %s: it is not in kallsyms",
					name);
		source->problem_is_minor = !spec->build_id.size;
		return;
	}
	if (kernel->is_live && loaded_module_differs(name, &spec->build_id)) {
		source_complain(source,
				"no symbols for module %s: it has changed since the recording",
				name);
		return;
	}
	vec_for_each(symbol, &kernel->modules.items[id].symbols)
		lowest_addr = MIN(lowest_addr, symbol->start);
	/* A module is loaded at a page boundary with its code first, and elsewhere on each boot. */
	symbol_table_add_moved(&source->table, &kernel->modules.items[id],
			       -(lowest_addr - lowest_addr % MIN_PAGE_SIZE));
	symbol_table_index(&source->table, INNERMOST_WINS);
}
