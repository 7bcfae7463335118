#include "record/counts/routine.h"

#define NO_STEP UINT32_MAX

/* How far before an indirect jump the address of its table may be loaded. */
enum { MAX_TABLE_DISTANCE = 8 };

/* An instruction in its function. */
struct step {
	struct instruction instruction;
	enum callee_kind callee;
	bool starts_block, leaves;
	uint32_t block;
};

struct reader {
	const struct elf_file *binary;
	VEC(struct step) steps;
	struct map step_ids;          /* by address */
	struct map data;              /* the addresses that instructions refer to */
	VEC(struct block_edge) jumps; /* between steps */
};

static void reader_deinit(struct reader *reader)
{
	vec_free(&reader->steps);
	map_deinit(&reader->step_ids);
	map_deinit(&reader->data);
	vec_free(&reader->jumps);
}

/* Leaves no steps if some of the code is not instructions. */
static struct cprof_error *decode(struct reader *reader, const struct callees *callees,
                                  const struct symbol *function)
{
	for (uint64_t at = function->start; at < function->end;) {
		struct step step = {0};
		if (!instruction_decode(reader->binary, at, &step.instruction)) {
			reader->steps.len = 0;
			return NULL;
		}
		if (step.instruction.kind == INSTRUCTION_CALL)
			step.callee = callees_classify(callees, &step.instruction);
		uint64_t *id = map_put(&reader->step_ids, at);
		TRY_ALLOC(id && vec_push(&reader->steps, step));
		*id = reader->steps.len - 1;
		TRY_ALLOC(map_put(&reader->data, step.instruction.data));
		at = step.instruction.next;
	}
	return NULL;
}

static uint32_t step_at(const struct reader *reader, uint64_t address)
{
	const uint64_t *id = map_get(&reader->step_ids, address);
	return id ? *id : NO_STEP;
}

static struct cprof_error *add_jump(struct reader *reader, uint32_t from, uint32_t to)
{
	reader->steps.items[to].starts_block = true;
	TRY_ALLOC(vec_push(&reader->jumps, (struct block_edge){from, to}));
	return NULL;
}

/* A table of addresses is indexed in place. Position-independent code loads the address of a table
 * of 32-bit offsets from that address. */
static uint32_t table_target(const struct reader *reader, const struct instruction *load,
                             size_t row)
{
	uint64_t address;
	int32_t offset;
	size_t size = load->indexed ? sizeof(address) : sizeof(offset);
	struct span bytes = elf_file_bytes_at(reader->binary, load->data + row * size);
	if (bytes.size < size || (row && map_get(&reader->data, load->data + row * size)))
		return NO_STEP; /* something else starts here, such as the next table */
	memcpy(load->indexed ? (void *)&address : &offset, bytes.data, size);
	return step_at(reader, load->indexed ? address : load->data + offset);
}

/* Follows the table of a switch, which the nearest instruction that refers to one names. */
static struct cprof_error *add_table_jumps(struct reader *reader, uint32_t from)
{
	for (uint32_t back = 0; back <= MIN(from, MAX_TABLE_DISTANCE); back++) {
		const struct instruction *load = &reader->steps.items[from - back].instruction;
		if (!load->data || table_target(reader, load, 0) == NO_STEP)
			continue;
		for (uint32_t row = 0, to; (to = table_target(reader, load, row)) != NO_STEP; row++)
			TRY(add_jump(reader, from, to));
		return NULL;
	}
	return NULL;
}

static bool ends_block(const struct step *step)
{
	enum instruction_kind kind = step->instruction.kind;
	return kind != INSTRUCTION_PLAIN && kind != INSTRUCTION_NOP && step->callee != CALLEE_HOOK;
}

static struct cprof_error *find_jumps(struct reader *reader)
{
	for (uint32_t from = 0; from < reader->steps.len; from++) {
		struct step *step = &reader->steps.items[from];
		enum instruction_kind kind = step->instruction.kind;
		size_t before = reader->jumps.len;
		if (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH) {
			uint32_t to = step_at(reader, step->instruction.target);
			if (!step->instruction.target)
				TRY(add_table_jumps(reader, from));
			else if (to != NO_STEP)
				TRY(add_jump(reader, from, to));
		}
		step->leaves = kind != INSTRUCTION_CALL && ends_block(step) && reader->jumps.len == before;
	}
	return NULL;
}

static void extend_block(struct block *block, const struct step *step)
{
	block->count++;
	block->is_padding &= step->instruction.kind == INSTRUCTION_NOP;
	block->jumps_to_next = step->instruction.kind == INSTRUCTION_JUMP &&
	                       step->instruction.target == step->instruction.next;
	if (step->callee == CALLEE_HOOK) {
		block->hook = step->instruction.next;
	} else if (step->instruction.kind == INSTRUCTION_CALL) {
		block->end = BLOCK_CALLS;
		block->callee_kind = step->callee;
		block->callee = step->instruction.target;
	} else if (step->leaves) {
		block->end = BLOCK_LEAVES;
	}
}

static bool falls_through(const struct step *step)
{
	enum instruction_kind kind = step->instruction.kind;
	return kind != INSTRUCTION_JUMP && kind != INSTRUCTION_RETURN && kind != INSTRUCTION_TRAP &&
	       step->callee != CALLEE_NEVER_RETURNS;
}

static struct cprof_error *make_blocks(struct reader *reader, struct routine *routine)
{
	for (uint32_t id = 0; id < reader->steps.len; id++) {
		struct step *step = &reader->steps.items[id];
		if (!id || step->starts_block || ends_block(step - 1) ||
		    (step->callee == CALLEE_HOOK && vec_last(&routine->blocks).hook)) {
			TRY_ALLOC(vec_push(&routine->blocks, (struct block){.first = id, .is_padding = true}));
			if (id && falls_through(step - 1))
				TRY(add_jump(reader, id - 1, id));
		}
		step->block = routine->blocks.len - 1;
		extend_block(&vec_last(&routine->blocks), step);
		TRY_ALLOC(vec_push(&routine->instructions, step->instruction.address));
	}
	return NULL;
}

/* Two edges between the same blocks could not be told apart, and so never be inferred. */
static struct cprof_error *make_edges(const struct reader *reader, struct routine *routine)
{
	CLEANUP(map_deinit) struct map seen = {0};
	vec_each (jump, &reader->jumps) {
		struct block_edge edge = {reader->steps.items[jump->from].block,
		                          reader->steps.items[jump->to].block};
		uint64_t *times = map_put(&seen, map_pair(edge.from, edge.to));
		TRY_ALLOC(times && ((*times)++ || vec_push(&routine->edges, edge)));
		routine->blocks.items[edge.to].has_way_in = true;
	}
	return NULL;
}

struct cprof_error *routine_read(struct routine *routine, const struct callees *callees,
                                 const struct symbol *function)
{
	CLEANUP(reader_deinit) struct reader reader = {callees->module->files.binary};
	TRY(decode(&reader, callees, function));
	TRY(find_jumps(&reader));
	TRY(make_blocks(&reader, routine));
	return make_edges(&reader, routine);
}

void routine_deinit(struct routine *routine)
{
	vec_free(&routine->instructions);
	vec_free(&routine->blocks);
	vec_free(&routine->edges);
}
