#include "util/view/report/report.h"

#include <inttypes.h>

#include "util/view/report/table.h"
#include "util/view/wall/waits.h"

typedef VEC(u32) channel_list;

/* The one value that the filter allows for a key, or NULL. */
static const char *fixed_value(const struct filter *filter, const struct sort_key *key)
{
	const string_list *allowed = !strcmp(key->name, "comm")	    ? &filter->comms
				     : !strcmp(key->name, "dso")    ? &filter->dsos
				     : !strcmp(key->name, "symbol") ? &filter->symbols
								    : NULL;

	return allowed && allowed->count == 1 ? allowed->items[0] : NULL;
}

/* The measures that no option has put elsewhere come first, or after exact fields. */
static row_field_list list_columns(const struct report_options *options)
{
	const struct report_fields *fields = options->fields;
	bool is_exact = fields && report_fields_are_exact(fields);
	row_field_list columns = {};

	for (size_t i = 0; is_exact && i < fields->columns.count; i++)
		vec_push(&columns, fields->columns.items[i]);
	for (enum measure measure = is_exact ? MEASURE_KERNEL : 0; measure < MEASURE_COUNT;
	     measure++)
		if (measure_heading(options, measure) &&
		    (options->show_modes ||
		     (measure != MEASURE_KERNEL && measure != MEASURE_USER)) &&
		    !(fields && measure > MEASURE_SELF && report_fields_name(fields, measure)))
			vec_push(&columns, { .measure = measure });
	for (size_t i = 0; fields && !is_exact && i < fields->columns.count; i++)
		if (!row_fields_have(&columns, fields->columns.items[i]))
			vec_push(&columns, fields->columns.items[i]);
	for (size_t i = 0; !fields && i < options->table.keys->count; i++)
		vec_push(&columns, { .key = options->table.keys->items[i] });
	return columns;
}

/* A column that could hold only one value becomes a comment, unless no other would be left. */
static row_field_list choose_columns(struct output *out, const struct filter *filter,
				     const struct report_options *options)
{
	AUTO_VEC row_field_list columns = list_columns(options);
	row_field_list shown = {};
	bool any_varies = false;

	vec_for_each(key, options->table.keys)
		any_varies |= !fixed_value(filter, *key);
	vec_for_each(column, &columns) {
		const char *value =
			any_varies && column->key ? fixed_value(filter, column->key) : NULL;

		if (!value) {
			vec_push(&shown, *column);
		} else if (!options->quiet) {
			output_printf(out, "# %s: ", column->key->name);
			output_text(out, value);
			output_char(out, '\n');
		}
	}
	return shown;
}

/* After the quotes, which hold the name that other programs and -e know. */
static void print_generic_names(struct output *out, const struct recording *recording,
				const struct table *table)
{
	CLEANUP(arena_deinit) struct arena arena = {};

	for (size_t i = 0; i < table->column_count; i++) {
		const struct channel *channel = table_channel(table, i);
		const char *generic = recording_generic_name(recording, channel->event, &arena);

		if (generic && table->column_count > 1)
			output_printf(out, " (%s is %s)", channel->name, generic);
		else if (generic)
			output_printf(out, " (%s)", generic);
	}
}

static void print_title(struct output *out, const struct recording *recording,
			const struct table *table)
{
	const struct recorded_event *leader = table_channel(table, 0)->event->leader;
	const char *unit = " KMG";
	struct weight total = {};

	for (size_t i = 0; i < table->column_count; i++)
		weight_add(&total, table_channel(table, i)->total);
	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	output_printf(out, "# Samples: %" PRIu64 "%c of event%s '", total.samples, *unit,
		      table->column_count > 1 ? "s" : "");

	bool braces = table->column_count > 1 && leader->group_size > 1;

	if (braces)
		output_printf(out, "%s { ", leader->group_name ?: "anon group");
	for (size_t i = 0; i < table->column_count; i++)
		output_printf(out, "%s%s", i ? ", " : "", table_channel(table, i)->name);
	output_str(out, braces ? " }'" : "'");
	print_generic_names(out, recording, table);
	output_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
}

/* Lists the channels of the table that starts at `first`, and returns where the next starts. */
static u32 next_table(const struct profile *profile, enum choice group, u32 first,
		      channel_list *members)
{
	const struct channel *channels = profile->channels.all.items;
	bool all_in_one = group == CHOICE_YES;
	u32 end = first;

	vec_for_each(channel, &profile->channels.all)
		all_in_one &= channel->event->group_size == 1;
	members->count = 0;
	do {
		if (channels[end].total.samples || !all_in_one)
			vec_push(members, end);
	} while (++end < profile->channels.all.count &&
		 (all_in_one || (group != CHOICE_NO &&
				 channels[end].event->leader == channels[first].event->leader)));
	vec_for_each(member, members)
		if (channels[*member].total.samples)
			return end;
	members->count = 0;
	return end;
}

static void print_json(struct output *out, const struct table_basis *basis,
		       const struct report_options *options)
{
	const struct profile *profile = basis->profile;
	const char *separator = "";

	output_printf(out, "{\"lost_samples\":%" PRIu64 ",\"events\":[",
		      session_lost(profile->session));
	for (u32 channel = 0; channel < profile->channels.all.count; channel++) {
		struct table table;

		if (!profile->channels.all.items[channel].total.samples)
			continue;
		table_init(&table, basis, &channel, 1);
		output_str(out, separator);
		report_table_print_json(out, &table, options);
		table_deinit(&table);
		separator = ",";
	}
	output_char(out, ']');
	if (profile->channels.is_wall)
		thread_times_print_json(out, profile);
	output_str(out, "}\n");
}

void report_print(struct output *out, const struct profile *profile,
		  const struct report_options *options)
{
	CLEANUP(table_basis_deinit) struct table_basis basis;
	AUTO_VEC row_field_list columns = {};
	AUTO_VEC channel_list members = {};

	table_basis_init(&basis, profile, &options->table);
	if (options->json) {
		print_json(out, &basis, options);
		return;
	}
	columns = choose_columns(out, profile->options.filter, options);
	if (profile->channels.is_wall && !options->quiet)
		thread_times_print(out, profile);
	if (!options->quiet)
		output_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      session_lost(profile->session));
	for (u32 first = 0; first < profile->channels.all.count;) {
		struct table table;

		first = next_table(profile, options->group, first, &members);
		if (!members.count)
			continue;
		table_init(&table, &basis, members.items, members.count);
		if (!options->quiet)
			print_title(out, profile->session->recording, &table);
		if (options->hierarchy)
			report_hierarchy_print(out, &table, &columns, options);
		else
			report_table_print(out, &table, &columns, options);
		output_str(out, "\n\n");
		table_deinit(&table);
	}
}
