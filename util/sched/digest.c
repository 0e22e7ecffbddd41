#include "util/sched/digest.h"

#include "util/data/decode.h"
#include "util/sched/atoms.h"

/* In common_flags: the event came from a hard or soft interrupt. */
#define IN_INTERRUPT 0x18

/* The sample has been checked to hold every field. */
static ALWAYS_INLINE s32 read_s32(const struct tracepoint_field *field, const u8 *raw)
{
	return (s32)load_u32(raw + field->offset, field->swap);
}

static ALWAYS_INLINE u16 read_cpu(const struct tracepoint_field *field, const u8 *raw,
				  u16 otherwise)
{
	u32 cpu = field->size == sizeof(u32) ? (u32)read_s32(field, raw) : NO_CPU;

	return cpu < MAX_CPUS ? (u16)cpu : otherwise;
}

static NOINLINE u32 hash_string(const struct tracepoint_field *field, const u8 *raw, size_t size)
{
	struct string name = tracepoint_read_string(field, raw, size);

	return hash_words(name.text, name.length);
}

static ALWAYS_INLINE struct named_task read_task(const struct task_fields *fields, const u8 *raw,
						 size_t size)
{
	u32 hash = LIKELY(fields->comm.size == COMM_SIZE)
			   ? hash_words(raw + fields->comm.offset, COMM_SIZE)
			   : hash_string(&fields->comm, raw, size);

	return (struct named_task){ read_s32(&fields->tid, raw), hash ?: 1 };
}

static ALWAYS_INLINE void fill(const struct sched_event *event, const struct record *record,
			       struct digest *digest)
{
	const u8 *raw = record->sample.raw;
	size_t size = record->sample.raw_size;
	enum sched_event_kind kind = event->kind;
	u16 cpu = (u16)record->id.cpu;

	if (UNLIKELY(kind == SCHED_EVENT_OTHER || record->id.cpu >= MAX_CPUS ||
		     size < event->min_size)) {
		digest->kind = SCHED_EVENT_OTHER;
		return;
	}
	digest->time_ns = record->id.time_ns;
	digest->raw = raw;
	digest->pid = record->id.pid;
	digest->tid = record->id.tid;
	digest->raw_size = (u16)size;
	digest->cpu = cpu;
	digest->kind = (u8)kind;
	if (kind == SCHED_EVENT_RUNTIME) {
		digest->task = (struct named_task){ read_s32(&event->task.tid, raw), 1 };
		digest->value = tracepoint_read_bits(&event->value, raw, size);
		return;
	}
	digest->task = read_task(&event->task, raw, size);
	if (LIKELY(kind == SCHED_EVENT_SWITCH) || kind == SCHED_EVENT_FORK) {
		digest->other = read_task(&event->other, raw, size);
		digest->value = tracepoint_read_bits(&event->value, raw, size);
		return;
	}
	digest->value = read_cpu(&event->value, raw, cpu);
	digest->other.tid = read_s32(&event->current_tid, raw) ?: MAX(record->id.tid, 0);
	digest->in_interrupt =
		tracepoint_read_bits(&event->context_flags, raw, size) & IN_INTERRUPT;
	if (kind == SCHED_EVENT_MIGRATE)
		digest->from_cpu = read_cpu(&event->extra, raw, cpu);
	else if (event->extra.size && !tracepoint_read_bits(&event->extra, raw, size))
		digest->kind = SCHED_EVENT_OTHER;
}

static ALWAYS_INLINE const struct sched_event *plan_of(const struct sched_events *events,
						       const struct recorded_event *event)
{
	/* A pipe can add events at any time. */
	static const struct sched_event unknown = {};

	return LIKELY(event->index < events->all.count) ? &events->all.items[event->index]
							: &unknown;
}

void digest_sample(const struct sched_events *events, const struct record *sample,
		   struct digest *digest)
{
	fill(plan_of(events, sample->event), sample, digest);
}

size_t digest_entries(const void *context, const struct recording *recording,
		      const struct order_entry *entries, size_t count, void *digests)
{
	const struct sched_events events = { .all = ((const struct sched_events *)context)->all };
	size_t done = 0;

	for (struct record sample = {}; done < count; done++) {
		const struct order_entry *entry = &entries[done];

		order_prefetch_after(entry, count - done);
		__builtin_prefetch((struct digest *)digests + done + DIGEST_DISTANCE, 1);
		if (UNLIKELY(!decode_common_sample(recording, entry->bytes, &sample) ||
			     sample.event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
			break;
		fill(plan_of(&events, sample.event), &sample, (struct digest *)digests + done);
	}
	return done;
}
