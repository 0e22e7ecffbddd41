#include "util/task/mappings.h"

#include <sys/mman.h>

#include "util/base/text.h"

#define KERNEL_NAME "[kernel.kallsyms]"
/* Linux perf's name for the copies of the kernel's entry code that page-table isolation makes. */
#define TRAMPOLINE_NAME "__entry_SYSCALL_64_trampoline"

void mappings_deinit(struct mappings *mappings)
{
	strings_deinit(&mappings->paths);
	vec_deinit(&mappings->build_id_of_path);
}

static void index_build_ids(struct mappings *mappings)
{
	const struct recording *recording = mappings->recording;

	while (mappings->build_ids_seen < recording->build_ids.count) {
		const struct recorded_build_id *entry =
			&recording->build_ids.items[mappings->build_ids_seen++];

		if (entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    entry->cpumode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		*vec_at_grown(&mappings->build_id_of_path,
			      strings_intern(&mappings->paths, entry->path)) = entry->id;
		/* The kernel is listed under the path of its vmlinux where the recorder had one. */
		if (entry->cpumode == PERF_RECORD_MISC_KERNEL &&
		    (!strcmp(entry->path, KERNEL_NAME) || strstr(basename(entry->path), "vmlinux")))
			mappings->kernel_build_id = entry->id;
	}
}

static struct build_id find_build_id(struct mappings *mappings, const struct mmap_record *record)
{
	index_build_ids(mappings);

	u32 path = record->build_id.size ? NO_ID : strings_find(&mappings->paths, record->path);

	return path == NO_ID ? record->build_id : mappings->build_id_of_path.items[path];
}

static struct map make_map(struct mappings *mappings, u64 start, u64 size, u64 bias,
			   const struct object_spec *spec)
{
	u64 end = start + size < start ? UINT64_MAX : start + size;

	return (struct map){ start, end, bias, objects_intern(mappings->objects, spec), false };
}

static bool is_anonymous(const struct mmap_record *record)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
		"[heap]", "[stack",    "[anon:",	 "[anon_shmem:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(record->path, prefixes[i]))
			return true;
	return false;
}

/* A runtime announces its jit-PID.dump by mapping it as code. */
static bool is_jitdump(const struct mmap_record *record)
{
	const char *name = basename(record->path);

	if (!(record->prot & PROT_EXEC) || !starts_with(name, "jit-"))
		return false;
	name += strlen("jit-");

	const char *ending = name + strspn(name, "0123456789");

	return ending > name &&
	       (!strcmp(ending, ".dump") || !strcmp(ending, ".dump" DELETED_SUFFIX));
}

struct map mappings_user(struct mappings *mappings, const struct mmap_record *record)
{
	struct object_spec spec = { .kind = OBJECT_FILE, .path = record->path };
	AUTO_FREE char *jit_path = NULL;
	u64 bias = record->start - record->file_offset;

	if (is_anonymous(record)) {
		bias = 0;
		spec.kind = OBJECT_DATA;
		if (record->prot & PROT_EXEC) {
			jit_path = xasprintf(PERF_MAP_PATH, record->pid);
			spec = (struct object_spec){ .kind = OBJECT_JIT,
						     .path = jit_path,
						     .pid = record->pid };
		}
	} else if (is_jitdump(record)) {
		spec.kind = OBJECT_JIT;
		spec.pid = record->pid;
		spec.is_jitdump = true;
	} else {
		spec.build_id = find_build_id(mappings, record);
		if (!strcmp(record->path, "[vdso]")) {
			/* A 32-bit program's vDSO is another image under the same name. */
			spec.kind = record->start > UINT32_MAX ? OBJECT_VDSO : OBJECT_DATA;
			bias = record->start;
		} else if (*record->path == '[') {
			spec.kind = OBJECT_DATA;
		}
	}

	struct map map = make_map(mappings, record->start, record->size, bias, &spec);

	map.is_data = !(record->prot & PROT_EXEC);
	return map;
}

static struct map map_kernel_image(struct mappings *mappings, const struct mmap_record *record)
{
	const char *anchor = strchr(record->path, ']');
	struct object_spec spec = {
		.kind = OBJECT_KERNEL,
		.path = KERNEL_NAME,
		.build_id = record->build_id.size ? record->build_id : mappings->kernel_build_id,
		.anchor_name = anchor && anchor[1] && record->file_offset ? anchor + 1 : NULL,
		.anchor_addr = record->file_offset,
	};
	/* A recorder that could not see the kernel's addresses writes zeros. */
	u64 size = record->start || record->size ? record->size : UINT64_MAX;

	return make_map(mappings, record->start, size, 0, &spec);
}

struct map mappings_kernel(struct mappings *mappings, const struct mmap_record *record,
			   struct object *kernel)
{
	struct object_spec module = { .kind = OBJECT_MODULE,
				      .path = record->path,
				      .build_id = find_build_id(mappings, record) };

	if (starts_with(record->path, "[kernel.kallsyms"))
		return map_kernel_image(mappings, record);
	if (!strcmp(record->path, TRAMPOLINE_NAME))
		return (struct map){ record->start, record->start + record->size,
				     record->start - record->file_offset, kernel, false };
	if (*record->path != '/' && *record->path != '[')
		return (struct map){};
	return make_map(mappings, record->start, record->size, record->start, &module);
}

struct map mappings_ksymbol(struct mappings *mappings, const struct ksymbol_record *record)
{
	struct object_spec spec = { .kind = OBJECT_KSYMBOL, .path = record->name };

	return make_map(mappings, record->start, record->size, record->start, &spec);
}
