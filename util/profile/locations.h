/*
 * Locations are the distinct addresses of a profile, as places in objects. Samples are counted by
 * location, and each location is named once, afterwards, as a frame.
 */
#pragma once

#include "util/task/tasks.h"

#define LOCATION_CACHE_BITS 14

struct location {
	/* An object address; without an object, the address at run time. */
	u64 addr;
	/* NO_ID where nothing was mapped. */
	u32 object;
	u16 cpumode;
	/* A return address, which belongs to the call before it. */
	u16 is_return;
};

struct cached_location {
	u64 runtime_addr;
	u32 scope;
	u32 location;
};

struct locations {
	struct objects *objects;
	INTERN(struct location) all;
	/* By object: its symbols have been asked for. */
	VEC(bool) expected;
	/* No view needs more than the object, so each object is one location. */
	bool objects_only;
	struct cached_location cache[1 << LOCATION_CACHE_BITS];
};

/* Where the addresses of one part of a stack are looked up. */
struct location_scope {
	struct address_space *space;
	u32 cpumode;
	/* Equal in scopes that give equal answers, even and never 0. */
	u32 id;
};

static inline struct location_scope location_scope(struct tasks *tasks, struct thread *thread,
						   u32 cpumode)
{
	struct address_space *space = tasks_space(tasks, thread, cpumode);
	u32 stamp = space ? space->stamp : 0;

	return (struct location_scope){ space, cpumode,
					2 * (stamp ? stamp + PERF_RECORD_MISC_CPUMODE_MASK + 1
						   : cpumode + 1) };
}

/* Finds the place of an address. */
static ALWAYS_INLINE struct location location_resolve(const struct locations *locations,
						      const struct location_scope *scope,
						      u64 runtime_addr, bool is_return)
{
	const struct map *map = address_space_find(scope->space, runtime_addr);
	bool exact = !locations->objects_only;

	return (struct location){ exact ? runtime_addr - (map ? map->bias : 0) : 0,
				  map ? map->object->id : NO_ID, (u16)scope->cpumode,
				  exact && is_return };
}

/* Starts loading the symbols that will name a location. */
static ALWAYS_INLINE void locations_expect(struct locations *locations, struct location location)
{
	if (location.object == NO_ID || locations->objects_only)
		return;

	bool *expected = vec_at_grown(&locations->expected, location.object);

	if (UNLIKELY(!*expected))
		object_prefetch(objects_at(locations->objects, location.object));
	*expected = true;
}

void locations_deinit(struct locations *locations);
u32 locations_intern(struct locations *locations, struct location location);

static ALWAYS_INLINE void locations_prefetch(const struct locations *locations,
					     const struct location *location,
					     enum prefetch_step step)
{
	intern_prefetch(&locations->all.index, locations->all.items, sizeof(*location), location,
			sizeof(*location), step);
}

static ALWAYS_INLINE u32 locations_find(struct locations *locations,
					const struct location_scope *scope, u64 runtime_addr,
					bool is_return)
{
	u32 scope_id = scope->id + is_return;
	struct cached_location *cached =
		&locations->cache[(runtime_addr + scope_id) * 0x9e3779b97f4a7c15 >>
				  (64 - LOCATION_CACHE_BITS)];

	if (UNLIKELY(cached->runtime_addr != runtime_addr || cached->scope != scope_id)) {
		struct location location =
			location_resolve(locations, scope, runtime_addr, is_return);

		locations_expect(locations, location);
		*cached = (struct cached_location){ runtime_addr, scope_id,
						    locations_intern(locations, location) };
	}
	return cached->location;
}
