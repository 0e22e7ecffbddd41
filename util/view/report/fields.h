/* The columns of a report and the order of its rows, from --sort and --fields. */
#pragma once

#include "util/profile/table.h"

/* What one of the two options has asked for. */
struct field_choice {
	row_field_list fields;
	/* It began with +, and adds to the defaults. */
	bool extends;
};

struct report_fields {
	struct field_choice sort;
	struct field_choice shown;
	/*
	 * The rest is set by report_fields_settle. Columns from `sort` and `shown`, as they are
	 * shown.
	 */
	row_field_list columns;
	sort_key_list keys;
	/* Empty for heaviest first. */
	row_field_list order;
};

/* Adds to a struct field_choice. */
option_setter option_set_row_fields;
/* The measures, and then the keys. */
word_source row_field_name;

/* Whether --fields names the columns, so that there are no measures by default. */
static inline bool report_fields_are_exact(const struct report_fields *fields)
{
	return fields->shown.fields.count && !fields->shown.extends;
}

/* These two are about what was asked for by name. */
u32 report_fields_detail(const struct report_fields *fields);
bool report_fields_name(const struct report_fields *fields, enum measure measure);

/* `default_keys` has commas between valid keys. */
void report_fields_settle(struct report_fields *fields, const char *default_keys);
/* Adds a key's column at the end, unless it has one. */
void report_fields_add_key(struct report_fields *fields, const struct sort_key *key);
void report_fields_deinit(struct report_fields *fields);

bool row_fields_have(const row_field_list *fields, struct row_field wanted);
