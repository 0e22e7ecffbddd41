#include "util/capture/synthesis.h"

#include <fts.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/data/writer_features.h"
#include "util/symbol/build_id_read.h"

void synthesis_deinit(struct synthesis *synthesis)
{
	output_deinit(&synthesis->records);
	intern_deinit(&synthesis->files);
	vec_deinit(&synthesis->build_id_of_file);
}

static void add_record(struct synthesis *synthesis, u32 type, u16 misc, const void *fields,
		       size_t size, const char *text)
{
	struct output *out = &synthesis->records;
	size_t start = put_record_start(out, type, misc);

	output_bytes(out, fields, size);
	if (text)
		put_padded(out, text);
	put_origin(out, (struct origin){}, synthesis->tracker->sample_type);
	put_record_end(out, start);
}

void synthesize_name(struct synthesis *synthesis, u32 pid, u32 tid, const char *name)
{
	const u32 fields[] = { pid, tid };

	add_record(synthesis, PERF_RECORD_COMM, 0, fields, sizeof(fields), name);
}

void synthesize_map(struct synthesis *synthesis, u16 misc, struct mmap2_fields fields,
		    const struct build_id *id, const char *path)
{
	if (id->size) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		fields.major = 0;
		fields.build_id_size = id->size;
		memcpy(fields.build_id, id->bytes, sizeof(fields.build_id));
	}
	add_record(synthesis, PERF_RECORD_MMAP2, misc, &fields, sizeof(fields), path);
}

/*
 * Reads the very file that is mapped, which may be in a container, or deleted or replaced since.
 * map_files leads straight to it but needs privilege. Devices are not compared, since stat gives
 * another than the maps do on btrfs and overlayfs.
 */
static struct build_id read_build_id(const struct mmap2_fields *map, const char *path)
{
	AUTO_FREE char *mapped = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->tid,
					   map->start, map->start + map->size);
	AUTO_FREE char *named = xasprintf("/proc/%u/root%s", map->tid, path);
	AUTO_FREE char *program = xasprintf("/proc/%u/exe", map->tid);
	struct stat status;

	if (!stat(mapped, &status))
		return build_id_of_file(mapped);
	if (!stat(named, &status) && status.st_ino == map->inode)
		return build_id_of_file(named);
	if (!stat(program, &status) && status.st_ino == map->inode)
		return build_id_of_file(program);
	return (struct build_id){};
}

static struct build_id find_build_id(struct synthesis *synthesis, const struct mmap2_fields *map,
				     const char *path)
{
	if (!map->inode || !(map->prot & PROT_EXEC))
		return (struct build_id){};

	u32 file = intern(&synthesis->files, { map->major, map->minor, map->inode });
	struct build_id *id = vec_at_grown(&synthesis->build_id_of_file, file);

	if (!id->size)
		*id = read_build_id(map, path);
	return *id;
}

/* As in "7f3a1c028000-7f3a1c17d000 r-xp 00026000 fe:00 1234    /usr/lib/libc.so.6". */
static void add_maps_line(struct synthesis *synthesis, u32 pid, u32 tid, char *at)
{
	struct mmap2_fields map = { .pid = pid, .tid = tid };

	map.start = strtoull(at, &at, 16);
	map.size = strtoull(at + 1, &at, 16) - map.start;
	map.prot = (at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) |
		   (at[3] == 'x' ? PROT_EXEC : 0);
	map.flags = at[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map.file_offset = strtoull(at + strlen(" rwxp"), &at, 16);
	map.major = (u32)strtoul(at, &at, 16);
	map.minor = (u32)strtoul(at + 1, &at, 16);
	map.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	if (!(map.prot & PROT_EXEC) && !synthesis->tracker->mmap_data)
		return;

	struct build_id id = find_build_id(synthesis, &map, at);
	u16 misc = PERF_RECORD_MISC_USER | (map.prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);

	/* The kernel's own records call anonymous memory this, even where it was given a name. */
	synthesize_map(synthesis, misc, map, &id, *at && strncmp(at, "[anon:", 6) ? at : "//anon");
}

/* Returns false for a thread without memory: one that has exited, or the kernel's. */
static bool add_maps(struct synthesis *synthesis, u32 pid, u32 tid)
{
	AUTO_FREE char *maps = file_read_value("/proc/%u/task/%u/maps", pid, tid);

	if (!maps || !*maps)
		return false;
	for (char *rest = maps; rest;)
		add_maps_line(synthesis, pid, tid, strsep(&rest, "\n"));
	return true;
}

static void add_namespaces(struct synthesis *synthesis, u32 pid, u32 tid)
{
	static const char *const names[NR_NAMESPACES] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	struct {
		u32 pid;
		u32 tid;
		u64 count;
		struct perf_ns_link_info links[NR_NAMESPACES];
	} fields = { .pid = pid, .tid = tid, .count = NR_NAMESPACES };

	for (size_t i = 0; i < NR_NAMESPACES; i++) {
		AUTO_FREE char *path = xasprintf("/proc/%u/ns/%s", tid, names[i]);
		struct stat status;

		if (!stat(path, &status))
			fields.links[i] =
				(struct perf_ns_link_info){ status.st_dev, status.st_ino };
	}
	add_record(synthesis, PERF_RECORD_NAMESPACES, 0, &fields, sizeof(fields), NULL);
}

static void add_process(struct synthesis *synthesis, u32 pid)
{
	AUTO_VEC number_set tids = {};

	proc_list_threads(pid, &tids);
	vec_for_each(tid, &tids) {
		AUTO_FREE char *name = file_read_value("/proc/%u/task/%u/comm", pid, *tid);

		if (name)
			synthesize_name(synthesis, pid, *tid, name);
		if (name && synthesis->tracker->namespaces)
			add_namespaces(synthesis, pid, *tid);
	}
	vec_for_each(tid, &tids)
		if (synthesis->omits_maps || add_maps(synthesis, pid, *tid))
			break;
}

static void add_owners(number_set *pids, const number_set *tids)
{
	vec_for_each(tid, tids) {
		s64 pid = proc_status_number(*tid, "Tgid", 10);

		if (pid > 0)
			number_set_add(pids, (u32)pid);
	}
}

void list_running_processes(const struct target *target, number_set *pids)
{
	add_owners(pids, &target->pids);
	add_owners(pids, &target->tids);
	if (!target_has_tasks(target))
		proc_list_processes(pids);
}

void synthesize_tasks(struct synthesis *synthesis, const struct target *target)
{
	AUTO_VEC number_set pids = {};

	list_running_processes(target, &pids);
	vec_for_each(pid, &pids)
		add_process(synthesis, *pid);
}

/* A cgroup's id is the inode number of its folder. */
void synthesize_cgroups(struct synthesis *synthesis)
{
	AUTO_FREE char *root = cgroup_root();
	FTS *walk =
		root ? fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			add_record(synthesis, PERF_RECORD_CGROUP, 0,
				   &(u64){ entry->fts_statp->st_ino }, sizeof(u64),
				   entry->fts_level ? entry->fts_path + strlen(root) : "/");
	fts_close(walk);
}
