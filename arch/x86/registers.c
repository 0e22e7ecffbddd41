#include <elf.h>

#include "arch/arch.h"

/* mov $15, %rax; syscall */
#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
/* push %rbp; mov %rsp, %rbp */
#define PROLOGUE "\x55\x48\x89\xe5"
#define ENDBR64 "\xf3\x0f\x1e\xfa"
/* pop %rbp; ret */
#define EPILOGUE "\x5d\xc3"
#define LEAVE_RET "\xc9\xc3"
/* syscall; test %rax, %rax; jl */
#define CLONE_CALL "\x0f\x05\x48\x85\xc0\x7c"
/* je over the next; ret */
#define CLONE_RETURN "\x74\x01\xc3"

static const char *const names[64] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

static const struct arch_register registers[] = {
	/* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp */
	{ 0, 13 },
	{ 3, 12 },
	{ 2, 14 },
	{ 1, 11 },
	{ 4, 9 },
	{ 5, 8 },
	{ 6, 10 },
	{ 7, 15 },
	/* r8 to r15 */
	{ 16, 0 },
	{ 17, 1 },
	{ 18, 2 },
	{ 19, 3 },
	{ 20, 4 },
	{ 21, 5 },
	{ 22, 6 },
	{ 23, 7 },
	/* rip */
	{ 8, 16 },
};

static const struct code_pattern frame_edges[] = {
	CODE_PATTERN(ENDBR64 PROLOGUE, 0, 8), CODE_PATTERN(PROLOGUE, 0, 8),
	CODE_PATTERN(PROLOGUE, 1, 16),	      CODE_PATTERN(EPILOGUE, 1, 8),
	CODE_PATTERN(LEAVE_RET, 1, 8),
};

const struct arch arch_x86_64 = {
	.register_names = names,
	.elf_machine = EM_X86_64,
	.registers = registers,
	.register_count = ARRAY_SIZE(registers),
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.sigreturn = CODE_PATTERN(SIGRETURN, 0, 0),
	/* uc_mcontext in struct ucontext. */
	.signal_registers_offset = 40,
	.frame_edges = frame_edges,
	.frame_edge_count = ARRAY_SIZE(frame_edges),
	.clone_call = CODE_PATTERN(CLONE_CALL, 0, 8),
	.clone_return = CODE_PATTERN(CLONE_RETURN, 0, 8),
	.result_register = 0,
};

const struct arch arch_i386 = { .register_names = names };
