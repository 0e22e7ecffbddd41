/* The options that each add one field to samples. */
#pragma once

#include "util/event/event.h"

struct sample_fields {
	bool weight;
	bool transaction;
	bool physical_address;
	bool data_page_size;
	bool code_page_size;
	bool identifier;
	bool cgroup;
	enum choice period;
	/* A bit for each register, by the kernel's numbers. */
	u64 interrupt_registers;
	u64 user_registers;
};

extern const struct option_spec sample_field_option_table[];

/* Adds the fields, except the identifier, to an attr whose rate and call chains are settled. */
void sample_fields_apply(const struct sample_fields *fields, struct perf_event_attr *attr);
