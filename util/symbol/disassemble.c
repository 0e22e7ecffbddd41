#include "util/symbol/disassemble.h"

/* bfd.h insists on the name of the package that includes it. */
#define PACKAGE "perf"
#include <dis-asm.h>
#include <inttypes.h>

#include "util/base/output.h"
#include "util/base/text.h"
#include "util/symbol/demangle.h"
#include "util/symbol/elf_symbols.h"
#include "util/symbol/got.h"

struct machine {
	u16 elf_machine;
	enum bfd_architecture arch;
	unsigned long mach;
	/* The instructions that have an address for an operand and are not jumps. */
	const char *not_jumps[4];
};

/* libopcodes knows only those of the host that it was built for. */
static const struct machine machines[] = {
	{ EM_X86_64, bfd_arch_i386, bfd_mach_x86_64, { "call" } },
	{ EM_386, bfd_arch_i386, bfd_mach_i386_i386, { "call" } },
	{ EM_AARCH64, bfd_arch_aarch64, bfd_mach_aarch64, { "bl\t", "adr", "ldr" } },
};

struct decoder {
	struct object *object;
	Elf *elf;
	const struct machine *machine;
	segment_list segments;
	struct got got;
	bool intel_syntax;
	/* Of the instruction being decoded. */
	struct output text;
	bool in_comment;
	u64 jump_addr;
};

static void decoder_deinit(struct decoder *decoder)
{
	elf_end(decoder->elf);
	vec_deinit(&decoder->segments);
	got_deinit(&decoder->got);
	output_deinit(&decoder->text);
}

PRINTF_LIKE(2, 0) static int add_piece(struct decoder *decoder, const char *format, va_list args)
{
	AUTO_FREE char *piece = xvasprintf(format, args);

	output_str(&decoder->text, piece);
	return (int)strlen(piece);
}

PRINTF_LIKE(2, 3) static int add_plain(void *decoder, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	int length = add_piece(decoder, format, args);

	va_end(args);
	return length;
}

PRINTF_LIKE(3, 4)
static int add_styled(void *stream, enum disassembler_style style, const char *format, ...)
{
	struct decoder *decoder = stream;
	va_list args;

	decoder->in_comment |= style == dis_style_comment_start;
	va_start(args, format);

	int length = add_piece(decoder, format, args);

	va_end(args);
	return length;
}

/* Whether an address that follows the text so far is where a jump goes. */
static bool is_jump(struct decoder *decoder)
{
	for (const char *const *word = decoder->machine->not_jumps; *word; word++)
		if (strstr(output_string(&decoder->text), *word))
			return false;
	return !decoder->in_comment;
}

/* Adds " <NAME+OFFSETsuffix>" if a symbol holds the address. */
static void add_symbol(struct decoder *decoder, u64 elf_addr, const char *suffix)
{
	const struct symbol *symbol = NULL;
	u64 offset = 0;

	if (segments_file_offset(&decoder->segments, elf_addr, &offset))
		symbol = object_find_symbol(decoder->object, offset);
	if (!symbol)
		return;
	output_printf(&decoder->text, " <%s", object_symbol_name(decoder->object, symbol));
	if (offset != symbol->start)
		output_printf(&decoder->text, "+%#" PRIx64, offset - symbol->start);
	output_printf(&decoder->text, "%s>", suffix);
}

static void add_address(bfd_vma elf_addr, struct disassemble_info *info)
{
	struct decoder *decoder = info->stream;
	struct output *text = &decoder->text;
	const struct got_slot *slot = got_find(&decoder->got, elf_addr);

	if (is_jump(decoder))
		decoder->jump_addr = elf_addr;
	output_hex(text, elf_addr, 0);
	if (!slot) {
		add_symbol(decoder, elf_addr, "");
	} else if (!slot->name) {
		add_symbol(decoder, slot->target_elf_addr, "@got");
	} else {
		output_str(text, " <");
		if (!demangle(text, slot->name, strlen(slot->name)))
			output_str(text, slot->name);
		output_str(text, "@got>");
	}
}

/* The last instruction runs past the end of the function. */
static void add_cut_mark(int status, bfd_vma elf_addr, struct disassemble_info *info)
{
	add_plain(info->stream, "(bad)");
}

static const char *take_text(struct decoder *decoder, struct arena *arena)
{
	output_string(&decoder->text);
	for (char *tab = decoder->text.start; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	output_clear(&decoder->text);
	return text_escape(arena, text_trim(decoder->text.start));
}

static void decode(struct disassembly *disassembly, struct decoder *decoder,
		   disassembler_ftype decode_one, struct disassemble_info *info, u64 object_addr)
{
	for (size_t done = 0; done < info->buffer_length;) {
		decoder->in_comment = false;
		decoder->jump_addr = 0;

		int size = decode_one(info->buffer_vma + done, info);

		vec_push(&disassembly->instructions,
			 { object_addr + done, info->buffer_vma + done,
			   take_text(decoder, &disassembly->arena), decoder->jump_addr });
		done += (size_t)MAX(size, 1);
	}
}

static disassembler_ftype choose_machine(struct decoder *decoder, Elf *elf)
{
	GElf_Ehdr header;

	for (size_t i = 0; gelf_getehdr(elf, &header) && i < ARRAY_SIZE(machines); i++) {
		if (machines[i].elf_machine == header.e_machine) {
			decoder->machine = &machines[i];
			return disassembler(machines[i].arch, false, machines[i].mach, NULL);
		}
	}
	return NULL;
}

static void decode_range(struct disassembly *disassembly, struct decoder *decoder,
			 disassembler_ftype decode_one, struct cursor code, u64 object_addr,
			 u64 elf_addr)
{
	struct disassemble_info info;

	init_disassemble_info(&info, decoder, add_plain, add_styled);
	info.arch = decoder->machine->arch;
	info.mach = decoder->machine->mach;
	info.endian = info.endian_code = BFD_ENDIAN_LITTLE;
	info.buffer = (bfd_byte *)code.at;
	info.buffer_length = cursor_left(&code);
	info.buffer_vma = elf_addr;
	info.print_address_func = add_address;
	info.memory_error_func = add_cut_mark;
	info.disassembler_options =
		decoder->intel_syntax && info.arch == bfd_arch_i386 ? "intel" : NULL;
	disassemble_init_for_target(&info);
	decode(disassembly, decoder, decode_one, &info, object_addr);
	disassemble_free_target(&info);
}

void disassemble_bytes(struct disassembly *disassembly, Elf *elf, u64 file_offset, u64 elf_addr,
		       u64 size)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { .text = output_for_memory() };
	disassembler_ftype decode_one = choose_machine(&decoder, elf);

	if (decode_one)
		decode_range(disassembly, &decoder, decode_one,
			     elf_file_bytes(elf, file_offset, size), file_offset, elf_addr);
}

struct error *disassemble(struct disassembly *disassembly, struct object *object, u64 object_addr,
			  time_t recorded_at, bool intel_syntax)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { .text = output_for_memory() };
	u64 elf_addr;

	TRY(object_on_disk(object, recorded_at, &disassembly->object));
	decoder.object = disassembly->object;
	decoder.intel_syntax = intel_syntax;
	decoder.elf = object_open_elf(object);

	disassembler_ftype decode_one = choose_machine(&decoder, decoder.elf);
	const struct symbol *symbol = object_find_symbol(object, object_addr);

	if (!decode_one)
		return error_new("%s is for another architecture", object->long_name);
	if (!symbol)
		return error_new("no function of %s holds it", object->long_name);
	segments_read(&decoder.segments, decoder.elf);
	got_read(&decoder.got, decoder.elf);

	struct cursor code = elf_file_bytes(decoder.elf, symbol->start, symbol->size);

	if (!cursor_left(&code) || !segments_elf_addr(&decoder.segments, symbol->start, &elf_addr))
		return error_new("%s does not hold its code", object->long_name);
	decode_range(disassembly, &decoder, decode_one, code, symbol->start, elf_addr);
	return NULL;
}

void disassembly_deinit(struct disassembly *disassembly)
{
	vec_deinit(&disassembly->instructions);
	arena_deinit(&disassembly->arena);
}
