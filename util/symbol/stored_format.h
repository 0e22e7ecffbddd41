/*
 * The constants of our own features, which Documentation/file-format.md specifies. Recordings hold
 * them, so none may ever change its meaning.
 */
#pragma once

#include "util/base/output.h"
#include "util/symbol/object.h"

#define STORED_MAGIC "PERFNAME"
#define STORED_MAGIC_SIZE (sizeof(STORED_MAGIC) - 1)
#define STORED_VERSION 1
/* A block holds at most this many times its own size. */
#define STORED_MAX_RATIO 32
/* The most frames at one address. */
#define STORED_MAX_DEPTH 1024

#define DATA_NAMES_MAGIC "PERFDATA"
#define DATA_NAMES_VERSION 1

#define ARGUMENTS_MAGIC "PERFARGS"
#define ARGUMENTS_VERSION 1
/* An entry's flags. */
#define ARGUMENTS_CUT 1

enum stored_kind {
	STORED_NONE = 0,
	STORED_FILE = 1,
	STORED_VDSO = 2,
	STORED_KERNEL = 3,
	STORED_MODULE = 4,
	STORED_PERF_MAP = 5,
	STORED_JITDUMP = 6,
};

enum stored_part {
	PART_STRINGS = 1,
	PART_SYMBOLS = 2,
	PART_LINES = 3,
	PART_LOADS = 4,
};

/* A symbol's flags. */
#define STORED_UNNAMED 1
/* The flags of the loads. */
#define STORED_COUNTS_CYCLES 1

static inline enum stored_kind stored_kind_of(const struct object_spec *spec)
{
	switch (spec->kind) {
	case OBJECT_FILE:
		return STORED_FILE;
	case OBJECT_VDSO:
		return STORED_VDSO;
	case OBJECT_KERNEL:
		return STORED_KERNEL;
	case OBJECT_MODULE:
		return STORED_MODULE;
	case OBJECT_JIT:
		return spec->is_jitdump ? STORED_JITDUMP : STORED_PERF_MAP;
	default:
		return STORED_NONE;
	}
}

static inline void output_sized(struct output *out, const void *bytes, size_t size)
{
	output_varint(out, size);
	output_bytes(out, bytes, size);
}

static inline struct cursor take_sized(struct cursor *cursor)
{
	return cursor_slice(cursor, cursor_varint(cursor));
}
