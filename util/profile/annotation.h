/*
 * One function as a listing: its instructions in order of address, each run of them under the line
 * of source that it came from, with the samples that fell on each. All text is safe to print.
 */
#pragma once

#include "util/profile/profile.h"

/* What the profile must have been read with. Other details do no harm. */
#define ANNOTATION_DETAIL (DETAIL_SYMBOL | DETAIL_ADDRESS)
/* Jumps are drawn side by side in at most this many columns. */
#define MAX_JUMP_LANES 8

struct annotation_options {
	bool no_source;
	/* For x86, in place of AT&T's. */
	bool intel_syntax;
	/* A folder to look for source files under, or NULL. */
	const char *source_prefix;
};

struct annotation_line {
	/* A line of source has the weight of the instructions under it. */
	bool is_source;
	/* An instruction, or the source, which is "" if its file cannot be read. No tabs. */
	const char *text;
	struct weight weight;

	/* For an instruction: its address as objdump shows it. */
	u64 elf_addr;
	/* The index of the line that it jumps to within this function, or NO_ID. */
	u32 jump_to;
	bool is_jump_target;

	/* Where the code comes from, or NULL; and the function that was inlined there, or NULL. */
	const char *file;
	u32 line;
	const char *inlined;

	/* The jumps that start, end or pass here: UTF-8, as wide on every line. */
	const char *arrows;
};

struct annotation {
	const struct frame *function;
	/* Of the samples taken in the function. Lines are shares of this. */
	struct weight total;
	VEC(struct annotation_line) lines;
	/* The index of the heaviest instruction. */
	u32 hottest;
	/* A source file that was modified after the recording, or NULL. */
	const char *newer_source;
	struct arena arena;
};

/*
 * Lists the function of a frame, with one channel's samples. Fails, saying why, if the code that
 * ran cannot be had. The annotation must be zeroed beforehand, and needs annotation_deinit even
 * then.
 */
MUST_CHECK struct error *annotation_init(struct annotation *annotation,
					 const struct profile *profile, u32 frame, u32 channel,
					 const struct annotation_options *options);
void annotation_deinit(struct annotation *annotation);

/* For intel_syntax. */
option_setter option_set_syntax;
