#include "util/symbol/kallsyms_copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/base/log.h"
#include "util/base/output.h"

#define COPY_NAME "kallsyms"
/* Part of the stamp, since several builds may share a home. */
#define LAYOUT_VERSION 1

/*
 * After the stamp come each module's table and then the kernel's, whose name is empty. A table has
 * its name, the size and text of its symbols' names, and the number of its entries and those.
 */
struct entry {
	/* Ascending. An entry that starts where the one before does is an alias. */
	u64 start;
	u32 size;
	u32 name_offset;
};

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

	return boot && modules ? xasprintf("%d %s %" PRIx64, LAYOUT_VERSION, boot, modules) : NULL;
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

static bool read_table(struct symbol_table *table, struct cursor *copy)
{
	u64 names_size = cursor_u64(copy);
	const char *names = cursor_take(copy, names_size);
	u64 count = cursor_u64(copy);
	const char *entries = cursor_take_array(copy, count, sizeof(struct entry));
	struct entry last = {};

	if (copy->overrun || (names_size && names[names_size - 1]) || table->symbols.count ||
	    count > 1U << SYMBOL_INDEX_BITS)
		return false;
	vec_reserve(&table->symbols, count);
	vec_reserve(&table->ranges, count);
	for (u32 i = 0; i < count; i++) {
		struct entry entry;

		memcpy(&entry, entries + i * sizeof(entry), sizeof(entry));
		if (entry.name_offset >= names_size || entry.start < last.start)
			return false;
		if (i && entry.start == last.start)
			vec_last(&table->symbols)->next_alias = i;
		else
			vec_push(&table->ranges, { entry.start, entry.size, i });
		vec_push(&table->symbols, { .start = entry.start,
					    .size = entry.size,
					    .name = names + entry.name_offset });
		last = entry;
	}
	return true;
}

static bool read_tables(struct symbol_source *kernel, struct cursor copy, const char *stamp)
{
	bool is_sound = !strcmp(cursor_string(&copy), stamp);

	for (const char *module; is_sound && *(module = cursor_string(&copy));)
		is_sound = read_table(source_module_table(kernel, module), &copy);
	if (!is_sound || !read_table(&kernel->table, &copy))
		return false;
	symbol_table_index_ranges(&kernel->table);
	return true;
}

bool kallsyms_copy_read(struct symbol_source *kernel, const char *stamp)
{
	AUTO_CLOSE int folder = open_cache_folder(false);
	AUTO_CLOSE int fd =
		openat(folder, COPY_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (!is_own(fd) || fstat(fd, &status))
		return false;

	void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return false;
	kernel->mapping = (struct iovec){ bytes, (size_t)status.st_size };
	if (read_tables(kernel, cursor_over(bytes, kernel->mapping.iov_len, false), stamp))
		return true;
	source_deinit(kernel);
	return false;
}

static void put_table(struct output *out, const char *module, const struct symbol_table *table)
{
	CLEANUP(output_deinit) struct output names = output_for_memory();
	AUTO_VEC VEC(struct entry) entries = {};

	vec_for_each(range, &table->ranges) {
		u32 index = range->symbol;

		do {
			const struct symbol *symbol = &table->symbols.items[index];

			vec_push(&entries, { range->start, range->size, (u32)output_size(&names) });
			output_bytes(&names, symbol->name, strlen(symbol->name) + 1);
			index = symbol->next_alias;
		} while (index);
	}
	output_bytes(out, module, strlen(module) + 1);
	output_bytes(out, &(u64){ output_size(&names) }, sizeof(u64));
	output_bytes(out, names.start, output_size(&names));
	output_bytes(out, &(u64){ entries.count }, sizeof(u64));
	output_bytes(out, entries.items, entries.count * sizeof(struct entry));
}

/* The copy gets its name only once it is whole. A restart makes it stale, so it needs no fsync. */
void kallsyms_copy_write(const struct symbol_source *kernel, const char *stamp)
{
	AUTO_CLOSE int folder = open_cache_folder(true);
	AUTO_CLOSE int fd =
		openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(output_deinit) struct output copy = output_for_memory();

	if (fd < 0)
		return;
	output_bytes(&copy, stamp, strlen(stamp) + 1);
	for (u32 i = 0; i < kernel->modules.count; i++)
		put_table(&copy, strings_text(&kernel->module_names, i), &kernel->modules.items[i]);
	put_table(&copy, "", &kernel->table);
	if (write_all(fd, copy.start, output_size(&copy)))
		return;
	unlinkat(folder, COPY_NAME, 0);
	if (linkat(AT_FDCWD, path, folder, COPY_NAME, AT_SYMLINK_FOLLOW))
		log_debug("cannot keep a copy of " LIVE_KALLSYMS ": %s", strerror(errno));
}
