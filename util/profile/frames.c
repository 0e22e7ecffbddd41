#include "util/profile/frames.h"

#include "util/base/sort.h"
#include "util/base/workers.h"
#include "util/symbol/source_lines.h"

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
	/* The runs of its locations, as indexes into `frames`. */
	VEC(u32) runs;
};

struct naming {
	const struct locations *locations;
	struct frame_options options;
	struct share *shares;
	/* First as places in the runs of the location's share. */
	struct frame_run *runs;
};

struct frame_key {
	/* A function that was inlined, or JIT-compiled several times, is known by its name. */
	u64 start_or_name;
	u64 sampled_addr;
	u32 file;
	u32 line;
	u32 cpumode;
	u32 is_inlined;
};

/* One worker's state while it names a share. */
struct namer {
	struct share *share;
	struct frame_options options;
	INTERN(struct frame_key) keys;
	VEC(u32) frame_of_key;
	struct strings texts;
	/* The address being named. */
	u64 addr;
};

static u32 add_frame(struct share *share, struct frame frame)
{
	u32 id = (u32)share->frames.count;

	frame.function = frame.function == NO_ID ? id : frame.function;
	vec_push(&share->frames, frame);
	return id;
}

static u32 find_frame(struct namer *namer, struct frame frame)
{
	bool by_name = frame.is_inlined || frame.object->spec.kind == OBJECT_JIT;
	struct frame_key key = { by_name ? strings_intern(&namer->texts, frame.name) : frame.addr,
				 frame.sampled_addr,
				 NO_ID,
				 0,
				 frame.cpumode,
				 frame.is_inlined };

	frame.function = NO_ID;
	if (frame.file || frame.sampled_addr) {
		struct frame bare = frame;

		bare.sampled_addr = 0;
		bare.file = NULL;
		bare.line = 0;
		frame.function = find_frame(namer, bare);
		key.file = strings_intern(&namer->texts, frame.file ?: "");
		key.line = frame.line;
	}

	u32 id = intern(&namer->keys, key);

	if (id == namer->frame_of_key.count)
		vec_push(&namer->frame_of_key, add_frame(namer->share, frame));
	return namer->frame_of_key.items[id];
}

static u32 find_address_frame(struct share *share, u64 addr, u8 cpumode)
{
	const struct frame *last = share->frames.count ? vec_last(&share->frames) : NULL;

	if (last && !last->name && last->addr == addr && last->cpumode == cpumode)
		return last->function;
	return add_frame(share, (struct frame){ .object = share->object,
						.addr = addr,
						.sampled_addr = addr,
						.function = NO_ID,
						.cpumode = cpumode,
						.is_unnamed = true });
}

static void add_to_run(struct namer *namer, struct frame frame, const struct source_frame *source)
{
	frame.sampled_addr = namer->options.addresses ? namer->addr : 0;
	if (namer->options.lines && source && source->file) {
		frame.file = source->file;
		frame.line = source->line;
	}
	vec_push(&namer->share->runs, find_frame(namer, frame));
}

/* Adds the frames of an address in a symbol, outermost first. */
static void add_run(struct namer *namer, const struct symbol *symbol, u64 addr, u8 cpumode)
{
	struct object *object = namer->share->object;
	struct frame frame = { object, object_symbol_name(object, symbol), symbol->start,
			       .cpumode = cpumode, .is_unnamed = symbol->is_unnamed };
	struct source_frames source = {};

	if (namer->options.inlines || namer->options.lines)
		source = object_find_source(object, addr,
					    namer->options.lines ? SOURCE_LINES : SOURCE_FUNCTIONS);

	size_t left = namer->options.inlines ? source.count : MIN(source.count, 1);

	add_to_run(namer, frame, left ? &source.items[--left] : NULL);
	while (left--)
		add_to_run(namer,
			   (struct frame){ object, source.items[left].function, .cpumode = cpumode,
					   .is_inlined = true },
			   &source.items[left]);
}

static void name_share(void *context, size_t index, size_t worker)
{
	struct naming *naming = context;
	struct share *share = &naming->shares[index];
	struct object *object = naming->locations->objects_only ? NULL : share->object;
	struct namer namer = { .share = share, .options = naming->options };
	bool by_symbol_alone =
		!namer.options.inlines && !namer.options.lines && !namer.options.addresses;
	const struct symbol *previous = NULL;
	struct frame_run run = {};

	sort_by_key(share->items, share->count);
	for (size_t i = 0; i < share->count; i++) {
		union place place = { .bits = share->items[i].value };
		u64 addr = share->items[i].key;
		const struct symbol *symbol = !object		? NULL
					      : place.is_return ? object_find_caller(object, addr)
								: object_find_symbol(object, addr);

		if (!symbol || symbol != previous || !by_symbol_alone ||
		    vec_last(&share->frames)->cpumode != place.cpumode) {
			namer.addr = addr;
			run.start = (u32)share->runs.count;
			if (symbol)
				add_run(&namer, symbol,
					addr - (place.is_return && addr > symbol->start),
					(u8)place.cpumode);
			else
				vec_push(&share->runs,
					 find_address_frame(share, addr, (u8)place.cpumode));
			run.length = (u32)share->runs.count - run.start;
		}
		previous = symbol;
		naming->runs[place.location] = run;
	}
	intern_deinit(&namer.keys);
	vec_deinit(&namer.frame_of_key);
	strings_deinit(&namer.texts);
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
		union place place = { { (u32)id, location->cpumode, location->is_return } };

		share->items[share->count++] = (struct sort_item){ location->addr, place.bits };
	}
}

/* Moves a share's frames and runs to the ends of the lists of all. */
static void gather_share(struct share *share, frame_list *frames, struct frame_runs *runs)
{
	u32 first_frame = (u32)frames->count;

	for (size_t i = 0; i < share->count; i++)
		runs->of_old_frame[(union place){ .bits = share->items[i].value }.location].start +=
			(u32)runs->frames.count;
	vec_for_each(frame, &share->runs)
		vec_push(&runs->frames, first_frame + *frame);
	vec_for_each(frame, &share->frames)
		vec_push(frames, *frame)->function += first_frame;
	vec_deinit(&share->frames);
	vec_deinit(&share->runs);
}

struct frame_runs frames_name(frame_list *frames, const struct locations *locations,
			      struct objects *objects, struct frame_options options)
{
	size_t share_count = objects_count(objects) + 1;
	AUTO_FREE struct share *shares = xcalloc(share_count, sizeof(*shares));
	AUTO_FREE struct sort_item *items =
		xreallocarray(NULL, locations->all.count, sizeof(*items));
	struct frame_runs runs = { .of_old_frame = xreallocarray(NULL, locations->all.count,
								 sizeof(struct frame_run)) };
	struct naming naming = { locations, options, shares, runs.of_old_frame };

	deal_locations(&naming, objects, items);
	workers_run(share_count, name_share, &naming);
	for (size_t i = 0; i < share_count; i++)
		gather_share(&shares[i], frames, &runs);
	return runs;
}
