#include "util/base/output.h"

#include <endian.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/text.h"

/* A pipe's capacity, and small enough to stay in the cache. */
#define FD_BUFFER_SIZE ((size_t)64 << 10)
/* Padding up to this size is one store. */
#define SHORT_PADDING 16
#define EACH_BYTE UINT64_C(0x0101010101010101)

static void output_drain(struct output *out)
{
	if (!out->errnum)
		out->errnum = write_all(out->fd, out->start, output_size(out));
	output_clear(out);
}

void output_make_room(struct output *out, size_t size)
{
	size_t capacity = (size_t)(out->end - out->start);

	if (out->fd >= 0)
		output_drain(out);

	size_t used = output_size(out);

	if (used + size < capacity)
		return;
	capacity = MAX(2 * (used + size), out->fd >= 0 ? FD_BUFFER_SIZE : 256);
	out->start = xreallocarray(out->start, capacity, 1);
	out->at = out->start + used;
	out->end = out->start + capacity;
}

struct error *output_flush(struct output *out)
{
	if (out->fd >= 0)
		output_drain(out);
	return out->errnum ? error_errno(out->errnum, "cannot write the output") : NULL;
}

void output_deinit(struct output *out)
{
	free(out->start);
	*out = output_for_fd(out->fd);
}

void output_repeat(struct output *out, char c, long count)
{
	if (count > 0)
		out->at = (char *)memset(output_reserve(out, (size_t)count), c, (size_t)count) +
			  count;
}

void output_padded(struct output *out, const char *text, int width)
{
	long columns = (long)text_width(text);

	output_repeat(out, ' ', width - columns);
	output_str(out, text);
	output_repeat(out, ' ', -width - columns);
}

/*
 * Numbers are written in place, eight digits to a store, without branches on their values. The last
 * store of a number may run past its end, into room that was reserved for that.
 */

/* Makes room for a number of `length` bytes, pads it on the left, and returns where it goes. */
static ALWAYS_INLINE char *number_begin(struct output *out, int length, int width)
{
	int padding = MAX(width - length, 0);
	char *at = output_reserve(out, (size_t)(padding + length) + SHORT_PADDING);

	memset(at, ' ', SHORT_PADDING);
	if (UNLIKELY(padding > SHORT_PADDING))
		memset(at, ' ', (size_t)padding);
	out->at += padding + length;
	return at + padding;
}

static ALWAYS_INLINE void number_end(struct output *out, int length, int width)
{
	if (UNLIKELY(width < 0))
		output_repeat(out, ' ', -width - length);
}

static const u64 powers_of_ten[] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	UINT64_C(10000000000000000000),
};

static ALWAYS_INLINE int decimal_length(u64 value)
{
	/* 1233 / 4096 is just under log10(2). */
	int at_least = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return at_least + ((value | 1) >= powers_of_ten[at_least]);
}

/* Stores the last `length` of eight digits, the first of which is in the lowest byte. */
static ALWAYS_INLINE void put_digits(char *at, u64 digits, int length)
{
	*(unaligned_u64 *)at = htole64(digits >> (8 - length) * 8);
}

/* Each step splits every lane in two, dividing by 10000, 100 and 10 with one multiplication. */
static ALWAYS_INLINE u64 eight_decimal_digits(u32 value)
{
	u64 lanes = value / 10000 | (u64)(value % 10000) << 32;
	u64 high = lanes * 10486 >> 20 & 0x0000007f0000007f;

	lanes = high | (lanes - high * 100) << 16;
	high = lanes * 103 >> 10 & 0x000f000f000f000f;
	return (high | (lanes - high * 10) << 8) + '0' * EACH_BYTE;
}

static void put_long_decimal(char *at, u64 value, int length);

/* Writes exactly `length` digits, which must be enough and at least 1. */
static ALWAYS_INLINE void put_decimal(char *at, u64 value, int length)
{
	if (LIKELY(length <= 8))
		put_digits(at, eight_decimal_digits((u32)value), length);
	else
		put_long_decimal(at, value, length);
}

static void put_long_decimal(char *at, u64 value, int length)
{
	const u64 unit = 100000000;

	put_decimal(at, value / unit, length - 8);
	put_digits(at + length - 8, eight_decimal_digits((u32)(value % unit)), 8);
}

void output_u64(struct output *out, u64 value, int width)
{
	int length = decimal_length(value);

	put_decimal(number_begin(out, length, width), value, length);
	number_end(out, length, width);
}

void output_s64(struct output *out, s64 value, int width)
{
	bool negative = value < 0;
	u64 magnitude = negative ? -(u64)value : (u64)value;
	int length = negative + decimal_length(magnitude);
	char *at = number_begin(out, length, width);

	*at = '-';
	put_decimal(at + negative, magnitude, length - negative);
	number_end(out, length, width);
}

void output_zero_padded(struct output *out, u64 value, int digits)
{
	int length = MAX(decimal_length(value), digits);

	put_decimal(number_begin(out, length, 0), value, length);
}

static ALWAYS_INLINE u64 eight_hex_digits(u32 value)
{
	u64 lanes = value >> 16 | (u64)(value & 0xffff) << 32;

	lanes = (lanes >> 8 | lanes << 16) & 0x00ff00ff00ff00ff;
	lanes = (lanes >> 4 | lanes << 8) & 0xf * EACH_BYTE;

	u64 letters = (lanes + 6 * EACH_BYTE) >> 4 & EACH_BYTE;

	return lanes + '0' * EACH_BYTE + letters * ('a' - '0' - 10);
}

void output_hex(struct output *out, u64 value, int width)
{
	int length = (67 - __builtin_clzll(value | 1)) / 4;
	char *at = number_begin(out, length, width);
	u64 leading = value << (16 - length) * 4;

	put_digits(at, eight_hex_digits((u32)(leading >> 32)), 8);
	put_digits(at + 8, eight_hex_digits((u32)leading), 8);
	number_end(out, length, width);
}

void output_fixed(struct output *out, u64 value, int decimals, int width)
{
	if (!decimals) {
		output_u64(out, value, width);
		return;
	}

	u64 whole = value / powers_of_ten[decimals];
	int whole_length = decimal_length(whole);
	int length = whole_length + 1 + decimals;
	char *at = number_begin(out, length, width);

	put_decimal(at, whole, whole_length);
	at[whole_length] = '.';
	put_decimal(at + whole_length + 1, value % powers_of_ten[decimals], decimals);
	number_end(out, length, width);
}

void output_text_bytes(struct output *out, const char *text, size_t length)
{
	while (length) {
		size_t plain = text_plain_length(text, length);

		output_bytes(out, text, plain);
		if (plain < length)
			output_printf(out, "\\x%02x", (u8)text[plain++]);
		text += plain;
		length -= plain;
	}
}

void output_text(struct output *out, const char *text)
{
	output_text_bytes(out, text, strlen(text));
}

void output_printf(struct output *out, const char *format, ...)
{
	va_list args;

	for (size_t room = 128;;) {
		va_start(args, format);
		int length = vsnprintf(output_reserve(out, room), room, format, args);
		va_end(args);

		if (length < 0)
			return;
		if ((size_t)length < room) {
			out->at += length;
			return;
		}
		room = (size_t)length + 1;
	}
}
