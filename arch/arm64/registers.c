#include <elf.h>

#include "arch/arch.h"

/* mov x8, #139; svc #0 */
#define SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4"
/* DWARF, samples and signal frames all have x0 to x30, sp and pc in that order. */
#define SAME(number)           \
	{                      \
		number, number \
	}

static const char *const names[64] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
};

static const struct arch_register registers[] = {
	SAME(0),  SAME(1),  SAME(2),  SAME(3),	SAME(4),  SAME(5),  SAME(6),  SAME(7),	SAME(8),
	SAME(9),  SAME(10), SAME(11), SAME(12), SAME(13), SAME(14), SAME(15), SAME(16), SAME(17),
	SAME(18), SAME(19), SAME(20), SAME(21), SAME(22), SAME(23), SAME(24), SAME(25), SAME(26),
	SAME(27), SAME(28), SAME(29), SAME(30), SAME(31), SAME(32),
};

const struct arch arch_arm64 = {
	.register_names = names,
	.elf_machine = EM_AARCH64,
	.registers = registers,
	.register_count = ARRAY_SIZE(registers),
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.link_register = 30,
	.signs_addresses = true,
	.sigreturn = CODE_PATTERN(SIGRETURN, 0, 0),
	/* After the siginfo, the start of struct ucontext, and the fault address. */
	.signal_registers_offset = 128 + 176 + 8,
};
