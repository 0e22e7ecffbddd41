#include "util/event/tracefs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mount.h>

#include "util/base/file.h"
#include "util/event/mounts.h"
#include "util/event/obstacle.h"

#define ROOT_IN_DEBUGFS "/sys/kernel/debug/tracing"

char *tracefs_mount_point(void)
{
	return mount_point_of("tracefs", NULL);
}

bool tracefs_is_readable(const char *root)
{
	AUTO_FREE char *probe = xasprintf("%s/events/header_page", root);

	return !faccessat(AT_FDCWD, probe, R_OK, AT_EACCESS);
}

struct error *tracefs_find(char **root)
{
	AUTO_FREE char *found = tracefs_mount_point();

	/* Looking into debugfs mounts it there. */
	if (!found && !access(ROOT_IN_DEBUGFS "/events", F_OK))
		found = xstrdup(ROOT_IN_DEBUGFS);
	if (!found && !mount("nodev", USUAL_TRACEFS, "tracefs", 0, NULL))
		found = xstrdup(USUAL_TRACEFS);
	if (!found || !tracefs_is_readable(found))
		return obstacle_error(obstacle_to_tracefs(found));
	*root = TAKE(found);
	return NULL;
}

static int is_subfolder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && entry->d_name[0] != '.';
}

static void list_subfolders(const char *path, string_list *names)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_subfolder, alphasort);

	for (int i = 0; i < count; i++) {
		vec_push(names, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
}

static void list_system(const char *events, const char *system, string_list *names)
{
	AUTO_FREE char *path = xasprintf("%s/%s", events, system);
	CLEANUP(string_list_deinit) string_list tracepoints = {};

	list_subfolders(path, &tracepoints);
	vec_for_each(tracepoint, &tracepoints) {
		AUTO_FREE char *id = xasprintf("%s/%s/id", path, *tracepoint);

		/* Most of ftrace's own records have no id, and cannot be opened. */
		if (strcmp(system, "ftrace") != 0 || !access(id, F_OK))
			vec_push(names, xasprintf("%s:%s", system, *tracepoint));
	}
}

void tracefs_list(const char *root, const char *system_glob, string_list *names)
{
	AUTO_FREE char *events = xasprintf("%s/events", root);
	CLEANUP(string_list_deinit) string_list systems = {};

	list_subfolders(events, &systems);
	vec_for_each(system, &systems)
		if (!fnmatch(system_glob, *system, FNM_CASEFOLD))
			list_system(events, *system, names);
}

struct error *tracefs_read(const char *root, const char *system, const char *tracepoint,
			   const char *file, char **text)
{
	AUTO_FREE char *path = xasprintf("%s/events/%s/%s/%s", root, system, tracepoint, file);

	return file_read(path, text, NULL);
}
