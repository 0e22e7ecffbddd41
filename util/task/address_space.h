/* The mappings of one process, or of the kernel, in address order and without overlaps. */
#pragma once

#include "util/base/vec.h"
#include "util/symbol/object.h"

struct map {
	u64 start;
	u64 end;
	/* A runtime address minus this is an object address. */
	u64 bias;
	struct object *object;
	/* It was mapped without leave to execute. */
	bool is_data;
};

struct address_space {
	/* The maps lie within `room`, which is free on both sides of them. */
	struct {
		struct map *items;
		size_t count;
	} maps;
	struct map *room;
	size_t room_count;
	/* How many spaces have these very maps, or NULL if they were never shared. */
	u32 *sharers;
	/* Changes whenever an answer may. Spaces with equal stamps give equal answers. */
	u32 stamp;
	/* The index of the last map found. */
	u32 recent;
};

/* Replaces whatever lay under the map. Returns whether any answer changed. */
bool address_space_insert(struct address_space *space, struct map map);
void address_space_remove(struct address_space *space, u64 start, u64 end);
/* The two share their maps until one of them changes, as most forks exec or exit before that. */
void address_space_copy(struct address_space *to, struct address_space *from);
void address_space_deinit(struct address_space *space);

/* The index of the first map that ends after an address. */
size_t address_space_first_after(const struct address_space *space, u64 addr);
const struct map *address_space_search(struct address_space *space, u64 runtime_addr);

/* The map that holds an address, until the space next changes, or NULL. `space` may be NULL. */
static ALWAYS_INLINE const struct map *address_space_find(struct address_space *space,
							  u64 runtime_addr)
{
	if (UNLIKELY(!space || !space->maps.count))
		return NULL;

	const struct map *map = &space->maps.items[space->recent];

	return LIKELY(runtime_addr - map->start < map->end - map->start)
		       ? map
		       : address_space_search(space, runtime_addr);
}
