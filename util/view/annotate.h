/* The text of perf annotate. */
#pragma once

#include "util/profile/annotation.h"

struct annotate_style {
	/* In place of percentages. */
	bool show_samples;
	bool show_period;
};

void annotate_print(struct output *out, const struct annotation *annotation,
		    const struct channel *channel, struct annotate_style style);
