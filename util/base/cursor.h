/*
 * The one checked reader of bytes from outside. It owns bounds and byte order. A read past the end
 * gives zeros or NULL and sets `overrun`, which stays set, so a decoder checks once at its end.
 */
#pragma once

#include <string.h>

#include "util/base/types.h"

struct cursor {
	const u8 *at;
	const u8 *end;
	/* The bytes are in the other byte order. */
	bool swap;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ bytes, size ? (const u8 *)bytes + size : bytes, swap, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* Steps over `size` bytes and returns where they start. */
static ALWAYS_INLINE const void *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor->at;

	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor->overrun = true;
		cursor->at = cursor->end;
		return NULL;
	}
	cursor->at += size;
	return start;
}

/* As cursor_take, for a count that may be large enough to overflow. */
static ALWAYS_INLINE const void *cursor_take_array(struct cursor *cursor, u64 count, u64 item_size)
{
	u64 size;

	return cursor_take(cursor,
			   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* Steps over `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, u64 size)
{
	const void *bytes = cursor_take(cursor, size);
	struct cursor slice = cursor_over(bytes, bytes ? size : 0, cursor->swap);

	slice.overrun = cursor->overrun;
	return slice;
}

static ALWAYS_INLINE u8 cursor_u8(struct cursor *cursor)
{
	const u8 *value = cursor_take(cursor, sizeof(*value));

	return value ? *value : 0;
}

static ALWAYS_INLINE u16 load_u16(const void *bytes, bool swap)
{
	return UNLIKELY(swap) ? __builtin_bswap16(*(const unaligned_u16 *)bytes)
			      : *(const unaligned_u16 *)bytes;
}

static ALWAYS_INLINE u32 load_u32(const void *bytes, bool swap)
{
	return UNLIKELY(swap) ? __builtin_bswap32(*(const unaligned_u32 *)bytes)
			      : *(const unaligned_u32 *)bytes;
}

static ALWAYS_INLINE u64 load_u64(const void *bytes, bool swap)
{
	return UNLIKELY(swap) ? __builtin_bswap64(*(const unaligned_u64 *)bytes)
			      : *(const unaligned_u64 *)bytes;
}

static ALWAYS_INLINE u16 cursor_u16(struct cursor *cursor)
{
	const void *bytes = cursor_take(cursor, sizeof(u16));

	return bytes ? load_u16(bytes, cursor->swap) : 0;
}

static ALWAYS_INLINE u32 cursor_u32(struct cursor *cursor)
{
	const void *bytes = cursor_take(cursor, sizeof(u32));

	return bytes ? load_u32(bytes, cursor->swap) : 0;
}

static ALWAYS_INLINE u64 cursor_u64(struct cursor *cursor)
{
	const void *bytes = cursor_take(cursor, sizeof(u64));

	return bytes ? load_u64(bytes, cursor->swap) : 0;
}

/* Unsigned LEB128: seven bits to a byte, lowest first. One that exceeds 64 bits overruns. */
static inline u64 cursor_varint(struct cursor *cursor)
{
	u64 value = 0;

	for (u32 shift = 0;; shift += 7) {
		u64 byte = cursor_u8(cursor);

		if (shift == 63 && byte > 1)
			break;
		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_take(cursor, UINT64_MAX);
	return 0;
}

/* Signed LEB128: the same, extended from the highest bit that it has. */
static inline s64 cursor_signed_varint(struct cursor *cursor)
{
	const u8 *start = cursor->at;
	u64 value = cursor_varint(cursor);
	size_t bits = 7 * (size_t)(cursor->at - start);

	return (s64)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

/* Steps over a string and its NUL. Without a NUL it overruns and gives "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	size_t length = left ? strnlen((const char *)cursor->at, left) : 0;

	return cursor_take(cursor, length + 1) ?: "";
}
