#include "util/profile/stack_builder.h"

#define BATCH_SIZE ((size_t)256 << 10)

/* `count` frames or tips follow. */
struct request {
	enum {
		REQUEST_ROOT,
		REQUEST_EXTEND,
		REQUEST_WEIGH
	} kind;
	u32 tag_or_root;
	u32 thread;
	u32 count;
};

static size_t payload_size(const struct request *request)
{
	return request->count * (request->kind == REQUEST_WEIGH ? sizeof(struct tip) : sizeof(u32));
}

static void weigh(struct stack_builder *builder, const struct tip *tips, size_t count)
{
	struct stacks *stacks = &builder->stacks;
	const u32 *stack_of = builder->stack_of_ticket.items;

	for (size_t i = 0; i < count; i++)
		stacks_prefetch(stacks, stack_of[tips[i].ticket], tips[i].frame, PREFETCH_SLOT);
	for (size_t i = 0; i < count; i++)
		stacks_prefetch(stacks, stack_of[tips[i].ticket], tips[i].frame, PREFETCH_ITEM);
	for (size_t i = 0; i < count; i++) {
		u32 stack = stacks_extend(stacks, stack_of[tips[i].ticket], &tips[i].frame, 1);

		weight_add(&stacks->nodes.items[stack].self, tips[i].weight);
		if (builder->lists_tips)
			vec_push(&builder->stack_of_tip, stack);
		if (builder->timeline)
			timeline_add(builder->timeline, stack, tips[i].time_ns,
				     tips[i].weight.period);
	}
}

static void serve(void *context, const char *bytes, size_t size)
{
	struct stack_builder *builder = context;

	for (const char *at = bytes; at < bytes + size;) {
		const struct request *request = (const struct request *)at;
		const void *payload = request + 1;

		at += sizeof(*request) + ALIGN_UP(payload_size(request), sizeof(u64));
		if (request->kind == REQUEST_WEIGH)
			weigh(builder, payload, request->count);
		else if (request->kind == REQUEST_ROOT)
			vec_push(&builder->stack_of_ticket,
				 stacks_root(&builder->stacks, request->tag_or_root));
		else
			vec_push(&builder->stack_of_ticket,
				 stacks_extend_like(
					 &builder->stacks,
					 &builder->memos[request->thread % STACK_MEMOS],
					 builder->stack_of_ticket.items[request->tag_or_root],
					 payload, request->count));
	}
}

static void send_request(struct stack_builder *builder, struct request request, const void *payload)
{
	struct output *batch = &builder->relay.filling;

	output_bytes(batch, &request, sizeof(request));
	output_bytes(batch, payload, payload_size(&request));
	output_repeat(batch, '\0', (long)(-payload_size(&request) % sizeof(u64)));
	if (output_size(batch) >= BATCH_SIZE)
		relay_pass(&builder->relay);
}

void stack_builder_init(struct stack_builder *builder)
{
	*builder = (struct stack_builder){};
	relay_init(&builder->relay, serve, builder);
}

void stack_builder_deinit(struct stack_builder *builder)
{
	stack_builder_finish(builder);
	stacks_deinit(&builder->stacks);
	vec_deinit(&builder->stack_of_tip);
}

u32 stack_builder_root(struct stack_builder *builder, u32 tag)
{
	send_request(builder, (struct request){ REQUEST_ROOT, tag, 0, 0 }, NULL);
	return builder->ticket_count++;
}

u32 stack_builder_extend(struct stack_builder *builder, u32 root, u32 thread, const u32 *frames,
			 size_t count)
{
	send_request(builder, (struct request){ REQUEST_EXTEND, root, thread, (u32)count }, frames);
	return builder->ticket_count++;
}

void stack_builder_weigh(struct stack_builder *builder, const struct tip *tips, size_t count)
{
	send_request(builder, (struct request){ REQUEST_WEIGH, 0, 0, (u32)count }, tips);
}

void stack_builder_finish(struct stack_builder *builder)
{
	relay_finish(&builder->relay);
	vec_deinit(&builder->stack_of_ticket);
	for (size_t i = 0; i < STACK_MEMOS; i++)
		vec_deinit(&builder->memos[i].frames);
}
