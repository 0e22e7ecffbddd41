#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "util/base/text.h"
#include "util/base/vec.h"

#define MIN_READ_SIZE 4096

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return errno;
		done += (size_t)written;
	}
	return 0;
}

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int open_ordinary(const char *path)
{
	struct statfs system;

	if (statfs(path, &system))
		return -1;
	if (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
	    system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC) {
		errno = EINVAL;
		return -1;
	}
	return open_regular(path);
}

bool file_is_ordinary(const char *path)
{
	AUTO_CLOSE int fd = open_ordinary(path);

	return fd >= 0;
}

struct error *fd_read_all(int fd, const char *path, char **text, size_t *size)
{
	AUTO_VEC VEC(char) bytes = {};
	struct stat status;

	if (!fstat(fd, &status))
		vec_reserve(&bytes, (size_t)status.st_size + MIN_READ_SIZE);
	for (ssize_t got = 1; got; bytes.count += (size_t)got) {
		vec_reserve(&bytes, bytes.count + MIN_READ_SIZE);
		got = TEMP_FAILURE_RETRY(
			read(fd, bytes.items + bytes.count, bytes.capacity - bytes.count));
		if (got < 0)
			return error_errno(errno, "cannot read %s", path);
	}
	bytes.items[bytes.count] = '\0';
	if (size)
		*size = bytes.count;
	*text = TAKE(bytes.items);
	return NULL;
}

struct error *file_read(const char *path, char **text, size_t *size)
{
	AUTO_CLOSE int fd = open_regular(path);

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	return fd_read_all(fd, path, text, size);
}

char *file_read_value(const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	AUTO_FREE char *path = xvasprintf(path_format, args);
	va_end(args);

	AUTO_FREE char *text = NULL;
	struct error *error = file_read(path, &text, NULL);

	error_free(error);
	return text ? xstrdup(text_trim(text)) : NULL;
}
