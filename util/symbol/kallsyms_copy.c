#include "util/symbol/kallsyms_copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/log.h"
#include "util/base/output.h"

#define COPY_NAME "kallsyms"
/* It must change with struct symbol, a table's image, or what is kept of kallsyms. */
#define LAYOUT_VERSION 3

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

char *kallsyms_stamp(void)
{
	AUTO_FREE char *boot = file_read_value("/proc/sys/kernel/random/boot_id");
	u64 modules = hash_modules();

	return boot && modules ? xasprintf("%d.%zu %s %" PRIx64, LAYOUT_VERSION, sizeof(long), boot,
					   modules)
			       : NULL;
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

static void put_label(struct output *out, const char *label)
{
	output_bytes(out, label, strlen(label) + 1);
	output_repeat(out, '\0', (long)(-output_size(out) % sizeof(u64)));
}

static const char *take_label(struct cursor *copy)
{
	const char *label = cursor_string(copy);

	cursor_take(copy, -(strlen(label) + 1) % sizeof(u64));
	return label;
}

/*
 * After the stamp comes a checksum of the rest: each module's name and table, and last an empty
 * name and the kernel's.
 */
static bool take_tables(struct symbol_source *kernel, struct cursor copy, const char *stamp)
{
	if (strcmp(take_label(&copy), stamp) != 0)
		return false;

	u64 checksum = cursor_u64(&copy);

	if (checksum != XXH3_64bits(copy.at, cursor_left(&copy)))
		return false;
	for (const char *module; *(module = take_label(&copy));)
		symbol_table_take_image(source_module_table(kernel, module), &copy);
	symbol_table_take_image(&kernel->table, &copy);
	return !copy.overrun;
}

bool kallsyms_copy_read(struct symbol_source *kernel, const char *stamp)
{
	AUTO_CLOSE int folder = open_cache_folder(false);
	AUTO_CLOSE int fd =
		openat(folder, COPY_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (!is_own(fd) || fstat(fd, &status))
		return false;

	void *bytes =
		mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	if (bytes == MAP_FAILED)
		return false;
	kernel->mapping = (struct iovec){ bytes, (size_t)status.st_size };
	if (take_tables(kernel, cursor_over(bytes, kernel->mapping.iov_len, false), stamp))
		return true;
	source_deinit(kernel);
	return false;
}

/* The copy gets its name only once it is whole. A restart makes it stale, so it needs no fsync. */
void kallsyms_copy_write(const struct symbol_source *kernel, const char *stamp)
{
	AUTO_CLOSE int folder = open_cache_folder(true);
	AUTO_CLOSE int fd =
		openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(output_deinit) struct output head = output_for_memory();
	CLEANUP(output_deinit) struct output copy = output_for_memory();

	if (fd < 0)
		return;

	for (u32 i = 0; i < kernel->modules.count; i++) {
		put_label(&copy, strings_text(&kernel->module_names, i));
		symbol_table_put_image(&kernel->modules.items[i], &copy);
	}
	put_label(&copy, "");
	symbol_table_put_image(&kernel->table, &copy);
	put_label(&head, stamp);
	output_bytes(&head, &(u64){ XXH3_64bits(copy.start, output_size(&copy)) }, sizeof(u64));
	if (write_all(fd, head.start, output_size(&head)) ||
	    write_all(fd, copy.start, output_size(&copy)))
		return;
	unlinkat(folder, COPY_NAME, 0);
	if (linkat(AT_FDCWD, path, folder, COPY_NAME, AT_SYMLINK_FOLLOW))
		log_debug("cannot keep a copy of " LIVE_KALLSYMS ": %s", strerror(errno));
}
