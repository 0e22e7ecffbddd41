#include "util/base/output.h"

#include <stdio.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/text.h"

/* A pipe's capacity, and small enough to stay in the cache. */
#define FD_BUFFER_SIZE ((size_t)64 << 10)
#define NUMBER_SIZE 48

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
 * Numbers are built backwards from the middle of a buffer of spaces. The padding on either side is
 * then already in place, and one copy of a fixed size, which needs no call, writes the field.
 */
struct number {
	char bytes[3 * NUMBER_SIZE];
};

static ALWAYS_INLINE char *number_init(struct number *number)
{
	memset(number->bytes, ' ', sizeof(number->bytes));
	return number->bytes + NUMBER_SIZE;
}

static ALWAYS_INLINE void number_write(struct output *out, const struct number *number,
				       const char *first, int width)
{
	const char *end = number->bytes + NUMBER_SIZE;
	long length = end - first;
	long size = MAX(length, (long)abs(width));

	if (UNLIKELY(size > NUMBER_SIZE)) {
		output_repeat(out, ' ', width - length);
		output_bytes(out, first, (size_t)length);
		output_repeat(out, ' ', -width - length);
		return;
	}
	memcpy(output_reserve(out, NUMBER_SIZE), width > 0 ? end - size : first, NUMBER_SIZE);
	out->at += size;
}

static ALWAYS_INLINE char *prepend_decimal(char *at, u64 value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; value >= 100; value /= 100)
		memcpy(at -= 2, pairs + value % 100 * 2, 2);
	if (value >= 10)
		memcpy(at -= 2, pairs + value * 2, 2);
	else
		*--at = (char)('0' + value);
	return at;
}

static ALWAYS_INLINE char *prepend_digits(char *end, u64 value, int digits)
{
	char *at = prepend_decimal(end, value);

	while (end - at < MIN(digits, NUMBER_SIZE - 1))
		*--at = '0';
	return at;
}

void output_u64(struct output *out, u64 value, int width)
{
	struct number number;

	number_write(out, &number, prepend_decimal(number_init(&number), value), width);
}

void output_s64(struct output *out, s64 value, int width)
{
	struct number number;
	char *at = prepend_decimal(number_init(&number), value < 0 ? -(u64)value : (u64)value);

	if (value < 0)
		*--at = '-';
	number_write(out, &number, at, width);
}

void output_zero_padded(struct output *out, u64 value, int digits)
{
	struct number number;

	number_write(out, &number, prepend_digits(number_init(&number), value, digits), 0);
}

void output_hex(struct output *out, u64 value, int width)
{
	struct number number;
	char *at = number_init(&number);

	do
		*--at = "0123456789abcdef"[value & 15];
	while (value >>= 4);
	number_write(out, &number, at, width);
}

void output_fixed(struct output *out, u64 value, int decimals, int width)
{
	struct number number;
	char *end = number_init(&number);
	char *at = prepend_digits(end, value, decimals + 1);

	if (decimals) {
		char *point = end - decimals - 1;

		for (char *digit = --at; digit < point; digit++)
			digit[0] = digit[1];
		*point = '.';
	}
	number_write(out, &number, at, width);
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
