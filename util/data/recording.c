#include "util/data/recording.h"

#include "util/base/log.h"
#include "util/event/raw.h"

/* The bit fields follow read_format. */
#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(u64))
#define PRECISE_IP_SHIFT 15

void recording_deinit(struct recording *recording)
{
	vec_for_each(event, &recording->events)
		vec_deinit(&(*event)->ids);
	vec_deinit(&recording->events);
	vec_deinit(&recording->build_ids);
	intern_deinit(&recording->ids);
	vec_deinit(&recording->event_of_id);
	arena_deinit(&recording->arena);
}

const char *feature_string(struct cursor *cursor)
{
	struct cursor text = cursor_slice(cursor, cursor_u32(cursor));

	return cursor_string(&text);
}

const char *recording_string(const struct recording *recording, u32 feature)
{
	struct cursor cursor = recording->features[feature];
	const char *text = feature_string(&cursor);

	return *text ? text : NULL;
}

/* A big-endian compiler fills bit fields from the top of the word down. */
static u64 mirror_attr_flags(u64 swapped)
{
	u64 flags = 0;

	for (u32 bit = 0; bit < 64; bit++)
		flags |= (swapped >> (63 - bit) & 1) << bit;

	/* That also mirrored precise_ip, the one field of two bits. */
	u64 differ = (flags >> PRECISE_IP_SHIFT ^ flags >> (PRECISE_IP_SHIFT + 1)) & 1;

	return flags ^ (differ * 3 << PRECISE_IP_SHIFT);
}

static void swap_attr(struct perf_event_attr *attr)
{
	/* The sizes of the fields, in order, as of Linux 6.1. */
	static const u8 sizes[] = {
		4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4, 8
	};
	u8 *field = (u8 *)attr;
	unaligned_u64 *flags = (unaligned_u64 *)(field + ATTR_FLAGS_OFFSET);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); field += sizes[i++]) {
		if (sizes[i] == sizeof(u64))
			*(unaligned_u64 *)field = load_u64(field, true);
		else if (sizes[i] == sizeof(u32))
			*(unaligned_u32 *)field = load_u32(field, true);
		else
			*(unaligned_u16 *)field = load_u16(field, true);
	}
	*flags = mirror_attr_flags(*flags);
}

/* Gives a field the next word, if the event has it. */
static void place_field(struct field_offsets *offsets, u8 *field, u64 present)
{
	if (present) {
		*field = offsets->end;
		offsets->end += sizeof(u64);
	}
}

static struct field_offsets plan_sample(u64 type)
{
	struct field_offsets offsets = { .end = sizeof(struct perf_event_header) };
	u8 identifier = 0;

	place_field(&offsets, &identifier, type & PERF_SAMPLE_IDENTIFIER);
	place_field(&offsets, &offsets.ip, type & PERF_SAMPLE_IP);
	place_field(&offsets, &offsets.tid, type & PERF_SAMPLE_TID);
	place_field(&offsets, &offsets.time, type & PERF_SAMPLE_TIME);
	place_field(&offsets, &offsets.addr, type & PERF_SAMPLE_ADDR);
	place_field(&offsets, &offsets.id, type & PERF_SAMPLE_ID);
	place_field(&offsets, &offsets.stream_id, type & PERF_SAMPLE_STREAM_ID);
	place_field(&offsets, &offsets.cpu, type & PERF_SAMPLE_CPU);
	place_field(&offsets, &offsets.period, type & PERF_SAMPLE_PERIOD);
	offsets.id = identifier ?: offsets.id;
	return offsets;
}

static struct field_offsets plan_trailer(u64 type)
{
	struct field_offsets offsets = { .end = sizeof(u64) };

	place_field(&offsets, &offsets.tid, type & PERF_SAMPLE_TID);
	place_field(&offsets, &offsets.time, type & PERF_SAMPLE_TIME);
	place_field(&offsets, &offsets.id, type & PERF_SAMPLE_ID);
	place_field(&offsets, &offsets.stream_id, type & PERF_SAMPLE_STREAM_ID);
	place_field(&offsets, &offsets.cpu, type & PERF_SAMPLE_CPU);
	place_field(&offsets, &offsets.id, type & PERF_SAMPLE_IDENTIFIER);
	return offsets;
}

void recording_add_id(struct recording *recording, struct recorded_event *event, u64 id)
{
	struct recorded_event **owner =
		vec_at_grown(&recording->event_of_id, intern(&recording->ids, id));

	if (!*owner) {
		*owner = event;
		recording->quick_ids[id % ARRAY_SIZE(recording->quick_ids)] =
			(struct event_id){ id, event };
		vec_push(&event->ids, id);
	}
}

struct error *recording_add_event(struct recording *recording, struct cursor attr,
				  struct cursor ids)
{
	size_t size = cursor_left(&attr);

	if (size < PERF_ATTR_SIZE_VER0)
		return error_new("%s is damaged: an event's attributes take only %zu bytes",
				 recording->name, size);
	if (recording->events.count == MAX_RECORDED_EVENTS)
		return error_new("%s has more than %d events, which is the limit", recording->name,
				 MAX_RECORDED_EVENTS);

	struct recorded_event *event = arena_alloc(&recording->arena, sizeof(*event));

	memcpy(&event->attr, attr.at, MIN(size, sizeof(event->attr)));
	if (attr.swap)
		swap_attr(&event->attr);
	event->index = (u32)recording->events.count;
	event->leader = event;
	event->group_size = 1;
	event->in_sample = plan_sample(event->attr.sample_type);
	event->in_trailer = plan_trailer(event->attr.sample_id_all ? event->attr.sample_type : 0);
	event->fixed_period = event->attr.freq ? 1 : event->attr.sample_period ?: 1;
	event->is_common = !attr.swap && !(event->attr.sample_type & ~COMMON_FIELDS);
	vec_push(&recording->events, event);
	while (cursor_left(&ids) >= sizeof(u64))
		recording_add_id(recording, event, cursor_u64(&ids));
	return NULL;
}

struct recorded_event *recording_event_of_id(const struct recording *recording, u64 id)
{
	u32 index = intern_find(&recording->ids, id);

	return index == NO_ID ? NULL : recording->event_of_id.items[index];
}

const char *recording_generic_name(const struct recording *recording,
				   const struct recorded_event *event, struct arena *arena)
{
	/* A hybrid CPU's lesser cores have a PMU type of their own. */
	bool is_raw = event->attr.type == PERF_TYPE_RAW ||
		      (event->attr.type >= PERF_TYPE_MAX && starts_with(event->name, "cpu_atom/"));
	struct x86_cpu cpu;

	if (!is_raw)
		return NULL;

	struct error *error =
		x86_cpu_identify(recording_string(recording, FEATURE_CPUID) ?: "", &cpu);
	const struct generic_event *generic = raw_find_generic(&cpu, &event->attr, arena);

	if (error)
		log_warning("%s", error->message);
	error_free(error);
	return generic && !strstr(event->name, generic->name) ? generic->name : NULL;
}

bool recording_has_field(const struct recording *recording, u64 sample_type)
{
	vec_for_each(event, &recording->events)
		if ((*event)->attr.sample_type & sample_type)
			return true;
	return false;
}

bool recording_has_times(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->in_trailer.time)
			return true;
	return false;
}
