/* The GNU build-id that ties a recording to the exact files that ran. */
#pragma once

#include "util/base/types.h"

/* perf.data and the kernel hold at most this much; longer ids are cut to it. */
#define BUILD_ID_MAX_SIZE 20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

struct build_id {
	/* Zero beyond `size`. */
	u8 bytes[BUILD_ID_MAX_SIZE];
	/* 0 when there is none. */
	u8 size;
};

struct build_id build_id_from(const void *bytes, size_t size);
/* Ignores trailing zeros, with which old recordings pad short ids. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Returns `text`. */
char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
