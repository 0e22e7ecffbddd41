/* The symbols of JIT code, from the "START SIZE NAME" lines that runtimes add to perf-PID.map. */
#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/symbol/source.h"

static void parse_lines(struct symbol_source *source, const char *path)
{
	for (char *line; (line = listing_next(&source->listing));) {
		struct symbol symbol = {};
		u64 size;

		if (listing_take_hex(&line, &symbol.start) && listing_take_hex(&line, &size)) {
			symbol.size = (u32)MIN(size, UINT32_MAX);
			symbol.name = line;
			symbol_table_add(&source->table, symbol);
		} else if (!source->listing.cut || source->listing.line_number == 1) {
			/* A runtime that is running, or was killed, may be part-way through a line.
			 */
			source_complain(source,
					"%s: skipped line %zu and any others that are not "
					"'START SIZE NAME', in hexadecimal and UTF-8",
					path, source->listing.line_number);
		}
	}
	symbol_table_index(&source->table, LAST_ADDED_WINS);
}

/* False if there is no such file, as for most processes with anonymous code. */
static bool load_map(struct symbol_source *source, const char *path,
		     const struct source_context *context)
{
	AUTO_CLOSE int fd = open_regular(path);
	struct stat status;
	int errnum;

	if (fd < 0 || fstat(fd, &status)) {
		errnum = errno;
	} else if (status.st_uid && status.st_uid != geteuid() && !context->options.force) {
		/* Anyone can put a file in /tmp. */
		source_complain(source,
				"no symbols from %s: it belongs to neither you nor root; "
				"use -f to trust it",
				path);
		return true;
	} else {
		errnum = listing_read(&source->listing, fd, &context->stop);
	}
	if (!errnum)
		parse_lines(source, path);
	else if (errnum != ENOENT)
		source_complain(source, "no symbols from %s: %s", path, strerror(errnum));
	return errnum != ENOENT;
}

void source_load_perf_map(struct symbol_source *source, const struct object_spec *spec,
			  const struct source_context *context)
{
	AUTO_FREE char *path = xasprintf("%s%s", context->options.symfs, spec->path);

	/* A symfs is often a build's output, while the map is where the run left it. */
	if (!load_map(source, path, context) && *context->options.symfs)
		load_map(source, spec->path, context);
}
