#include <strings.h>

#include "util/base/text.h"
#include "util/view/flame/style.h"

const struct flame_color flame_kind_colors[] = {
	[FLAME_USER] = { "user", 0xf6935a, 0xfbcd6e },
	[FLAME_KERNEL] = { "kernel", 0xb79cea, 0xd9b8f0 },
	[FLAME_JIT] = { "JIT", 0x74c687, 0xb5dd7f },
	[FLAME_INLINED] = { "inlined", 0x6fcfc8, 0xa4e3da },
	[FLAME_BLOCKED] = { "blocked", 0x79a9ee, 0xa5ccf7 },
	[FLAME_TRUNCATED] = { "truncated", 0xf07f95, 0xf07f95 },
	[FLAME_THREAD] = { "thread", 0xbcc4d0, 0xcbd2dc },
	[FLAME_THIN] = { "thin frames", 0xddd8d0, 0xddd8d0 },
};

const struct flame_color flame_change_colors[] = {
	{ "less", 0xe2e2e0, 0x5b9bee },
	{ "more", 0xe2e2e0, 0xf4695c },
};

void flame_output_markup(struct output *out, const char *text, size_t length)
{
	for (const char *end = text + length; text < end; text++) {
		if (strchr("<>&", *text)) {
			output_printf(out, "&#%d;", *text);
		} else {
			output_char(out, *text);
		}
	}
}

static bool has_extension(const char *path, const char *extension)
{
	return !strcasecmp(strrchr(path, '.') ?: "", extension);
}

struct error *option_set_flame_path(void *field, const char *arg)
{
	if (strcmp(arg, "-") != 0 && !has_extension(arg, ".html") && !has_extension(arg, ".htm") &&
	    !has_extension(arg, ".svg"))
		return error_usage("the name must end in .html or .svg");
	return option_set_string(field, arg);
}

static struct error *print_job(int fd, const struct flame_job *job)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(fd);
	struct arena arena = {};
	struct flame_options options = *job->options;
	struct flame_job safe = *job;

	options.title = text_printable(&arena, options.title);
	safe.options = &options;
	(has_extension(options.path, ".svg") ? flame_svg_print : flame_page_print)(&out, &safe);
	arena_deinit(&arena);
	return output_flush(&out);
}

struct error *flame_open(struct destination *destination, const char *path)
{
	CLEANUP(destination_deinit) struct destination trial = { .fd = -1 };

	TRY(destination_init_text(destination, path));
	destination->drops_previous = true;
	if (destination->is_stream)
		return NULL;
	/* The real file comes later, so that interrupting the work leaves nothing behind. */
	TRY(destination_init_text(&trial, path));
	return destination_create(&trial);
}

static struct error *write_job(struct destination *destination, const struct flame_job *job)
{
	TRY(destination_create(destination));
	TRY(error_context(print_job(destination->fd, job), "%s", destination->name));
	return destination_commit(destination);
}

struct error *flame_write(struct destination *destination, const struct flame_options *options,
			  struct flame_side side)
{
	return write_job(destination, &(struct flame_job){ options, { side }, { 1 }, 1 });
}

struct error *flame_write_diff(struct destination *destination, const struct flame_options *options,
			       const struct flame_side sides[2], const u32 runs[2])
{
	return write_job(
		destination,
		&(struct flame_job){ options, { sides[0], sides[1] }, { runs[0], runs[1] }, 2 });
}
