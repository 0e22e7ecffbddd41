/* Which object a mapping record stands for, and how its addresses become object addresses. */
#pragma once

#include "util/base/intern.h"
#include "util/data/record.h"
#include "util/data/recording.h"
#include "util/task/address_space.h"

/* Zeroed, except for the first two fields. */
struct mappings {
	const struct recording *recording;
	struct objects *objects;
	/* The paths in recording->build_ids, and the id of each. A pipe adds to them as it goes. */
	struct strings paths;
	VEC(struct build_id) build_id_of_path;
	size_t build_ids_seen;
	struct build_id kernel_build_id;
};

void mappings_deinit(struct mappings *mappings);

struct map mappings_user(struct mappings *mappings, const struct mmap_record *record);
/* `kernel` is the kernel's object so far, or NULL. The map has no object if it means nothing. */
struct map mappings_kernel(struct mappings *mappings, const struct mmap_record *record,
			   struct object *kernel);
struct map mappings_ksymbol(struct mappings *mappings, const struct ksymbol_record *record);
