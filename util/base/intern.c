#include "util/base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_INDEX_BITS 4

/* Slots lie in the order of their hashes, so growing reads and writes memory in sequence. */
void intern_index_grow(struct intern_index *index)
{
	u32 shift = index->slots ? index->shift - 1 : 32 - FIRST_INDEX_BITS;
	size_t size = (size_t)1 << (32 - shift);
	struct intern_index grown = {
		.slots = xcheck(shift ? xcalloc(size, sizeof(*grown.slots)) : NULL),
		.mask = (u32)(size - 1),
		.shift = shift,
		.limit = (u32)(size / 4 * 3),
	};

	for (size_t i = 0; index->slots && i <= index->mask; i++) {
		struct intern_slot slot = index->slots[i];
		u32 at = slot.hash >> shift;

		if (!slot.id_plus_1)
			continue;
		while (grown.slots[at].id_plus_1)
			at = (at + 1) & grown.mask;
		grown.slots[at] = slot;
	}
	free(index->slots);
	*index = grown;
}

static struct intern_slot *strings_probe(const struct strings *strings, const void *bytes,
					 size_t length, u32 hash)
{
	const struct intern_index *index = &strings->index;

	for (u32 at = hash >> index->shift;; at = (at + 1) & index->mask) {
		struct intern_slot *slot = &index->slots[at];

		if (!slot->id_plus_1)
			return slot;
		if (slot->hash != hash)
			continue;

		const struct string *string = &strings->all.items[slot->id_plus_1 - 1];

		if (string->length == length && !memcmp(string->text, bytes, length))
			return slot;
	}
}

u32 strings_intern_bytes(struct strings *strings, const void *bytes, size_t length)
{
	u32 hash = (u32)XXH3_64bits(bytes, length);

	if (strings->all.count >= strings->index.limit)
		intern_index_grow(&strings->index);

	struct intern_slot *slot = strings_probe(strings, bytes, length, hash);

	if (!slot->id_plus_1) {
		vec_push(&strings->all, { arena_copy(&strings->arena, bytes, length), length });
		*slot = (struct intern_slot){ hash, (u32)strings->all.count };
	}
	return slot->id_plus_1 - 1;
}

u32 strings_find(const struct strings *strings, const char *text)
{
	size_t length = strlen(text);

	if (!strings->all.count)
		return NO_ID;
	return strings_probe(strings, text, length, (u32)XXH3_64bits(text, length))->id_plus_1 - 1;
}

void strings_deinit(struct strings *strings)
{
	free(strings->all.items);
	free(strings->index.slots);
	arena_deinit(&strings->arena);
	*strings = (struct strings){};
}
