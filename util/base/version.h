/* The version that `perf version` prints and recordings carry. */
#pragma once

#define PERF_VERSION "0.1.0"
