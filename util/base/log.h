/*
 * Messages on standard error, one call to a message. Each adds its own newline and escapes control
 * characters, so names from a recording can be passed as they are. Any thread may call these.
 */
#pragma once

#include "util/base/types.h"

enum log_level {
	LOG_QUIET = -1,
	LOG_NORMAL,
	LOG_VERBOSE,
};

extern enum log_level log_level;

/* Why a command failed. Printed at every level. */
PRINTF_LIKE(1, 2) void log_error(const char *format, ...);
/* Something that makes a result incomplete. Printed at every level. */
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);
/* A status line, as it is. Dropped under -q. */
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);
/* Advice for a person: only on a terminal, and not under -q. */
PRINTF_LIKE(1, 2) void log_hint(const char *format, ...);
/* Only under -v. */
PRINTF_LIKE(1, 2) void log_debug(const char *format, ...);

/* While something else has the terminal: keeps the messages for it until log_release. */
void log_hold(void);
void log_release(void);
bool log_is_held(void);
/* The messages that are being held. The caller frees them. */
char *log_held_text(void);
