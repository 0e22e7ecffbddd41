/* What a recording says about itself, as comment lines: `report --header` and `script --header`. */
#pragma once

#include "util/base/output.h"
#include "util/data/recording.h"

/* Without `all_features`, the long ones (topologies and caches) are only named. */
void header_print(struct output *out, const struct recording *recording, bool all_features);
