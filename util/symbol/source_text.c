#include "util/symbol/source_text.h"

#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/text.h"

/* Debug information can name any file. */
#define MAX_SOURCE_SIZE (64 << 20)
#define MAX_LINE_BYTES 400
#define TAB_WIDTH 8

static void read_file(struct source_texts *texts, struct source_file *file, const char *path)
{
	AUTO_CLOSE int fd = open_ordinary(path);
	struct stat status;
	size_t size;

	if (fd < 0 || fstat(fd, &status) || status.st_size > MAX_SOURCE_SIZE)
		return;

	struct error *error = fd_read_all(fd, path, &file->text, &size);

	for (char *rest = error ? NULL : file->text; rest;)
		vec_push(&file->lines, strsep(&rest, "\n"));
	error_free(error);
	if (status.st_mtime > texts->newest_time) {
		texts->newest_time = status.st_mtime;
		texts->newest_path = path;
	}
}

const char *source_texts_line(struct source_texts *texts, const char *path, u32 line,
			      struct arena *arena)
{
	CLEANUP(output_deinit) struct output spaced = output_for_memory();
	u32 id = strings_intern(&texts->paths, path);

	if (id == texts->files.count)
		read_file(texts, vec_at_grown(&texts->files, id), strings_text(&texts->paths, id));

	const struct source_file *file = &texts->files.items[id];

	if (!line || line > file->lines.count)
		return "";
	for (const char *at = file->lines.items[line - 1];
	     *at && *at != '\r' && output_size(&spaced) < MAX_LINE_BYTES; at++) {
		if (*at == '\t')
			output_repeat(&spaced, ' ',
				      TAB_WIDTH - (long)output_size(&spaced) % TAB_WIDTH);
		else
			output_char(&spaced, *at);
	}
	return text_escape(arena, output_string(&spaced));
}

void source_texts_deinit(struct source_texts *texts)
{
	vec_for_each(file, &texts->files) {
		free(file->text);
		vec_deinit(&file->lines);
	}
	vec_deinit(&texts->files);
	strings_deinit(&texts->paths);
}
