/*
 * The symbols of JIT code: from a jitdump, or from the "START SIZE NAME" lines that runtimes add to
 * perf-PID.map.
 */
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
			/* A runtime that is running, or was killed, may be in mid-line. */
			source_complain(source,
					"%s: skipped line %zu and any others that are not "
					"'START SIZE NAME', in hexadecimal and UTF-8",
					path, source->listing.line_number);
		}
	}
	symbol_table_index(&source->table, LAST_ADDED_WINS);
}

/* Anyone can put a file in /tmp. */
static bool is_trusted(const struct symbol_source *source, uid_t owner,
		       const struct source_context *context)
{
	return !owner || owner == geteuid() || pin_ran_as(source->pin, owner) ||
	       context->options.force;
}

/* Closes the file, which is -1 if it could not be opened. False if there is no such file. */
static bool load_file(struct symbol_source *source, const struct object_spec *spec, int opened,
		      const char *path, const struct source_context *context)
{
	AUTO_CLOSE int fd = opened;
	struct stat status;
	int errnum;

	if (fd < 0 || fstat(fd, &status)) {
		errnum = errno;
	} else if (!is_trusted(source, status.st_uid, context)) {
		source_complain(
			source, "no symbols from %s: it belongs to neither you nor root%s", path,
			source->pin ? ", nor to the process's user" : "; use -f to trust it");
		return true;
	} else {
		errnum = listing_read(&source->listing, fd, &context->stop);
	}
	if (errnum == ENOENT)
		return false;
	if (errnum)
		source_complain(source, "no symbols from %s: %s", path,
				errnum == EINVAL ? "not a regular file" : strerror(errnum));
	else if (spec->is_jitdump)
		source_parse_jitdump(source, path);
	else
		parse_lines(source, path);
	return true;
}

static bool load_from_disk(struct symbol_source *source, const struct object_spec *spec,
			   const struct source_context *context)
{
	AUTO_FREE char *path = xasprintf("%s%s", context->options.symfs, spec->path);

	/* A symfs is often a build's output, while the file is where the run left it. */
	return load_file(source, spec, open_ordinary(path), path, context) ||
	       (*context->options.symfs &&
		load_file(source, spec, open_ordinary(spec->path), spec->path, context));
}

void source_load_jit(struct symbol_source *source, const struct object_spec *spec,
		     const struct source_context *context)
{
	bool found = source->pin ? load_file(source, spec, pin_open_jit(source->pin), spec->path,
					     context)
				 : load_from_disk(source, spec, context);

	/* Most processes with anonymous code have no map, but a dump was seen to be there. */
	if (!found && spec->is_jitdump)
		source_complain(source, "no symbols from %s: %s", spec->path, strerror(ENOENT));
}
