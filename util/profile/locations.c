#include "util/profile/locations.h"

struct location location_resolve(const struct locations *locations,
				 const struct location_scope *scope, u64 runtime_addr,
				 bool is_return)
{
	const struct map *map = address_space_find(scope->space, runtime_addr);
	struct location location = { .object = map ? map->object->id : NO_ID,
				     .cpumode = (u16)scope->cpumode };

	if (locations->objects_only)
		return location;
	if (map)
		object_prefetch(map->object);
	location.addr = runtime_addr - (map ? map->bias : 0);
	location.is_return = is_return;
	return location;
}

u32 locations_intern(struct locations *locations, struct location location)
{
	return intern(&locations->all, location);
}
