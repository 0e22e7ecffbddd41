/* What the dynamic linker puts in the GOT. Code built without a PLT calls through its slots. */
#pragma once

#include "util/base/intern.h"
#include "util/symbol/elf_file.h"

struct got_slot {
	/* Mangled, and borrowed from the file. NULL for an address within the file. */
	const char *name;
	u64 target_elf_addr;
};

/* A zeroed one is empty. */
struct got {
	INTERN(u64) elf_addrs;
	VEC(struct got_slot) slots;
};

void got_read(struct got *got, Elf *elf);
void got_deinit(struct got *got);
/* NULL unless a slot is at the address. */
const struct got_slot *got_find(const struct got *got, u64 elf_addr);
