#include "util/view/script/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static char *choose_path(const event_files *files, const struct recording *recording,
			 const struct recorded_event *event)
{
	AUTO_FREE char *name = xstrdup(event->name);

	/* As in "cpu/cycles/". */
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '_';

	const char *stem = recording->is_pipe ? "perf.data" : recording->name;
	AUTO_FREE char *path = xasprintf("%s.%s.dump", stem, name);

	vec_for_each(file, files)
		if (file->path && !strcmp(file->path, path))
			return xasprintf("%s.%s.%u.dump", stem, name, event->index);
	return TAKE(path);
}

struct error *event_files_find(event_files *files, const struct recording *recording,
			       const struct recorded_event *event, struct event_file **file)
{
	*file = vec_at_grown(files, event->index);
	if ((*file)->path)
		return NULL;

	AUTO_FREE char *path = choose_path(files, recording, event);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_errno(errno, "cannot create %s", path);
	**file = (struct event_file){ .path = TAKE(path), .out = output_for_fd(fd) };
	return NULL;
}

struct error *event_files_finish(event_files *files, struct output *summary)
{
	struct error *error = NULL;

	vec_for_each(file, files) {
		if (!file->path)
			continue;
		error = error_first(error,
				    error_context(output_flush(&file->out), "%s", file->path));
		if (!error) {
			output_printf(summary, "[ perf script: Wrote %.3f MB ",
				      (double)lseek(file->out.fd, 0, SEEK_CUR) / (1 << 20));
			output_text(summary, file->path);
			output_printf(summary, " (%" PRIu64 " samples) ]\n", file->samples);
		}
		close(file->out.fd);
		output_deinit(&file->out);
		free(file->path);
	}
	vec_deinit(files);
	return error;
}
