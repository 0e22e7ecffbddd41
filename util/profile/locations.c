#include "util/profile/locations.h"

u32 locations_intern(struct locations *locations, struct location location)
{
	return intern(&locations->all, location);
}

void locations_deinit(struct locations *locations)
{
	intern_deinit(&locations->all);
	vec_deinit(&locations->expected);
}
