#include "util/capture/parts/part_names.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/base/log.h"

#define CENTISECONDS 100

static char *stamped_name(const char *path, u64 centiseconds)
{
	time_t seconds = (time_t)(centiseconds / CENTISECONDS);
	char stamp[sizeof("YYYYMMDDhhmmss")] = "";
	struct tm local = {};

	localtime_r(&seconds, &local);
	strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", &local);
	return xasprintf("%s.%s%02u", path, stamp, (unsigned int)(centiseconds % CENTISECONDS));
}

/* Two parts can end within one hundredth of a second. */
static char *unused_name(struct part_names *names, const char *path)
{
	u64 now = clock_ns(CLOCK_REALTIME) / (NSEC_PER_SEC / CENTISECONDS);

	for (;;) {
		names->last_centiseconds = MAX(names->last_centiseconds + 1, now);

		char *name = stamped_name(path, names->last_centiseconds);

		if (lstat(name, &(struct stat){}))
			return name;
		free(name);
	}
}

struct error *part_names_stamp(struct part_names *names, const char *path)
{
	AUTO_FREE char *name = unused_name(names, path);
	string_list *kept = &names->kept;

	if (rename(path, name))
		return error_errno(errno, "cannot rename %s to %s", path, name);
	log_info("[ perf record: Dump %s ]", name);
	if (!names->max_files)
		return NULL;
	vec_push(kept, TAKE(name));
	if (kept->count > names->max_files) {
		unlink(kept->items[0]);
		free(kept->items[0]);
		memmove(kept->items, kept->items + 1, --kept->count * vec_item_size(kept));
	}
	return NULL;
}
