/* The setters for fields of the usual types. */
#include "util/base/file.h"
#include "util/base/log.h"
#include "util/base/options.h"
#include "util/base/text.h"

#define LIST_FILE_PREFIX "file://"

struct error *option_set_bool(void *field, const char *arg)
{
	*(bool *)field = arg != OPTION_NEGATED;
	return NULL;
}

struct error *option_set_choice(void *field, const char *arg)
{
	*(enum choice *)field = arg == OPTION_NEGATED ? CHOICE_NO : CHOICE_YES;
	return NULL;
}

struct error *option_set_string(void *field, const char *arg)
{
	*(const char **)field = arg;
	return NULL;
}

struct error *option_set_u32(void *field, const char *arg)
{
	u64 value;

	TRY(parse_count(arg, UINT32_MAX, &value));
	*(u32 *)field = (u32)value;
	return NULL;
}

struct error *option_set_u64(void *field, const char *arg)
{
	return parse_count(arg, UINT64_MAX, field);
}

struct error *option_set_size(void *field, const char *arg)
{
	return parse_size(arg, field);
}

struct error *option_set_percent(void *field, const char *arg)
{
	return parse_percent(arg, field);
}

static struct error *add_lines(string_list *list, const char *path)
{
	AUTO_FREE char *text = NULL;

	TRY(file_read(path, &text, NULL));
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*(line = text_tidy(line)))
			vec_push(list, xstrdup(line));
	return NULL;
}

struct error *option_set_strings(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list words = {};
	string_list *list = field;
	size_t before = list->count;

	string_list_split(&words, arg);
	vec_for_each(word, &words)
		if (starts_with(*word, LIST_FILE_PREFIX))
			TRY(add_lines(list, *word + strlen(LIST_FILE_PREFIX)));
		else
			vec_push(list, TAKE(*word));
	return list->count == before ? error_usage("the list is empty") : NULL;
}

struct error *option_set_ids(void *field, const char *arg)
{
	return parse_id_list(arg, field);
}

struct error *option_set_cpus(void *field, const char *arg)
{
	return parse_cpu_list(arg, field);
}

struct error *option_set_verbose(void *field, const char *arg)
{
	log_level = LOG_VERBOSE;
	return NULL;
}

struct error *option_set_quiet(void *field, const char *arg)
{
	log_level = LOG_QUIET;
	return NULL;
}

struct error *option_set_nothing(void *field, const char *arg)
{
	return NULL;
}
