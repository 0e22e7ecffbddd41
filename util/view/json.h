/* JSON output. Strings must already be safe to print, which also makes them valid UTF-8. */
#pragma once

#include <json-c/json_object.h>

#include "util/base/memory.h"
#include "util/base/output.h"

/* Each of these takes over `value`, and returns it. */
static inline json_object *json_set(json_object *object, const char *key, json_object *value)
{
	json_object_object_add_ex(object, key, xcheck(value), JSON_C_OBJECT_ADD_CONSTANT_KEY);
	return value;
}

static inline json_object *json_append(json_object *array, json_object *value)
{
	json_object_array_add(array, xcheck(value));
	return value;
}

static inline void json_set_u64(json_object *object, const char *key, u64 value)
{
	json_set(object, key, json_object_new_uint64(value));
}

static inline void json_set_double(json_object *object, const char *key, double value)
{
	json_set(object, key, json_object_new_double(value));
}

static inline void json_set_string(json_object *object, const char *key, const char *value)
{
	json_set(object, key, json_object_new_string(value));
}

/* Prints one string, for documents that are too large to build. */
static inline void json_quote(struct output *out, const char *text)
{
	json_object *string = xcheck(json_object_new_string(text));

	output_str(out, xcheck((void *)json_object_to_json_string(string)));
	json_object_put(string);
}

/* Such documents go out a member at a time. These two start with a comma, and NULL is null. */
static inline void json_member_u64(struct output *out, const char *key, u64 value)
{
	output_str(out, ",\"");
	output_str(out, key);
	output_str(out, "\":");
	output_u64(out, value, 0);
}

static inline void json_member_string(struct output *out, const char *key, const char *text)
{
	output_str(out, ",\"");
	output_str(out, key);
	output_str(out, text ? "\":" : "\":null");
	if (text)
		json_quote(out, text);
}

/* Prints a document and frees it. */
static inline void json_print(struct output *out, json_object *document)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	output_str(out, xcheck((void *)json_object_to_json_string_ext(document, style)));
	output_char(out, '\n');
	json_object_put(document);
}
