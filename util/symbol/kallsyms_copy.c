#include "util/symbol/kallsyms_copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/log.h"
#include "util/base/text.h"

#define COPY_NAME "kallsyms"

/* A module that is loaded again gets a new folder, with a new inode number. */
static u64 hash_modules(void)
{
	DIR *folder = opendir("/sys/module");
	u64 sum = 0;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		sum += *entry->d_name == '.' ? 0 : hash_words(&entry->d_ino, sizeof(entry->d_ino));
	if (folder)
		closedir(folder);
	return sum;
}

/* The line that a copy must start with to be current, or NULL if there is no telling. */
static char *current_stamp(void)
{
	AUTO_FREE char *boot = file_read_value("/proc/sys/kernel/random/boot_id");
	u64 modules = hash_modules();

	return boot && modules ? xasprintf("# %s %" PRIx64 "\n", boot, modules) : NULL;
}

static bool is_own(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_uid == geteuid();
}

/* Under sudo the home may be another user's, and then nothing is read from it or left in it. */
static int enter_own_folder(int parent, const char *name, bool create)
{
	if (create && is_own(parent))
		mkdirat(parent, name, S_IRWXU);

	int fd = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (is_own(fd))
		return fd;
	close(fd);
	return -1;
}

static int open_cache_folder(bool create)
{
	const char *chosen = getenv("XDG_CACHE_HOME");
	bool is_chosen = chosen && *chosen == '/';
	AUTO_CLOSE int top = enter_own_folder(AT_FDCWD, is_chosen ? chosen : getenv("HOME") ?: "", false);
	AUTO_CLOSE int cache = enter_own_folder(top, is_chosen ? "." : ".cache", create);

	return enter_own_folder(cache, "perf", create);
}

static bool read_copy(struct listing *listing, const char *stamp, const atomic_bool *stop)
{
	AUTO_CLOSE int folder = open_cache_folder(false);
	AUTO_CLOSE int fd =
		openat(folder, COPY_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status = {};

	/* In one piece, it gets huge pages. */
	fstat(fd, &status);
	vec_reserve(&listing->text, (size_t)status.st_size + LISTING_READ_SIZE);
	if (is_own(fd) && !listing_read(listing, fd, stop) &&
	    starts_with(listing->text.items, stamp))
		return true;
	listing_deinit(listing);
	return false;
}

/* The copy gets its name only once it is whole. A restart makes it stale, so it needs no fsync. */
static void write_copy(const struct listing *listing, const char *stamp)
{
	AUTO_CLOSE int folder = open_cache_folder(true);
	AUTO_CLOSE int fd =
		openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	if (write_all(fd, stamp, strlen(stamp)) ||
	    write_all(fd, listing->text.items, listing->text.count))
		return;
	unlinkat(folder, COPY_NAME, 0);
	if (linkat(AT_FDCWD, path, folder, COPY_NAME, AT_SYMLINK_FOLLOW))
		log_debug("cannot keep a copy of " LIVE_KALLSYMS ": %s", strerror(errno));
}

/* Where addresses are hidden, each is all zeros. */
static bool shows_addresses(const char *text)
{
	const char *anchor = strstr(text, " _stext\n");

	return anchor && anchor - text >= (long)strlen("00000000 T") &&
	       !starts_with(anchor - strlen("00000000 T"), "00000000");
}

int kallsyms_read_live(struct listing *listing, const atomic_bool *stop)
{
	AUTO_FREE char *stamp = current_stamp();

	if (stamp && read_copy(listing, stamp, stop))
		return 0;

	int errnum = listing_read_path(listing, LIVE_KALLSYMS, stop);

	if (!errnum && stamp && shows_addresses(listing->text.items))
		write_copy(listing, stamp);
	return errnum;
}
