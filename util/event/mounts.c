#include "util/event/mounts.h"

#include <mntent.h>
#include <string.h>

#include "util/base/memory.h"

char *mount_point_of(const char *type, const char *option)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; !found && (mount = getmntent(mounts));)
		if (!strcmp(mount->mnt_type, type) && (!option || hasmntopt(mount, option)))
			found = xstrdup(mount->mnt_dir);
	endmntent(mounts);
	return found;
}
