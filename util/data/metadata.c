/* What features, and the tools' own records, say about a recording's events and build-ids. */
#include "util/data/metadata.h"

#include "util/base/text.h"
#include "util/data/tracepoints.h"
#include "util/event/event_name.h"

#define BUILD_ID_FIELD_SIZE 24
#define EVENT_TYPE_NAME_SIZE 64
#define EVENT_UPDATE_NAME 2
#define UNNAMED_GROUP "{anon_group}"

static void name_event(struct recording *recording, struct recorded_event *event, const char *name)
{
	if (event && *name)
		event->name = text_escape(&recording->arena, name);
}

static struct recorded_event *event_at(const struct recording *recording, u64 index)
{
	return index < recording->events.count ? recording->events.items[index] : NULL;
}

static void read_event_names(struct recording *recording, struct cursor cursor)
{
	u32 count = cursor_u32(&cursor);
	u32 attr_size = cursor_u32(&cursor);

	for (u32 i = 0; i < count && cursor_take(&cursor, attr_size) && !cursor.overrun; i++) {
		u32 id_count = cursor_u32(&cursor);
		const char *name = feature_string(&cursor);
		struct cursor ids = cursor_slice(&cursor, id_count * sizeof(u64));
		struct recorded_event *event =
			id_count ? recording_event_of_id(recording, cursor_u64(&ids)) : NULL;

		name_event(recording, event ?: event_at(recording, i), name);
	}
}

static void read_groups(struct recording *recording, struct cursor cursor)
{
	u64 first_free = 0;

	for (u32 left = cursor_u32(&cursor); left; left--) {
		const char *name = feature_string(&cursor);
		u32 first = cursor_u32(&cursor);
		u32 size = cursor_u32(&cursor);

		if (!size || first < first_free || (u64)first + size > recording->events.count)
			return;
		first_free = (u64)first + size;

		struct recorded_event **members = recording->events.items + first;

		for (u32 i = 0; i < size; i++) {
			members[i]->leader = members[0];
			members[i]->group_size = i ? 0 : size;
		}
		if (*name && strcmp(name, UNNAMED_GROUP) != 0)
			members[0]->group_name = text_escape(&recording->arena, name);
	}
}

static void read_build_id(struct recording *recording, u16 misc, struct cursor body)
{
	cursor_take(&body, sizeof(s32));

	const u8 *id = cursor_take(&body, BUILD_ID_FIELD_SIZE);
	const char *path = cursor_string(&body);

	if (body.overrun)
		return;

	size_t size = misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX_SIZE] : BUILD_ID_MAX_SIZE;

	vec_push(&recording->build_ids,
		 { arena_strdup(&recording->arena, path), build_id_from(id, size),
		   misc & PERF_RECORD_MISC_CPUMODE_MASK });
}

static void read_build_ids(struct recording *recording, struct cursor cursor)
{
	while (cursor_take(&cursor, sizeof(u32))) {
		u16 misc = cursor_u16(&cursor);
		u64 size = cursor_u16(&cursor);

		read_build_id(recording, misc,
			      cursor_slice(&cursor, size - sizeof(struct perf_event_header)));
	}
}

void metadata_set_feature(struct recording *recording, u64 feature, struct cursor bytes)
{
	if (feature >= FEATURE_BITS)
		return;
	if (feature == FEATURE_EVENT_DESC)
		read_event_names(recording, bytes);
	else if (feature == FEATURE_GROUP_DESC &&
		 !recording_has_feature(recording, FEATURE_GROUP_DESC))
		read_groups(recording, bytes);
	else if (feature == FEATURE_BUILD_ID)
		read_build_ids(recording, bytes);
	recording->features[feature] = bytes;
}

void metadata_copy_feature(struct recording *recording, u64 feature, struct cursor bytes)
{
	size_t size = cursor_left(&bytes);

	metadata_set_feature(
		recording, feature,
		cursor_over(arena_copy(&recording->arena, bytes.at, size), size, bytes.swap));
}

void metadata_read_event_types(struct recording *recording, struct cursor types)
{
	while (cursor_left(&types) > sizeof(u64)) {
		u64 config = cursor_u64(&types);
		struct cursor field =
			cursor_slice(&types, MIN(cursor_left(&types), EVENT_TYPE_NAME_SIZE));
		const char *name = cursor_string(&field);

		vec_for_each(event, &recording->events)
			if (!(*event)->name && (*event)->attr.type == PERF_TYPE_TRACEPOINT &&
			    (*event)->attr.config == config)
				name_event(recording, *event, name);
	}
}

static struct error *read_attr_record(struct recording *recording, struct cursor body)
{
	struct cursor peek = body;

	cursor_take(&peek, offsetof(struct perf_event_attr, size));

	struct cursor attr = cursor_slice(&body, cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0);

	return recording_add_event(recording, attr, body);
}

static void read_event_update(struct recording *recording, struct cursor body)
{
	u64 kind = cursor_u64(&body);
	struct recorded_event *event = recording_event_of_id(recording, cursor_u64(&body));

	if (kind == EVENT_UPDATE_NAME)
		name_event(recording, event, cursor_string(&body));
}

static void read_simpleperf_ids(struct recording *recording, struct cursor body)
{
	for (u64 left = cursor_u64(&body); left && cursor_left(&body) >= 2 * sizeof(u64); left--) {
		struct recorded_event *event = event_at(recording, cursor_u64(&body));
		u64 id = cursor_u64(&body);

		if (event)
			recording_add_id(recording, event, id);
	}
}

/* simpleperf keeps tracing data inside a record, under Linux perf's type or its own. */
static void read_simpleperf_record(struct recording *recording, u32 type, struct cursor body)
{
	if (type == RECORD_SIMPLEPERF_EVENT_ID) {
		read_simpleperf_ids(recording, body);
	} else if (type == RECORD_SIMPLEPERF_TRACING_DATA ||
		   (type == RECORD_HEADER_TRACING_DATA && !recording->is_pipe)) {
		struct cursor data = cursor_slice(&body, cursor_u32(&body));

		if (cursor_left(&data))
			metadata_copy_feature(recording, FEATURE_TRACING_DATA, data);
	}
}

static void read_joined_pieces(struct recording *recording, struct output *pieces)
{
	struct cursor joined = cursor_over(pieces->start, output_size(pieces), recording->swapped);
	u32 type = cursor_u32(&joined);

	cursor_take(&joined, sizeof(u32));
	read_simpleperf_record(recording, type, joined);
	output_clear(pieces);
}

static struct cycle_clock read_time_conv(struct cursor body)
{
	struct cycle_clock clock = { .shift = cursor_u64(&body) };

	clock.mult = cursor_u64(&body);
	clock.zero_ns = cursor_u64(&body);
	if (body.overrun || clock.shift >= 64)
		return (struct cycle_clock){};
	clock.base = cursor_u64(&body);
	clock.mask = cursor_u64(&body);
	cursor_u8(&body);
	/* cap_user_time_short, which older records lack. */
	if (!cursor_u8(&body))
		clock.mask = UINT64_MAX;
	return clock;
}

struct error *metadata_read_record(struct recording *recording, struct cursor record,
				   struct output *pieces)
{
	u32 type = cursor_u32(&record);
	u16 misc = cursor_u16(&record);

	cursor_take(&record, sizeof(u16));
	switch (type) {
	case RECORD_HEADER_ATTR:
		return recording->is_pipe ? read_attr_record(recording, record) : NULL;
	case RECORD_HEADER_EVENT_TYPE:
		metadata_read_event_types(recording, record);
		break;
	case RECORD_HEADER_BUILD_ID:
		read_build_id(recording, misc, record);
		break;
	case RECORD_THREAD_MAP:
		recording->follows_tasks = cursor_u64(&record) && (s32)cursor_u64(&record) != -1;
		break;
	case RECORD_TIME_CONV:
		recording->cycles = read_time_conv(record);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(recording, record);
		break;
	case RECORD_HEADER_FEATURE: {
		u64 feature = cursor_u64(&record);

		/* A pipe ends its features with an empty one, numbered past the writer's last. */
		if (cursor_left(&record) || feature == FEATURE_BRANCH_STACK ||
		    feature == FEATURE_STAT)
			metadata_copy_feature(recording, feature, record);
		break;
	}
	case RECORD_SIMPLEPERF_SPLIT:
		output_bytes(pieces, record.at, cursor_left(&record));
		break;
	case RECORD_SIMPLEPERF_SPLIT_END:
		read_joined_pieces(recording, pieces);
		break;
	default:
		read_simpleperf_record(recording, type, record);
	}
	return NULL;
}

void metadata_name_events(struct recording *recording)
{
	CLEANUP(cleanup_tracepoints) struct tracepoints *tracepoints = NULL;

	while (recording->named_count < recording->events.count) {
		struct recorded_event *event = recording->events.items[recording->named_count++];

		if (!event->name && event->attr.type == PERF_TYPE_TRACEPOINT) {
			tracepoints = tracepoints ?: tracepoints_create(recording);
			name_event(recording, event,
				   tracepoints_name(tracepoints, event->attr.config) ?: "");
		}
		if (!event->name) {
			AUTO_FREE char *name = event_attr_name(&event->attr);

			name_event(recording, event, name);
		}
	}
}
