/*
 * Buffered output, to a descriptor or into memory. Writing never fails: the first error is kept
 * and output_flush returns it. Widths pad with spaces, on the left when positive and on the right
 * when negative, as printf's do.
 */
#pragma once

#include <string.h>

#include "util/base/error.h"

struct output {
	char *start;
	char *at;
	char *end;
	/* -1 for memory, which grows instead of flushing. */
	int fd;
	int errnum;
};

static inline struct output output_for_fd(int fd)
{
	return (struct output){ .fd = fd };
}

static inline struct output output_for_memory(void)
{
	return output_for_fd(-1);
}

MUST_CHECK struct error *output_flush(struct output *out);
/* Frees the buffer without flushing it. */
void output_deinit(struct output *out);
void output_make_room(struct output *out, size_t size);

/* Returns room for `size` bytes at out->at, which the caller then advances. */
static ALWAYS_INLINE char *output_reserve(struct output *out, size_t size)
{
	if (UNLIKELY(size >= (size_t)(out->end - out->at)))
		output_make_room(out, size);
	return out->at;
}

/* The bytes that are in the buffer: for memory, all that was written. */
static inline size_t output_size(const struct output *out)
{
	return (size_t)(out->at - out->start);
}

static inline void output_clear(struct output *out)
{
	out->at = out->start;
}

/* Moves what was written to memory into a new output, and leaves this one empty. */
static inline struct output output_take(struct output *out)
{
	struct output taken = *out;

	*out = output_for_memory();
	return taken;
}

/* What was written to memory, as a string that lasts until the next write. */
static inline const char *output_string(struct output *out)
{
	*output_reserve(out, 1) = '\0';
	return out->start;
}

static ALWAYS_INLINE void output_bytes(struct output *out, const void *bytes, size_t size)
{
	if (size)
		out->at = (char *)memcpy(output_reserve(out, size), bytes, size) + size;
}

/* For our own text. Names from outside go through output_text. */
static ALWAYS_INLINE void output_str(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

static ALWAYS_INLINE void output_char(struct output *out, char c)
{
	*output_reserve(out, 1) = c;
	out->at++;
}

/* As cursor_varint reads it. */
static inline void output_varint(struct output *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		output_char(out, (char)(value | 0x80));
	output_char(out, (char)value);
}

/* Nothing when count is negative. */
void output_repeat(struct output *out, char c, long count);
void output_padded(struct output *out, const char *text, int width);
void output_u64(struct output *out, u64 value, int width);
void output_s64(struct output *out, s64 value, int width);
/* At least `digits` digits, with leading zeros. */
void output_zero_padded(struct output *out, u64 value, int digits);
/* Lower case, without 0x. */
void output_hex(struct output *out, u64 value, int width);
/* value / 10^decimals, with that many decimals, at most 19. */
void output_fixed(struct output *out, u64 value, int decimals, int width);
/* Writes control characters and invalid UTF-8 as \xNN, so that the text stays text. */
void output_text(struct output *out, const char *text);
void output_text_bytes(struct output *out, const char *text, size_t length);
PRINTF_LIKE(2, 3) void output_printf(struct output *out, const char *format, ...);
