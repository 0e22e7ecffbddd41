#include "util/data/decode.h"

#include <sys/mman.h>

#define SCRATCH_WORDS ((UINT16_MAX + 1) / sizeof(u64))
#define BRANCH_WORDS (sizeof(struct branch) / sizeof(u64))
#define MMAP2_ID_SIZE 24

void decoder_deinit(struct decoder *decoder)
{
	free(decoder->scratch);
}

static u64 *swap_words(struct decoder *decoder, const unaligned_u64 *words, size_t count)
{
	decoder->scratch = decoder->scratch ?: xcalloc(SCRATCH_WORDS, sizeof(u64));

	u64 *swapped = decoder->scratch + decoder->scratch_used;

	decoder->scratch_used += count;
	for (size_t i = 0; i < count; i++)
		swapped[i] = __builtin_bswap64(words[i]);
	return swapped;
}

static ALWAYS_INLINE const unaligned_u64 *take_words(struct decoder *decoder, struct cursor *body,
						     u64 count)
{
	const unaligned_u64 *words = cursor_take_array(body, count, sizeof(u64));

	return UNLIKELY(body->swap) && words ? swap_words(decoder, words, count) : words;
}

static ALWAYS_INLINE struct chain take_chain(struct decoder *decoder, struct cursor *body)
{
	u64 count = cursor_u64(body);

	return (struct chain){ take_words(decoder, body, count), count };
}

/* A big-endian compiler fills bit fields from the top of the word down. */
static u64 mirror_branch_flags(u64 swapped)
{
	static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	u64 flags = 0;
	u32 shift = 0;

	for (size_t i = 0; i < ARRAY_SIZE(widths); shift += widths[i++])
		flags |= (swapped >> (64 - shift - widths[i]) & ((1U << widths[i]) - 1)) << shift;
	return flags;
}

static void take_branches(struct decoder *decoder, struct cursor *body, u64 branch_type,
			  struct sample *sample)
{
	u64 count = cursor_u64(body);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_take(body, sizeof(u64));
	sample->branches = cursor_take_array(body, count, sizeof(struct branch));
	sample->branch_count = count;
	if (body->swap && sample->branches) {
		struct branch *swapped = (struct branch *)swap_words(
			decoder, &sample->branches->from, count * BRANCH_WORDS);

		for (size_t i = 0; i < count; i++)
			swapped[i].flags = mirror_branch_flags(swapped[i].flags);
		sample->branches = swapped;
	}
	if (branch_type & BRANCH_SAMPLE_COUNTERS)
		cursor_take_array(body, count, sizeof(u64));
}

static struct registers take_registers(struct decoder *decoder, struct cursor *body, u64 mask)
{
	u64 abi = cursor_u64(body);

	return (struct registers){ abi, mask,
				   abi ? take_words(decoder, body, (u64)__builtin_popcountll(mask))
				       : NULL };
}

static void take_user_stack(struct cursor *body, struct sample_extras *extras)
{
	u64 size = cursor_u64(body);

	extras->user_stack = cursor_take(body, size);

	u64 copied = size ? cursor_u64(body) : 0;

	extras->user_stack_size = MIN(copied, size);
}

static u64 take_if(struct cursor *body, u64 present)
{
	return present ? cursor_u64(body) : 0;
}

static bool decode_rare_fields(struct decoder *decoder, struct cursor body,
			       const struct perf_event_attr *attr, struct sample *sample)
{
	struct sample_extras *extras = &sample->extras;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(decoder, &body, attr->branch_sample_type, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		extras->user_regs = take_registers(decoder, &body, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		take_user_stack(&body, extras);
	extras->weight = take_if(&body, type & PERF_SAMPLE_WEIGHT_TYPE);
	extras->data_src = take_if(&body, type & PERF_SAMPLE_DATA_SRC);
	extras->transaction = take_if(&body, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		extras->intr_regs = take_registers(decoder, &body, attr->sample_regs_intr);
	extras->phys_addr = take_if(&body, type & PERF_SAMPLE_PHYS_ADDR);
	extras->cgroup = take_if(&body, type & PERF_SAMPLE_CGROUP);
	extras->data_page_size = take_if(&body, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	extras->code_page_size = take_if(&body, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	return !body.overrun;
}

static size_t count_time_words(u64 read_format)
{
	return !!(read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static size_t count_counter_words(u64 read_format)
{
	return 1 + !!(read_format & PERF_FORMAT_ID) + !!(read_format & PERF_FORMAT_LOST);
}

static struct cursor take_counts(struct cursor body, u64 read_format, struct sample_extras *extras)
{
	const u8 *start = body.at;
	u64 count = read_format & PERF_FORMAT_GROUP ? cursor_u64(&body) : 1;

	cursor_take_array(&body, count_time_words(read_format), sizeof(u64));
	cursor_take_array(&body, count, count_counter_words(read_format) * sizeof(u64));
	extras->counts = start;
	extras->counts_size = (size_t)(body.at - start);
	return body;
}

bool decode_counter(const struct record *record, bool swap, size_t index,
		    struct counter_value *counter)
{
	const struct sample_extras *extras = &record->sample.extras;
	struct cursor counts = cursor_over(extras->counts, extras->counts_size, swap);
	u64 format = record->event->attr.read_format;
	bool is_group = format & PERF_FORMAT_GROUP;
	size_t times = count_time_words(format);

	if (!is_group && index)
		return false;
	/* A group has its size and times first. A lone counter has the times after its value. */
	if (is_group)
		cursor_take_array(&counts, 1 + times + index * count_counter_words(format),
				  sizeof(u64));
	counter->value = cursor_u64(&counts);
	if (!is_group)
		cursor_take_array(&counts, times, sizeof(u64));
	counter->id = take_if(&counts, format & PERF_FORMAT_ID);
	return !counts.overrun;
}

static bool decode_sample(struct decoder *decoder, struct record *record, bool swap)
{
	const struct recorded_event *event = record->event;
	struct sample *sample = &record->sample;
	struct cursor body = cursor_over(record->bytes, record->size, swap);

	if (!decode_fixed_fields(&body, record))
		return false;
	/* Clears the rest, for members of a group that claim fields its leader lacks. */
	sample->extras = (struct sample_extras){
		.addr = field_or(record->bytes, event->in_sample.addr, swap, 0),
		.stream_id = field_or(record->bytes, event->in_sample.stream_id, swap, 0),
	};
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		body = take_counts(body, event->attr.read_format, &sample->extras);
	decode_chain_and_raw(&body, record);
	if (swap && !body.overrun)
		sample->chain.ips = swap_words(decoder, sample->chain.ips, sample->chain.count);
	return decode_rare_fields(decoder, body, &event->attr, sample);
}

static void decode_mmap(struct cursor *body, struct record *record)
{
	struct mmap_record *map = &record->mmap;

	*map = (struct mmap_record){ .prot = record->misc & PERF_RECORD_MISC_MMAP_DATA
						     ? PROT_READ
						     : PROT_READ | PROT_EXEC };
	map->pid = (s32)cursor_u32(body);
	map->tid = (s32)cursor_u32(body);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->file_offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2) {
		struct cursor id = cursor_slice(body, MMAP2_ID_SIZE);

		if (!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
			map->major = cursor_u32(&id);
			map->minor = cursor_u32(&id);
			map->inode = cursor_u64(&id);
			map->inode_generation = cursor_u64(&id);
		} else if (!id.overrun) {
			map->build_id = build_id_from(id.at + sizeof(u32), id.at[0]);
		}
		map->prot = cursor_u32(body);
		map->flags = cursor_u32(body);
	}
	map->path = cursor_string(body);
}

static void decode_task(struct cursor *body, struct task_record *task)
{
	task->pid = (s32)cursor_u32(body);
	task->parent_pid = (s32)cursor_u32(body);
	task->tid = (s32)cursor_u32(body);
	task->parent_tid = (s32)cursor_u32(body);
	task->time_ns = cursor_u64(body);
}

static void decode_ksymbol(struct cursor *body, struct ksymbol_record *ksymbol)
{
	ksymbol->start = cursor_u64(body);
	ksymbol->size = cursor_u32(body);
	ksymbol->type = cursor_u16(body);
	ksymbol->flags = cursor_u16(body);
	ksymbol->name = cursor_string(body);
}

static void decode_body(struct decoder *decoder, struct cursor *body, struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mmap(body, record);
		break;
	case PERF_RECORD_COMM:
		record->comm.pid = (s32)cursor_u32(body);
		record->comm.tid = (s32)cursor_u32(body);
		record->comm.name = cursor_string(body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_task(body, &record->task);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		record->lost.id = take_if(body, record->type == PERF_RECORD_LOST);
		record->lost.count = cursor_u64(body);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->context_switch.other_pid = (s32)cursor_u32(body);
		record->context_switch.other_tid = (s32)cursor_u32(body);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->throttle.time_ns = cursor_u64(body);
		record->throttle.id = cursor_u64(body);
		record->throttle.stream_id = cursor_u64(body);
		break;
	case PERF_RECORD_KSYMBOL:
		decode_ksymbol(body, &record->ksymbol);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		record->deferred.cookie = cursor_u64(body);
		record->deferred.chain = take_chain(decoder, body);
		break;
	default:
		break;
	}
}

static bool decode_other(struct decoder *decoder, struct record *record, bool swap)
{
	struct cursor body = cursor_over(record->bytes, record->size, swap);
	const u8 *base = NULL;

	record->id = (struct sample_id){ .pid = -1, .tid = -1, .cpu = NO_CPU };
	if (!record->event)
		return true;
	cursor_take(&body, sizeof(struct perf_event_header));
	decode_body(decoder, &body, record);

	/* Some tools leave the trailer off the records that they make up. */
	if (cursor_left(&body) + sizeof(u64) >= record->event->in_trailer.end)
		base = fields_base(&record->event->in_trailer, record->bytes, record->size, false);
	if (base)
		decode_id(&record->event->in_trailer, base, swap, &record->id);
	return !body.overrun;
}

bool decode_record(struct decoder *decoder, const u8 *bytes, const struct recorded_event *event,
		   struct record *record)
{
	bool swap = decoder->recording->swapped;

	decoder->scratch_used = 0;
	decode_header(bytes, event, swap, record);
	if (record->type == PERF_RECORD_SAMPLE && event)
		return decode_sample(decoder, record, swap);
	return decode_other(decoder, record, swap);
}
