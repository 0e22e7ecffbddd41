#include "util/profile/frames.h"

#include "util/base/sort.h"
#include "util/base/workers.h"

/* The rest of a location, which travels with its address through the sort. */
union place {
	struct {
		u32 location;
		u16 cpumode;
		u16 is_return;
	};
	u64 bits;
};

/* The locations of one object, and the frames that they turn out to be. */
struct share {
	struct object *object;
	/* Addresses, each with its place. */
	struct sort_item *items;
	size_t count;
	frame_list frames;
};

struct naming {
	const struct locations *locations;
	struct share *shares;
	/* First as an index into the frames of the location's share. */
	u32 *frame_of_location;
};

/* A function that a JIT compiled several times is still one function, known by its name. */
struct function_key {
	u64 start_or_name;
	u64 cpumode;
};

struct functions {
	INTERN(struct function_key) keys;
	VEC(u32) frames;
	struct strings jit_names;
};

static u32 function_frame(struct share *share, struct functions *functions,
			  const struct symbol *symbol, u32 cpumode)
{
	const char *name = object_symbol_name(share->object, symbol);
	bool by_name = share->object->spec.kind == OBJECT_JIT;
	u32 id = intern(
		&functions->keys,
		{ by_name ? strings_intern(&functions->jit_names, name) : symbol->start, cpumode });

	if (id == functions->frames.count) {
		vec_push(&functions->frames, (u32)share->frames.count);
		vec_push(&share->frames, { share->object, name, symbol->start, cpumode });
	}
	return functions->frames.items[id];
}

static u32 address_frame(struct share *share, u64 addr, u32 cpumode)
{
	const struct frame *last = share->frames.count ? vec_last(&share->frames) : NULL;

	if (!last || last->name || last->addr != addr || last->cpumode != cpumode)
		vec_push(&share->frames, { share->object, NULL, addr, cpumode });
	return (u32)share->frames.count - 1;
}

static void name_share(void *context, size_t index, size_t worker)
{
	struct naming *naming = context;
	struct share *share = &naming->shares[index];
	struct object *object = naming->locations->objects_only ? NULL : share->object;
	struct functions functions = {};
	const struct symbol *previous = NULL;
	u32 frame = 0;

	sort_by_key(share->items, share->count);
	for (size_t i = 0; i < share->count; i++) {
		union place place = { .bits = share->items[i].value };
		u64 addr = share->items[i].key;
		const struct symbol *symbol = NULL;

		if (object)
			symbol = place.is_return ? object_find_caller(object, addr)
						 : object_find_symbol(object, addr);
		if (!symbol)
			frame = address_frame(share, addr, place.cpumode);
		else if (symbol != previous || share->frames.items[frame].cpumode != place.cpumode)
			frame = function_frame(share, &functions, symbol, place.cpumode);
		previous = symbol;
		naming->frame_of_location[place.location] = frame;
	}
	intern_deinit(&functions.keys);
	vec_deinit(&functions.frames);
	strings_deinit(&functions.jit_names);
}

/* Gives each object its stretch of `items`. The last share is for addresses without an object. */
static void deal_locations(struct naming *naming, struct objects *objects, struct sort_item *items)
{
	const struct locations *locations = naming->locations;
	size_t last = objects_count(objects);

	vec_for_each(location, &locations->all)
		naming->shares[MIN(location->object, last)].count++;
	for (size_t i = 0; i <= last; i++) {
		struct share *share = &naming->shares[i];
		size_t count = share->count;

		*share = (struct share){ .object = i < last ? objects_at(objects, (u32)i) : NULL,
					 .items = items };
		items += count;
	}
	for (size_t id = 0; id < locations->all.count; id++) {
		const struct location *location = &locations->all.items[id];
		struct share *share = &naming->shares[MIN(location->object, last)];

		share->items[share->count++] = (struct sort_item){
			location->addr,
			(union place){ { (u32)id, location->cpumode, location->is_return } }.bits
		};
	}
}

u32 *frames_name(frame_list *frames, const struct locations *locations, struct objects *objects)
{
	size_t share_count = objects_count(objects) + 1;
	AUTO_FREE struct share *shares = xcalloc(share_count, sizeof(*shares));
	AUTO_FREE struct sort_item *items =
		xreallocarray(NULL, locations->all.count, sizeof(*items));
	struct naming naming = { locations, shares,
				 xreallocarray(NULL, locations->all.count, sizeof(u32)) };

	deal_locations(&naming, objects, items);
	workers_run(share_count, name_share, &naming);
	for (struct share *share = shares; share < shares + share_count; share++) {
		for (size_t i = 0; i < share->count; i++)
			naming.frame_of_location[(union place){ .bits = share->items[i].value }
							 .location] += (u32)frames->count;
		vec_for_each(frame, &share->frames)
			vec_push(frames, *frame);
		vec_deinit(&share->frames);
	}
	return naming.frame_of_location;
}
