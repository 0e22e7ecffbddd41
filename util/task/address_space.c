#include "util/task/address_space.h"

/* A new map may split an old one in two. */
#define MAX_GROWTH ((size_t)2)

size_t address_space_first_after(const struct address_space *space, u64 addr)
{
	const struct map *maps = space->maps.items;
	size_t low = 0;

	for (size_t count = space->maps.count; count;) {
		size_t half = count / 2;
		bool after = maps[low + half].end <= addr;

		low += after ? half + 1 : 0;
		count = after ? count - half - 1 : half;
	}
	return low;
}

const struct map *address_space_search(struct address_space *space, u64 runtime_addr)
{
	size_t index = address_space_first_after(space, runtime_addr);

	if (index == space->maps.count || space->maps.items[index].start > runtime_addr)
		return NULL;
	space->recent = (u32)index;
	return &space->maps.items[index];
}

static bool same_mapping(const struct map *a, const struct map *b)
{
	return a->object == b->object && a->bias == b->bias && a->is_data == b->is_data;
}

/* Adds a piece to the right of the others, joined to the last if it continues that. */
static void add_piece(struct map *pieces, size_t *count, struct map piece)
{
	if (!piece.object || piece.start >= piece.end)
		return;
	if (*count && same_mapping(&pieces[*count - 1], &piece))
		pieces[*count - 1].end = piece.end;
	else
		pieces[(*count)++] = piece;
}

/* Moves the maps to the middle of a room of their own. */
static void rehouse(struct address_space *space)
{
	struct address_space own = *space;
	size_t margin = space->maps.count / 4 + 2 * MAX_GROWTH;

	own.room_count = space->maps.count + 2 * margin;
	own.room = xreallocarray(NULL, own.room_count, sizeof(struct map));
	own.maps.items = own.room + margin;
	own.sharers = NULL;
	if (space->maps.count)
		memcpy(own.maps.items, space->maps.items, space->maps.count * sizeof(struct map));
	address_space_deinit(space);
	*space = own;
}

static bool can_grow(const struct address_space *space)
{
	size_t before = space->room ? (size_t)(space->maps.items - space->room) : 0;

	return !space->sharers && before >= MAX_GROWTH &&
	       space->room_count - before - space->maps.count >= MAX_GROWTH;
}

/* Addresses are handed out from the top down, so the shorter side to move is often the lower. */
static void replace_maps(struct address_space *space, size_t first, size_t end,
			 const struct map *pieces, size_t count)
{
	struct map *maps = space->maps.items;

	if (first < space->maps.count - end)
		space->maps.items =
			memmove(maps + (end - first) - count, maps, first * sizeof(*maps));
	else
		memmove(maps + first + count, maps + end,
			(space->maps.count - end) * sizeof(*maps));
	memcpy(space->maps.items + first, pieces, count * sizeof(*maps));
	space->maps.count += count - (end - first);
}

/* Puts a map, or a hole if it has no object, in place of all that it overlaps. */
static void overwrite(struct address_space *space, struct map map)
{
	size_t first = address_space_first_after(space, map.start);
	size_t end = first;
	struct map pieces[3];
	size_t count = 0;

	if (!can_grow(space))
		rehouse(space);

	const struct map *maps = space->maps.items;

	while (end < space->maps.count && maps[end].start < map.end)
		end++;
	if (first < end)
		add_piece(pieces, &count,
			  (struct map){ maps[first].start, map.start, maps[first].bias,
					maps[first].object, maps[first].is_data });
	add_piece(pieces, &count, map);
	if (first < end)
		add_piece(pieces, &count,
			  (struct map){ map.end, maps[end - 1].end, maps[end - 1].bias,
					maps[end - 1].object, maps[end - 1].is_data });
	replace_maps(space, first, end, pieces, count);
	space->recent = 0;
}

bool address_space_insert(struct address_space *space, struct map map)
{
	const struct map *old = address_space_find(space, map.start);

	/* A JIT that flips the protection of its code maps the same range over and over. */
	if (map.start >= map.end || (old && same_mapping(old, &map) && map.end <= old->end))
		return false;
	overwrite(space, map);
	return true;
}

void address_space_remove(struct address_space *space, u64 start, u64 end)
{
	if (start < end)
		overwrite(space, (struct map){ .start = start, .end = end });
}

void address_space_copy(struct address_space *to, struct address_space *from)
{
	address_space_deinit(to);
	from->sharers = from->sharers ?: xmemdup(&(u32){ 1 }, sizeof(u32));
	++*from->sharers;
	*to = *from;
}

void address_space_deinit(struct address_space *space)
{
	if (!space->sharers || !--*space->sharers) {
		free(space->room);
		free(space->sharers);
	}
	*space = (struct address_space){};
}
