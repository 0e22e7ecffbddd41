#include "util/view/report/fields.h"

/* An abbreviation stands for the first that it fits, after the keys. */
static const struct {
	const char *name;
	enum measure measure;
} measures[] = {
	{ "overhead", MEASURE_SELF },	    { "overhead_children", MEASURE_CHILDREN },
	{ "overhead_sys", MEASURE_KERNEL }, { "overhead_us", MEASURE_USER },
	{ "sample", MEASURE_SAMPLES },	    { "period", MEASURE_PERIOD },
};

const char *row_field_name(size_t index)
{
	return index < ARRAY_SIZE(measures) ? measures[index].name
					    : sort_key_name(index - ARRAY_SIZE(measures));
}

bool row_fields_have(const row_field_list *fields, struct row_field wanted)
{
	vec_for_each(field, fields)
		if (field->key == wanted.key && field->measure == wanted.measure)
			return true;
	return false;
}

static void add_once(row_field_list *fields, struct row_field field)
{
	if (!row_fields_have(fields, field))
		vec_push(fields, field);
}

static void add_all(row_field_list *fields, const row_field_list *more)
{
	vec_for_each(field, more)
		add_once(fields, *field);
}

static struct error *find_field(const char *name, struct row_field *field)
{
	struct nearest nearest = { .word = name };

	*field = (struct row_field){ .key = sort_key_named(name) };
	if (field->key)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(measures); i++) {
		field->measure = measures[i].measure;
		if (!strncasecmp(measures[i].name, name, strlen(name)))
			return NULL;
		nearest_offer(&nearest, measures[i].name);
	}
	return sort_key_refuse(nearest);
}

struct error *option_set_row_fields(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list names = {};
	struct field_choice *choice = field;

	TRY(option_set_strings(&names, arg));
	vec_for_each(name, &names) {
		bool has_plus = **name == '+' && (*name)[1];
		struct row_field found;

		choice->extends |= has_plus && !choice->fields.count;
		TRY(find_field(text_trim(*name + has_plus), &found));
		add_once(&choice->fields, found);
	}
	return NULL;
}

static u32 detail_of(const row_field_list *fields)
{
	u32 detail = 0;

	vec_for_each(field, fields)
		detail |= field->key ? field->key->detail : 0;
	return detail;
}

u32 report_fields_detail(const struct report_fields *fields)
{
	return detail_of(&fields->sort.fields) | detail_of(&fields->shown.fields);
}

bool report_fields_name(const struct report_fields *fields, enum measure measure)
{
	struct row_field wanted = { .measure = measure };

	return row_fields_have(&fields->sort.fields, wanted) ||
	       row_fields_have(&fields->shown.fields, wanted);
}

static bool has_key(const row_field_list *fields)
{
	vec_for_each(field, fields)
		if (field->key)
			return true;
	return false;
}

void report_fields_settle(struct report_fields *fields, const char *default_keys)
{
	CLEANUP(string_list_deinit) string_list defaults = {};
	bool is_exact = report_fields_are_exact(fields);

	if (fields->sort.extends ||
	    (!has_key(&fields->sort.fields) && !(is_exact && has_key(&fields->shown.fields))))
		string_list_split(&defaults, default_keys);
	add_all(&fields->columns, &fields->shown.fields);
	vec_for_each(name, &defaults)
		add_once(&fields->columns, (struct row_field){ .key = sort_key_named(*name) });
	add_all(&fields->columns, &fields->sort.fields);
	vec_for_each(column, &fields->columns)
		if (column->key)
			vec_push(&fields->keys, column->key);
	if (is_exact) {
		add_all(&fields->order, &fields->sort.fields);
		add_all(&fields->order, &fields->shown.fields);
	}
}

void report_fields_add_key(struct report_fields *fields, const struct sort_key *key)
{
	if (row_fields_have(&fields->columns, (struct row_field){ .key = key }))
		return;
	vec_push(&fields->columns, { .key = key });
	vec_push(&fields->keys, key);
}

void report_fields_deinit(struct report_fields *fields)
{
	vec_deinit(&fields->sort.fields);
	vec_deinit(&fields->shown.fields);
	vec_deinit(&fields->columns);
	vec_deinit(&fields->keys);
	vec_deinit(&fields->order);
}
