#include "binary/scopes.h"

enum {
	/* Deeper entries are not looked at. Skipping an entry costs its size, so this bounds the work.
	 */
	MAX_NESTING = 512,
	/* A copy refers to an abstract instance, and that to a declaration. More may be a loop. */
	MAX_REFERENCES = 8,
};

struct descent {
	struct scopes *scopes;
	const struct unit *unit;
	probe_vec *probes;
	size_t unplaced; /* probes that have no scope yet */
	/* Functions may also be defined inside types and inside other functions. That is rare, and
	 * types are most of a unit, so those are searched only for the probes that are left over. */
	bool thorough;
};

static struct span linkage_name(const struct unit *unit, struct die die)
{
	struct span name = die_text(unit, die, DW_AT_linkage_name);
	return name.size ? name : die_text(unit, die, DW_AT_MIPS_linkage_name);
}

/* Gathers a function's attributes from an entry and from those that it refers to. */
static struct scope_function describe(const struct unit *unit, struct die_place place)
{
	struct span name = SPAN(""), linkage = SPAN("");
	uint64_t line = 0;
	for (int hops = 0; hops < MAX_REFERENCES; hops++) {
		AUTO_DIE struct die die = die_at(place.reader, place.offset);
		if (!die.handle)
			break;
		if (!linkage.size)
			linkage = linkage_name(unit, die);
		if (!linkage.size && !name.size)
			name = die_text(unit, die, DW_AT_name);
		if (!line)
			die_number(unit, die, DW_AT_decl_line, &line);
		if ((linkage.size && line) || !(die_reference(unit, die, DW_AT_abstract_origin, &place) ||
		                                die_reference(unit, die, DW_AT_specification, &place)))
			break;
	}
	return (struct scope_function){linkage.size ? linkage : name, line};
}

static struct cprof_error *find_function(struct descent *descent, struct die die, uint32_t *ret)
{
	struct scopes *scopes = descent->scopes;
	const struct unit *unit = descent->unit;
	/* Copies share their origin's description, but for a constructor's variants. */
	struct die_place place = {die.reader, die_offset(die)};
	if (die_tag(die) == DW_TAG_inlined_subroutine || !linkage_name(unit, die).size)
		die_reference(unit, die, DW_AT_abstract_origin, &place);
	uint64_t *known =
	    map_put(&scopes->function_at, place.offset << 1 | (place.reader != die.reader));
	TRY_ALLOC(known);
	if (!*known) {
		TRY_ALLOC(vec_push(&scopes->functions, describe(unit, place)));
		*known = scopes->functions.len - 1;
	}
	*ret = *known;
	return NULL;
}

/* Gives the next scope to the probes in the ranges that belong to the function `outermost`, or to
 * none if that is 0. Returns how many there are. */
static size_t claim_probes(struct descent *descent, uint32_t outermost)
{
	const struct scopes *scopes = descent->scopes;
	probe_vec *probes = descent->probes;
	uint32_t scope = scopes->list.len;
	size_t count = 0;
	vec_each (range, &scopes->ranges) {
		for (size_t i = probes_from(probes, range->start);
		     i < probes->len && probes->items[i].address < range->end; i++) {
			struct probe *probe = &probes->items[i];
			if (probe->scope != scope && scopes->list.items[probe->scope].outermost == outermost) {
				probe->scope = scope;
				count++;
			}
		}
	}
	return count;
}

static uint32_t call_number(const struct unit *unit, struct die die, unsigned attribute,
                            uint64_t otherwise)
{
	die_number(unit, die, attribute, &otherwise);
	return otherwise;
}

/* Adds a scope for an entry if any probe is in it. *ret is 0 otherwise. */
static struct cprof_error *add_scope(struct descent *descent, struct die die, uint32_t caller,
                                     uint32_t *ret)
{
	struct scopes *scopes = descent->scopes;
	const struct unit *unit = descent->unit;
	*ret = 0;
	TRY(ranges_of(unit, die, &scopes->ranges));
	struct scope scope = {.caller = caller, .outermost = scopes->list.items[caller].outermost};
	size_t claimed = claim_probes(descent, scope.outermost);
	if (!claimed)
		return NULL;
	*ret = scopes->list.len;
	if (caller) {
		scope.call.file = call_number(unit, die, DW_AT_call_file, UINT32_MAX);
		scope.call.line = call_number(unit, die, DW_AT_call_line, 0);
		scope.call.column = call_number(unit, die, DW_AT_call_column, 0);
	} else {
		scope.outermost = *ret;
		descent->unplaced -= claimed;
	}
	TRY(find_function(descent, die, &scope.function));
	TRY_ALLOC(vec_push(&scopes->list, scope));
	return NULL;
}

/* Looks at an entry inside *scope. Tells whether to go on to its children, and in which scope. */
static struct cprof_error *visit(struct descent *descent, struct die die, uint32_t *scope,
                                 bool *enter)
{
	unsigned tag = die_tag(die);
	if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && *scope)) {
		TRY(add_scope(descent, die, tag == DW_TAG_subprogram ? 0 : *scope, scope));
		*enter = *scope || descent->thorough;
	} else {
		*enter = descent->thorough || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		         tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		         tag == DW_TAG_catch_block;
	}
	return NULL;
}

struct level {
	struct die die;
	uint32_t scope; /* that the entry is in */
};

static struct cprof_error *descend(struct descent *descent, struct die root)
{
	struct level levels[MAX_NESTING];
	size_t depth = 0;
	struct cprof_error *err = NULL;
	levels[0] = (struct level){die_child(root)};
	for (;;) {
		struct level *level = &levels[depth];
		if (level->die.handle && !err && (level->scope || descent->unplaced)) {
			uint32_t scope = level->scope;
			bool enter = false;
			err = visit(descent, level->die, &scope, &enter);
			if (enter && depth + 1 < MAX_NESTING) {
				levels[++depth] = (struct level){die_child(level->die), scope};
				continue;
			}
		} else {
			die_release(&level->die);
			if (!depth)
				return err;
			level = &levels[--depth];
		}
		AUTO_DIE struct die done = level->die;
		level->die = die_sibling(done);
	}
}

struct cprof_error *scopes_find(struct scopes *scopes, const struct unit *unit, struct die root,
                                probe_vec *probes)
{
	scopes->list.len = scopes->functions.len = 0;
	map_clear(&scopes->function_at);
	TRY_ALLOC(vec_resize(&scopes->list, 1) && vec_resize(&scopes->functions, 1));
	struct descent descent = {scopes, unit, probes, probes->len};
	TRY(descend(&descent, root));
	descent.thorough = true;
	return descent.unplaced ? descend(&descent, root) : NULL;
}

void scopes_deinit(struct scopes *scopes)
{
	vec_free(&scopes->list);
	vec_free(&scopes->functions);
	map_deinit(&scopes->function_at);
	vec_free(&scopes->ranges);
}
