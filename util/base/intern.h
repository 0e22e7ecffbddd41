/*
 * The one hash table. Interning gives each distinct key a small integer: 0, 1, 2 and so on, in
 * order of first appearance. Values live in ordinary arrays indexed by that id, so nothing ever
 * depends on hash order. A zeroed table is empty.
 */
#pragma once

#include <string.h>

#include "util/base/arena.h"
#include "util/base/vec.h"

#define NO_ID UINT32_MAX

struct intern_slot {
	u32 hash;
	/* 0 in an empty slot. */
	u32 id_plus_1;
};

/* Open addressing with linear probing, indexed by the hash's top bits, at most 3/4 full. */
struct intern_index {
	struct intern_slot *slots;
	u32 mask;
	u32 shift;
	u32 limit;
};

void intern_index_grow(struct intern_index *index);

static ALWAYS_INLINE u32 hash_words(const void *key, size_t size)
{
	const u64 golden_ratio = 0x9e3779b97f4a7c15;
	u64 hash = 0;

	for (size_t done = 0; done < size; done += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, (const char *)key + done, MIN(size - done, sizeof(word)));
		hash = (hash ^ word) * golden_ratio;
		hash ^= hash >> 32;
	}
	return (u32)(hash * golden_ratio >> 32);
}

/*
 * The slot that holds a key, or the empty one where it belongs. The index must have slots. Each
 * item of `items` begins with its key.
 */
static ALWAYS_INLINE struct intern_slot *intern_probe(const struct intern_index *index,
						      const void *items, size_t item_size,
						      const void *key, size_t key_size)
{
	u32 hash = hash_words(key, key_size);

	for (u32 at = hash >> index->shift;; at = (at + 1) & index->mask) {
		struct intern_slot *slot = &index->slots[at];

		if (!slot->id_plus_1)
			return slot;
		if (slot->hash == hash &&
		    !memcmp((const char *)items + (slot->id_plus_1 - 1) * item_size, key, key_size))
			return slot;
	}
}

enum prefetch_step {
	PREFETCH_SLOT,
	PREFETCH_ITEM,
};

/* Starts fetching one of the two places that intern_probe will read. The second needs the first. */
static ALWAYS_INLINE void intern_prefetch(const struct intern_index *index, const void *items,
					  size_t item_size, const void *key, size_t key_size,
					  enum prefetch_step step)
{
	u32 hash = hash_words(key, key_size);
	u32 at = hash >> index->shift;

	if (step == PREFETCH_SLOT) {
		__builtin_prefetch(&index->slots[at]);
		return;
	}
	if (index->slots[at].hash != hash)
		at = (at + 1) & index->mask;
	if (index->slots[at].id_plus_1)
		__builtin_prefetch((const char *)items +
				   (index->slots[at].id_plus_1 - 1) * item_size);
}

#define intern_probe_table(table, key)                                           \
	intern_probe(&(table)->index, (table)->items, vec_item_size(table), key, \
		     vec_item_size(table))

/*
 * A table of fixed-size keys, which must have no padding. It is also a VEC of the keys, by id.
 */
#define INTERN(type)                       \
	struct {                           \
		typeof(type) *items;       \
		size_t count;              \
		size_t capacity;           \
		struct intern_index index; \
	}

/* The id of a key. A new key's id equals the count before the call. */
#define intern(table, ...)                                                     \
	({                                                                     \
		typeof((table)->items[0]) key_ = __VA_ARGS__;                  \
		if (UNLIKELY((table)->count >= (table)->index.limit))          \
			intern_index_grow(&(table)->index);                    \
		struct intern_slot *slot_ = intern_probe_table(table, &key_);  \
		if (!slot_->id_plus_1) {                                       \
			vec_push(table, key_);                                 \
			slot_->hash = hash_words(&key_, vec_item_size(table)); \
			slot_->id_plus_1 = (u32)(table)->count;                \
		}                                                              \
		slot_->id_plus_1 - 1;                                          \
	})

/* The id of a key, or NO_ID. */
#define intern_find(table, ...)                                                           \
	({                                                                                \
		typeof((table)->items[0]) key_ = __VA_ARGS__;                             \
		(table)->count ? intern_probe_table(table, &key_)->id_plus_1 - 1 : NO_ID; \
	})

/* Frees the hash index of a table that will get no more look-ups. The keys stay. */
#define intern_freeze(table) \
	(free((table)->index.slots), (void)((table)->index = (struct intern_index){}))

#define intern_deinit(table) (free((table)->index.slots), vec_deinit(table))

struct string {
	const char *text;
	size_t length;
};

/* A table of strings, which may hold any bytes. The copies end in a NUL and never move. */
struct strings {
	VEC(struct string) all;
	struct intern_index index;
	struct arena arena;
};

u32 strings_intern_bytes(struct strings *strings, const void *bytes, size_t length);
/* The id of a string, or NO_ID. */
u32 strings_find(const struct strings *strings, const char *text);
void strings_deinit(struct strings *strings);

static inline u32 strings_intern(struct strings *strings, const char *text)
{
	return strings_intern_bytes(strings, text, strlen(text));
}

static inline const char *strings_text(const struct strings *strings, u32 id)
{
	return strings->all.items[id].text;
}
