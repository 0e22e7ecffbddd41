/* Flame graphs, as one offline HTML page or as an SVG picture. */
#pragma once

#include "util/data/writer_destination.h"
#include "util/profile/flame_names.h"

/* What a profile should keep for a differential graph. */
#define FLAME_DIFF_DETAIL (DETAIL_SYMBOL | DETAIL_CHAIN | DETAIL_INLINE)

struct flame_options {
	/* Ends in .html or .svg, or is "-" for HTML on standard output. */
	const char *path;
	/* Any text. */
	const char *title;
	bool inverted;
};

/* For the field `path`. */
option_setter option_set_flame_path;

/* Comes before the work, so that a path that cannot be written wastes none. */
MUST_CHECK struct error *flame_open(struct destination *destination, const char *path);

/* A page starts at the side's event and also holds the profile's others. The file has mode 0600. */
MUST_CHECK struct error *flame_write(struct destination *destination,
				     const struct flame_options *options, struct flame_side side);

/*
 * The old and the new side, matched by name and coloured by change. Each side's periods are divided
 * by the number of runs that it is the sum of.
 */
MUST_CHECK struct error *flame_write_diff(struct destination *destination,
					  const struct flame_options *options,
					  const struct flame_side sides[2], const u32 runs[2]);
