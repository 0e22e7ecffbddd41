/* The fields of `perf script` that the CPU fills in: branches, registers and memory accesses. */
#include "arch/arch.h"
#include "util/view/script/line.h"

static void print_branch_end(struct script_line *line, u64 addr)
{
	field_set fields = line->layout->fields;
	bool plain = fields & FIELD(BRSTACK);
	const struct map *map = plain && !(fields & FIELD(DSO)) ? NULL : line_find_map(line, addr);

	if (!plain && fields & FIELD(BRSTACKSYM)) {
		print_symbol_at(line->out, map, addr, true);
	} else {
		if (!plain && map)
			addr -= map->object->spec.kind == OBJECT_KERNEL ? map->start : map->bias;
		output_str(line->out, "0x");
		output_hex(line->out, addr, 0);
	}
	if (fields & FIELD(DSO))
		print_object_of(line->out, map);
}

static const char *branch_type_name(const struct branch *branch)
{
	/* By PERF_BR_*, and then by PERF_BR_NEW_*. */
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const new_types[16] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};

	return types[branch_type(branch)] ?: new_types[branch->flags >> 26 & 0xf] ?: "";
}

static void print_branch_flags(struct output *out, const struct branch *branch)
{
	if (branch->flags & (BRANCH_PREDICTED | BRANCH_MISPREDICTED))
		output_str(out, branch->flags & BRANCH_PREDICTED ? "/P" : "/M");
	else
		output_str(out, "/-");
	output_str(out, branch->flags & BRANCH_IN_TX ? "/X" : "/-");
	output_str(out, branch->flags & BRANCH_ABORT ? "/A/" : "/-/");
	output_u64(out, branch_cycles(branch), 0);
	output_char(out, '/');
	output_str(out, branch_type_name(branch));
	output_char(out, ' ');
}

/* Of brstack, brstacksym and brstackoff, the first that was asked for. */
void print_branches(struct script_line *line)
{
	const struct sample *sample = &line->record->sample;
	bool named =
		(line->layout->fields & (FIELD(BRSTACK) | FIELD(BRSTACKSYM))) == FIELD(BRSTACKSYM);

	for (size_t i = 0; i < sample->branch_count; i++) {
		if (!named)
			output_char(line->out, ' ');
		print_branch_end(line, sample->branches[i].from);
		output_char(line->out, '/');
		print_branch_end(line, sample->branches[i].to);
		print_branch_flags(line->out, &sample->branches[i]);
	}
}

static void print_registers(struct script_line *line, const struct registers *registers)
{
	const struct arch *arch = arch_find(recording_string(line->recording, FEATURE_ARCH));
	u64 mask = registers->mask;

	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	output_str(line->out, " ABI:");
	output_u64(line->out, registers->abi, 0);
	output_char(line->out, ' ');
	for (const unaligned_u64 *value = registers->values; mask; mask &= mask - 1) {
		const char *name = arch ? arch->register_names[__builtin_ctzll(mask)] : NULL;

		output_padded(line->out, name ?: "unknown", 5);
		output_str(line->out, ":0x");
		output_hex(line->out, *value++, 0);
		output_char(line->out, ' ');
	}
}

void print_intr_regs(struct script_line *line)
{
	print_registers(line, &line->record->sample.extras.intr_regs);
}

void print_user_regs(struct script_line *line)
{
	print_registers(line, &line->record->sample.extras.user_regs);
}

/* Names for the bits of one part of union perf_mem_data_src, lowest first. Ends with NULL. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns whether it wrote any. */
static bool print_bit_names(struct output *out, u64 bits, const char *const *names,
			    const char *separator)
{
	bool any = false;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1) {
			output_str(out, any ? separator : "");
			output_str(out, *names);
			any = true;
		}
	}
	return any;
}

/* The level and the TLB parts both start with the bits NA, HIT and MISS. */
static void print_outcome(struct output *out, u64 bits)
{
	output_str(out, bits & PERF_MEM_LVL_HIT ? " hit" : "");
	output_str(out, bits & PERF_MEM_LVL_MISS ? " miss" : "");
}

static void print_memory_level(struct output *out, u64 source)
{
	static const char *const numbered[16] = {
		NULL, "L1",  "L2",  "L3",	 "L4",	    "L5",  "L6",   "L7",
		"L8", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM", "N/A",
	};
	static const char *const distances[8] = {
		NULL, "core, same node ", "node, same socket ", "socket, same board ", "board ",
	};
	const char *level = numbered[source >> PERF_MEM_LVLNUM_SHIFT & 0xf];
	const char *distance = distances[source >> PERF_MEM_HOPS_SHIFT & 7];
	bool remote = source >> PERF_MEM_REMOTE_SHIFT & 1;
	u64 bits = source >> PERF_MEM_LVL_SHIFT;
	bool listed = false;

	output_str(out, remote ? "Remote " : "");
	if (distance)
		output_str(out, distance);
	else
		listed = print_bit_names(out, (bits & PERF_MEM_LVL_NA) | (bits >> 3 << 1),
					 NAMES("N/A", "L1", "LFB/MAB", "L2", "L3", "Local RAM",
					       "Remote RAM (1 hop)", "Remote RAM (2 hops)",
					       "Remote Cache (1 hop)", "Remote Cache (2 hops)",
					       "I/O", "Uncached"),
					 " or ");
	output_str(out, listed && level ? " or " : "");
	output_str(out, level ?: listed || distance || remote ? "" : "N/A");
	print_outcome(out, bits);
}

/* The name of the lowest bit that is set, or "No". */
static void print_first_name(struct output *out, u64 bits, const char *const *names)
{
	if (!print_bit_names(out, bits & -bits, names, ""))
		output_str(out, "No");
}

void print_data_src(struct script_line *line)
{
	u64 source = line->record->sample.extras.data_src;
	u64 snoop = (source >> PERF_MEM_SNOOP_SHIFT & 0x1f) | source >> PERF_MEM_SNOOPX_SHIFT << 5;
	u64 tlb = source >> PERF_MEM_TLB_SHIFT;
	u64 block = source >> PERF_MEM_BLK_SHIFT;
	struct output *out = line->out;

	output_hex(out, source, 16);
	output_str(out, " |OP ");
	print_first_name(out, source >> PERF_MEM_OP_SHIFT,
			 NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"));
	output_str(out, "|LVL ");
	print_memory_level(out, source);
	output_str(out, "|SNP ");
	if (!print_bit_names(out, snoop, NAMES("N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"),
			     " or "))
		output_str(out, "N/A");
	output_str(out, "|TLB ");
	if (!print_bit_names(out, (tlb & PERF_MEM_TLB_NA) | (tlb >> 3 << 1),
			     NAMES("N/A", "L1", "L2", "Walker", "Fault"), " or "))
		output_str(out, "N/A");
	print_outcome(out, tlb);
	output_str(out, "|LCK ");
	print_first_name(out, source >> PERF_MEM_LOCK_SHIFT, NAMES("N/A", "Yes"));
	output_str(out, "|BLK  ");
	if (block & PERF_MEM_BLK_NA ||
	    !print_bit_names(out, block >> 1, NAMES("Data", "Addr"), " "))
		output_str(out, "N/A");
}
