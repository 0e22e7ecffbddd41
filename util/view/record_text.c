#include "util/view/record_text.h"

#include <inttypes.h>
#include <sys/mman.h>

static void print_mapped_file(struct output *out, const struct mmap_record *map)
{
	char build_id[BUILD_ID_TEXT_SIZE];

	if (map->build_id.size)
		output_printf(out, " <%s>", build_id_format(&map->build_id, build_id));
	else
		output_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map->major, map->minor,
			      map->inode, map->inode_generation);
	output_printf(out, "]: %c%c%c%c ", map->prot & PROT_READ ? 'r' : '-',
		      map->prot & PROT_WRITE ? 'w' : '-', map->prot & PROT_EXEC ? 'x' : '-',
		      map->flags & MAP_SHARED ? 's' : 'p');
}

static void print_mmap(struct output *out, const struct record *record)
{
	const struct mmap_record *map = &record->mmap;

	output_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map->pid, map->tid,
		      map->start, map->size, map->file_offset);
	if (record->type == PERF_RECORD_MMAP2)
		print_mapped_file(out, map);
	else
		output_str(out, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	output_text(out, map->path);
}

static void print_comm(struct output *out, const struct record *record)
{
	output_str(out, record->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	output_text(out, record->comm.name);
	output_printf(out, ":%d/%d", record->comm.pid, record->comm.tid);
}

static void print_switch(struct output *out, const struct record *record)
{
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (!leaves)
		output_str(out, " IN         ");
	else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		output_str(out, " OUT preempt");
	else
		output_str(out, " OUT        ");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		output_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev",
			      record->context_switch.other_pid, record->context_switch.other_tid);
}

static void print_ksymbol(struct output *out, const struct ksymbol_record *symbol)
{
	output_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol->start,
		      symbol->size, symbol->type, symbol->flags);
	output_text(out, symbol->name);
}

void record_print_fields(struct output *out, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		print_mmap(out, record);
		break;
	case PERF_RECORD_COMM:
		print_comm(out, record);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		output_printf(out, "(%d:%d):(%d:%d)", record->task.pid, record->task.tid,
			      record->task.parent_pid, record->task.parent_tid);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		print_switch(out, record);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		output_printf(out, " lost %" PRIu64, record->lost.count);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		output_printf(out, ": id:%" PRIu64 ": stream_id:%" PRIu64, record->throttle.id,
			      record->throttle.stream_id);
		break;
	case PERF_RECORD_KSYMBOL:
		print_ksymbol(out, &record->ksymbol);
		break;
	default:
		break;
	}
}
