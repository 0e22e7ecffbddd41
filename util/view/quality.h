/* The comment lines that open a report: its quality, and what to do where that is poor. */
#pragma once

#include "util/base/output.h"
#include "util/profile/profile.h"

void quality_print(struct output *out, const struct profile *profile);
