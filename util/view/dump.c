#include "util/view/dump.h"

#include "util/data/decode.h"
#include "util/view/record_text.h"
#include "util/view/stats.h"

#define ROW_BYTES 16

static void print_hex_digits(struct output *out, u64 value, int digits)
{
	while (digits--)
		output_char(out, "0123456789abcdef"[value >> 4 * digits & 15]);
}

static void print_bytes(struct output *out, const u8 *bytes, size_t size)
{
	output_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t row = 0; row < size; row += ROW_BYTES) {
		size_t end = MIN(row + ROW_BYTES, size);

		output_str(out, ".  ");
		print_hex_digits(out, row, 4);
		output_str(out, ": ");
		for (size_t i = row; i < end; i++) {
			output_char(out, ' ');
			print_hex_digits(out, bytes[i], 2);
		}
		output_repeat(out, ' ', 2 + 3 * (long)(row + ROW_BYTES - end));
		for (size_t i = row; i < end; i++)
			output_char(out,
				    (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.'));
		output_repeat(out, ' ', (long)(row + ROW_BYTES - end));
		output_char(out, '\n');
	}
}

static void print_entry(struct output *out, size_t index, u64 address)
{
	output_str(out, "..... ");
	output_u64(out, index, 2);
	output_str(out, ": ");
	print_hex_digits(out, address, 16);
}

static void print_chain(struct output *out, struct chain chain)
{
	output_printf(out, "... FP chain: nr:%zu\n", chain.count);
	for (size_t i = 0; i < chain.count; i++) {
		print_entry(out, i, chain.ips[i]);
		output_char(out, '\n');
	}
}

static void print_branches(struct output *out, const struct sample *sample)
{
	output_printf(out, "... branch stack: nr:%zu\n", sample->branch_count);
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		print_entry(out, i, branch->from);
		output_printf(out, " -> %016lx %u cycles %c%c%c%c %x\n", branch->to,
			      branch_cycles(branch),
			      branch->flags & BRANCH_MISPREDICTED ? 'M' : ' ',
			      branch->flags & BRANCH_PREDICTED ? 'P' : ' ',
			      branch->flags & BRANCH_ABORT ? 'A' : ' ',
			      branch->flags & BRANCH_IN_TX ? 'T' : ' ', branch_type(branch));
	}
}

/* Each register goes by its bit in the mask, as <asm/perf_regs.h> numbers them. */
static void print_registers(struct output *out, const char *kind, struct registers registers)
{
	u64 mask = registers.mask;

	output_printf(out, "... %s regs: mask 0x%lx ABI %s\n", kind, mask,
		      !registers.abi				 ? "none"
		      : registers.abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit"
								 : "64-bit");
	for (const unaligned_u64 *value = registers.values; value && mask; mask &= mask - 1)
		output_printf(out, ".... reg %-2d 0x%016lx\n", __builtin_ctzll(mask), *value++);
}

static void print_numbers(struct output *out, u64 type, const struct sample_extras *extras)
{
	const struct {
		u64 field;
		const char *format;
		u64 value;
	} rows[] = {
		{ PERF_SAMPLE_STACK_USER, "... ustack: size %lu\n", extras->user_stack_size },
		{ PERF_SAMPLE_WEIGHT, "... weight: %lu\n", extras->weight },
		{ PERF_SAMPLE_DATA_SRC, " . data_src: 0x%lx\n", extras->data_src },
		{ PERF_SAMPLE_PHYS_ADDR, " .. phys_addr: 0x%lx\n", extras->phys_addr },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, " .. data page size: %lu\n", extras->data_page_size },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, " .. code page size: %lu\n", extras->code_page_size },
		{ PERF_SAMPLE_TRANSACTION, "... transaction: %lx\n", extras->transaction },
		{ PERF_SAMPLE_CGROUP, "... cgroup: %lu\n", extras->cgroup },
		{ PERF_SAMPLE_STREAM_ID, "... stream_id: %lu\n", extras->stream_id },
	};

	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		output_printf(out, "... weight: %u,0x%x,0x%x\n", (u32)extras->weight,
			      (u16)(extras->weight >> 32), (u16)(extras->weight >> 48));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (type & rows[i].field)
			output_printf(out, rows[i].format, rows[i].value);
}

static void print_sample(struct output *out, const struct record *record, bool swap)
{
	const struct sample *sample = &record->sample;
	struct counter_value counter;
	u64 type = record->event->attr.sample_type;

	output_printf(out, "(IP, 0x%x): %d/%d: %#lx period: %lu addr: %#lx\n", record->misc,
		      record->id.pid, record->id.tid, sample->ip, sample->period,
		      type & PERF_SAMPLE_ADDR ? sample->extras.addr : 0);
	if (type & PERF_SAMPLE_CALLCHAIN)
		print_chain(out, sample->chain);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		print_branches(out, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		print_registers(out, "user", sample->extras.user_regs);
	if (type & PERF_SAMPLE_REGS_INTR)
		print_registers(out, "intr", sample->extras.intr_regs);
	print_numbers(out, type, &sample->extras);
	if (type & PERF_SAMPLE_READ) {
		output_str(out, "... sample_read:\n");
		for (size_t i = 0; decode_counter(record, swap, i, &counter); i++)
			output_printf(out, "..... id %016lx, value %016lx\n", counter.id,
				      counter.value);
	}
	output_printf(out, " ... event: %s\n", record->event->name);
}

static void print_record(struct output *out, const struct reader *reader,
			 const struct record *record)
{
	const struct recording *recording = reader_recording(reader);
	u64 offset = reader_offset(reader);

	output_printf(out, "\n%#lx@", offset);
	output_text(out, recording->name);
	output_printf(out, " [%#x]: event: %u\n", record->size, record->type);
	print_bytes(out, record->bytes, record->size);
	output_char(out, '\n');
	if (record->id.cpu != NO_CPU)
		output_printf(out, "%u ", record->id.cpu);
	if (record->event)
		output_printf(out, "%lu ", record->id.time_ns);
	output_printf(out, "%#lx [%#x]: PERF_RECORD_%s", offset, record->size,
		      record_type_name(record->type) ?: "UNKNOWN");
	if (record->event && record->type == PERF_RECORD_SAMPLE) {
		print_sample(out, record, recording->swapped);
	} else if (record->event && record->type == RECORD_CALLCHAIN_DEFERRED) {
		output_printf(out, ": %d/%d: cookie: %#lx\n", record->id.pid, record->id.tid,
			      record->deferred.cookie);
		print_chain(out, record->deferred.chain);
	} else {
		record_print_fields(out, record);
		output_char(out, '\n');
	}
}

struct error *dump_print(struct output *out, struct reader *reader)
{
	CLEANUP(record_stats_deinit) struct record_stats stats = {};

	for (const struct record *record;;) {
		TRY(reader_next(reader, &record));
		if (!record)
			break;
		record_stats_add(&stats, record);
		print_record(out, reader, record);
	}
	record_stats_print(out, &stats, reader_recording(reader));
	return NULL;
}
