#include "util/profile/locations.h"

u32 locations_intern(struct locations *locations, struct location location)
{
	size_t known = locations->all.count;
	u32 id = intern(&locations->all, location);

	if (id == known && location.object != NO_ID && !locations->objects_only)
		object_prefetch(objects_at(locations->objects, location.object));
	return id;
}
