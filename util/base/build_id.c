#include "util/base/build_id.h"

#include <stdio.h>
#include <string.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (u8)MIN(size, BUILD_ID_MAX_SIZE) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
