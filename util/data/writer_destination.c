#include "util/data/writer_destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base/memory.h"

#define MAX_LINKS 40

static bool is_open_as(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

/* The length of a path's folder, with its slash. */
static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

/* Another user's link could make us move or replace any file of ours. */
static struct error *follow_links(struct destination *destination)
{
	destination->path = xstrdup(destination->name);
	for (int hops = 0; hops < MAX_LINKS; hops++) {
		char *path = destination->path;
		char target[PATH_MAX] = "";
		struct stat status;

		if (lstat(path, &status) || readlink(path, target, sizeof(target) - 1) < 0)
			return NULL;
		if (status.st_uid && status.st_uid != geteuid())
			return error_new("%s is another user's symbolic link; remove it, or name "
					 "another file with -o",
					 path);
		destination->path =
			xasprintf("%.*s%s", *target == '/' ? 0 : folder_length(path), path, target);
		free(path);
	}
	return error_errno(ELOOP, "cannot write to %s", destination->name);
}

static struct error *adopt_stream(struct destination *destination, int fd)
{
	if (fd < 0)
		return error_errno(errno, "cannot write to %s", destination->name);
	destination->fd = fd;
	destination->is_stream = true;
	if (isatty(fd) && !destination->is_text)
		return error_new("a recording is not text, and cannot go to a terminal");
	return NULL;
}

static struct error *resolve(struct destination *destination)
{
	const char *name = destination->name;
	struct stat status;

	if (!*name)
		return error_usage("the name of the output file is empty");
	if (!strcmp(name, "-") || !strcmp(name, "/dev/stdout")) {
		destination->takes_stdout = true;
		return adopt_stream(destination, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	}
	TRY(follow_links(destination));
	if (stat(name, &status))
		return NULL;
	destination->takes_stdout = !S_ISCHR(status.st_mode) && is_open_as(&status, STDOUT_FILENO);
	/* /dev/fd can lead to a regular file that has no name. */
	if (S_ISREG(status.st_mode) && !access(destination->path, F_OK))
		return NULL;
	if (S_ISBLK(status.st_mode))
		return error_new("%s is a block device, which a recording would overwrite", name);
	return adopt_stream(destination, open(name, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY));
}

struct error *destination_init(struct destination *destination, const char *name)
{
	struct stat status;

	if (!name)
		name = !fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-"
										  : "perf.data";
	*destination = (struct destination){ .name = name, .fd = -1 };
	return resolve(destination);
}

struct error *destination_init_text(struct destination *destination, const char *name)
{
	*destination = (struct destination){ .name = name, .fd = -1, .is_text = true };
	return resolve(destination);
}

static bool is_same_file(const char *path, const struct stat *other)
{
	struct stat status;

	return !stat(path, &status) && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino;
}

struct error *destination_spare(const struct destination *destination, const char *input)
{
	struct stat status;

	if (destination->is_stream || (stat(input, &status) && fstat(STDIN_FILENO, &status)))
		return NULL;

	AUTO_FREE char *backup = xasprintf("%s.old", destination->path);

	if (is_same_file(destination->path, &status) ||
	    (!destination->drops_previous && is_same_file(backup, &status) &&
	     !access(destination->path, F_OK)))
		return error_usage("writing %s would replace the input; give -o another name",
				   destination->name);
	return NULL;
}

/*
 * A caller that made an empty file for us may hold it open, so it keeps its inode. One that is our
 * own standard output or error does not, or stray text would land in the recording.
 */
static int open_in_place(const char *path)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && !status.st_size && status.st_uid == geteuid() &&
	    !is_open_as(&status, STDOUT_FILENO) && !is_open_as(&status, STDERR_FILENO) &&
	    !fchmod(fd, S_IRUSR | S_IWUSR))
		return fd;
	close(fd);
	return -1;
}

struct error *destination_create(struct destination *destination)
{
	const char *path = destination->path;

	if (destination->is_stream || (destination->fd = open_in_place(path)) >= 0)
		return NULL;

	AUTO_FREE char *temporary = xasprintf("%.*s.perf-XXXXXX", folder_length(path), path);

	destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd < 0)
		return error_errno(errno, "cannot create %s", destination->name);
	destination->temporary = TAKE(temporary);
	return NULL;
}

struct error *destination_commit(struct destination *destination)
{
	const char *path = destination->path;
	struct stat status;

	if (destination->temporary) {
		AUTO_FREE char *backup = xasprintf("%s.old", path);

		if (!destination->drops_previous && !stat(path, &status) && status.st_size &&
		    rename(path, backup))
			return error_errno(errno, "cannot keep the previous %s as %s", path,
					   backup);
		if (rename(destination->temporary, path))
			return error_errno(errno, "cannot create %s", destination->name);
	}
	destination->committed = true;
	return NULL;
}

void destination_deinit(struct destination *destination)
{
	AUTO_CLOSE int fd = destination->fd;

	if (fd >= 0 && !destination->is_stream && !destination->committed)
		(void)!(destination->temporary ? unlink(destination->temporary) : ftruncate(fd, 0));
	free(destination->temporary);
	free(destination->path);
}
