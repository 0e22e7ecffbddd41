#include "util/event/target.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <pwd.h>
#include <regex.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/mounts.h"

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

#define OPTIONS struct target
const struct option_spec target_option_table[] = {
	OPT_VALUE('p', "pid", "pids", pids, "measure these running processes"),
	OPT_VALUE('t', "tid", "tids", tids, "measure these running threads"),
	OPT_FLAG('a', "all-cpus", all_cpus, "measure everything, on all CPUs"),
	OPT_CALL('C', "cpu", ARG_REQUIRED, "cpus", cpus, option_set_cpus,
		 "measure only on these CPUs, as in 0-3,8"),
	{},
};

static void list_numbered(const char *path, number_set *numbers)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((u8)entry->d_name[0]))
			number_set_add(numbers, (u32)strtoul(entry->d_name, NULL, 10));
	closedir(folder);
}

void proc_list_processes(number_set *pids)
{
	list_numbered("/proc", pids);
}

void proc_list_threads(u32 pid, number_set *tids)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/task", pid);

	list_numbered(path, tids);
}

s64 proc_status_number(u32 tid, const char *key, int base)
{
	AUTO_FREE char *status = file_read_value("/proc/%u/status", tid);
	AUTO_FREE char *label = xasprintf("\n%s:", key);
	const char *line = status ? strstr(status, label) : NULL;

	return line ? strtoll(line + strlen(label), NULL, base) : -1;
}

static struct error *check_tasks(const number_set *ids, const char *kind)
{
	vec_for_each(id, ids)
		if (proc_status_number(*id, "Tgid", 10) < 0)
			return error_new("there is no %s %u", kind, *id);
	return NULL;
}

struct error *target_check(const struct target *target, const number_set *online)
{
	vec_for_each(cpu, &target->cpus)
		if (!number_set_has(online, *cpu)) {
			AUTO_FREE char *list = file_read_value(ONLINE_CPUS);

			return error_new("CPU %u is not online; the online CPUs are %s", *cpu,
					 list);
		}
	TRY(check_tasks(&target->pids, "process"));
	return check_tasks(&target->tids, "thread");
}

/* A process that its user may not trace, such as ssh-agent, has its files in /proc under root. */
static bool is_owned_by(u32 pid, u64 uid)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/status", pid);
	struct stat status;

	return !stat(path, &status) && status.st_uid == uid;
}

struct error *target_add_user(struct target *target, const char *user)
{
	const struct passwd *entry = getpwnam(user);
	AUTO_VEC number_set pids = {};
	u64 uid = entry ? entry->pw_uid : 0;

	if (target_has_tasks(target))
		return error_usage("give either -u or tasks by -p and -t, not both");
	if (!entry && !isdigit((u8)*user))
		return error_new("there is no user '%s'", user);
	if (!entry)
		TRY(error_context(parse_u64(user, UINT32_MAX, &uid), "-u"));
	proc_list_processes(&pids);
	vec_for_each(pid, &pids)
		if (*pid != (u32)getpid() && is_owned_by(*pid, uid))
			number_set_add(&target->pids, *pid);
	return target->pids.count ? NULL : error_new("user %s has no processes", user);
}

void target_list_threads(const struct target *target, number_set *tids)
{
	vec_for_each(pid, &target->pids)
		proc_list_threads(*pid, tids);
	vec_for_each(tid, &target->tids)
		number_set_add(tids, *tid);
}

struct error *cpus_online(number_set *cpus)
{
	AUTO_FREE char *list = NULL;

	TRY(file_read(ONLINE_CPUS, &list, NULL));
	return parse_cpu_list(list, cpus);
}

char *cgroup_root(void)
{
	return mount_point_of("cgroup", "perf_event") ?: mount_point_of("cgroup2", NULL);
}

struct error *cgroup_open(const char *name, int *fd)
{
	AUTO_FREE char *root = cgroup_root();

	if (!root)
		return error_new("no cgroup file system with the perf_event controller is mounted");

	AUTO_FREE char *path =
		starts_with(name, root) ? xstrdup(name) : xasprintf("%s/%s", root, name);

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_errno(errno, "cannot open the cgroup %s", path) : NULL;
}

static int compare_folders(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void match_cgroups(int root_fd, const regex_t *pattern, string_list *names)
{
	AUTO_FREE char *root = xasprintf("/proc/self/fd/%d/.", root_fd);
	FTS *walk = xcheck(fts_open((char *[]){ root, NULL },
				    FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, compare_folders));

	for (const FTSENT *entry; (entry = fts_read(walk));) {
		const char *name = entry->fts_level ? entry->fts_path + strlen(root) + 1 : "/";

		if (entry->fts_info == FTS_D && !regexec(pattern, name, 0, NULL, 0))
			vec_push(names, xstrdup(name));
	}
	fts_close(walk);
}

struct error *cgroup_find(const char *pattern, string_list *names)
{
	AUTO_FREE char *anchored = xasprintf("^(%s)$", pattern + (*pattern == '/'));
	size_t before = names->count;
	AUTO_CLOSE int fd = -1;
	struct error *error = cgroup_open(pattern, &fd);
	regex_t compiled;

	if (!error)
		vec_push(names, xstrdup(pattern));
	if (!error || !strpbrk(pattern, "^$*+?[(|{"))
		return error;
	error_free(error);
	TRY(cgroup_open("/", &fd));
	if (regcomp(&compiled, anchored, REG_EXTENDED | REG_NOSUB))
		return error_usage("'%s' is neither a cgroup nor a regular expression", pattern);
	match_cgroups(fd, &compiled, names);
	regfree(&compiled);
	return names->count > before ? NULL : error_new("no cgroup matches '%s'", pattern);
}

/* Closes `fd`. */
static void list_cgroup_folder(int fd, number_set *tids)
{
	DIR *folder = fdopendir(fd);
	AUTO_FREE char *text = file_read_value("/proc/self/fd/%d/cgroup.threads", fd)
				       ?: file_read_value("/proc/self/fd/%d/tasks", fd);

	for (char *rest = text; rest;)
		number_set_add(tids, (u32)strtoul(strsep(&rest, "\n"), NULL, 10));
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			list_cgroup_folder(openat(fd, entry->d_name, O_RDONLY | O_CLOEXEC), tids);
	closedir(folder);
}

void cgroup_list_threads(const char *name, number_set *tids)
{
	int fd = -1;

	error_free(cgroup_open(name, &fd));
	list_cgroup_folder(fd, tids);
}
