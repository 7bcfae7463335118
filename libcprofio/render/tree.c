#include "analysis/tree.h"
#include "render/report.h"

#include <stdio.h>

enum { TOTAL, SELF = TOTAL + TALLY_CELLS, SHARE = SELF + TALLY_CELLS, DEPTH, KIND, NAME, OWN };

struct tree_line {
	uint32_t node, parent;
	uint32_t depth;
	bool is_self;
};

typedef VEC(struct tree_line) tree_lines;

struct tree_view {
	struct report report;
	struct rows rows;
	call_tree tree;
	tree_lines lines;
};

static void tree_view_deinit(struct tree_view *view)
{
	rows_deinit(&view->rows);
	vec_free(&view->tree);
	vec_free(&view->lines);
}

/* An execution count is a node's own already, and the root's self is that of empty stacks. */
static bool needs_self_line(const struct tree_view *view, uint32_t id)
{
	const struct tree_node *node = &view->tree.items[id];
	return (node->self.after || node->self.before) &&
	       (!id || (node->children && !view->report.subject->value_stays));
}

/* Pushes the lines under a node so that they come off the stack in order. */
static struct cprof_error *push_below(const struct tree_view *view, tree_lines *stack, uint32_t id,
                                      uint32_t depth)
{
	const struct tree_node *node = &view->tree.items[id];
	for (uint32_t i = node->children; i--;)
		TRY_ALLOC(vec_push(stack, (struct tree_line){node->first_child + i, id, depth}));
	if (needs_self_line(view, id))
		TRY_ALLOC(vec_push(stack, (struct tree_line){id, id, depth, true}));
	return NULL;
}

static struct cprof_error *list_lines(struct tree_view *view)
{
	AUTO_VEC tree_lines stack = {0};
	TRY(push_below(view, &stack, 0, 0));
	while (stack.len) {
		struct tree_line line = stack.items[--stack.len];
		TRY_ALLOC(vec_push(&view->lines, line));
		if (!line.is_self)
			TRY(push_below(view, &stack, line.node, line.depth + 1));
	}
	return NULL;
}

static void fill_name(const struct tree_view *view, const struct tree_line *line,
                      struct grid_row *row)
{
	const struct tree_node *node = &view->tree.items[line->node];
	struct cell *cells = row->cells;
	if (line->is_self) {
		cells[KIND] = cell_word("self");
		cells[NAME] = cell_toned(cell_word(line->node ? "self" : "[no stack]"), TONE_FAINT);
	} else if (node->branches) {
		snprintf(row->scratch, sizeof(row->scratch), "[%u small branch%s]", node->branches,
		         node->branches > 1 ? "es" : "");
		cells[KIND] = cell_word("small");
		cells[NAME] = cell_toned(cell_word(row->scratch), TONE_FAINT);
	} else {
		cells[KIND] = cell_word("node");
		cells[NAME] = cell_name(rows_name(&view->rows, node->row));
	}
	cells[NAME].depth = line->depth;
}

static void fill(const void *context, size_t index, struct grid_row *row)
{
	const struct tree_view *view = context;
	const struct report *report = &view->report;
	const struct subject *subject = report->subject;
	const struct tree_line *line = &view->lines.items[index];
	const struct tree_node *node = &view->tree.items[line->node];
	bool inverted = report->options->inverted;
	struct tally total = line->is_self ? node->self : tree_total(subject, node, inverted);
	struct cell *cells = row->cells;
	report_fill_tally(report, total, &cells[TOTAL]);
	report_fill_tally(report, node->self, &cells[SELF]);
	/* A scope's entries are on its own line, and would be counted twice. */
	if (line->is_self && subject->count_stays && !inverted)
		cells[TOTAL + TALLY_COUNT] = (struct cell){0};
	int64_t parent = line->depth
	                     ? tree_total(subject, &view->tree.items[line->parent], inverted).after
	                     : side_total(subject, &subject->input);
	if (!subject->value_stays || inverted)
		cells[SHARE] = cell_percent(total.after, parent);
	cells[OWN] = cell_if(total.after, cells[TOTAL]);
	cells[DEPTH] = cell_integer(line->depth);
	fill_name(view, line, row);
}

static const struct grid_column data_columns[] = {
    {"self", SELF},
    {"total", TOTAL},
    {"name", NAME},
    {"count", TOTAL + TALLY_COUNT},
    {"depth", DEPTH},
    {"kind", KIND},
    {"parent_percent", SHARE},
    {"total_percent", TOTAL + TALLY_PERCENT},
    COMPARED_DATA("total", TOTAL),
    {0},
};

static const struct grid_column plain_columns[] = {
    {"parent%", SHARE},
    {"total", TOTAL},
    {"total%", TOTAL + TALLY_PERCENT, COLUMN_SPARE},
    {"count", TOTAL + TALLY_COUNT, COLUMN_SPARE},
    {"name", NAME},
    {0},
};

static const struct grid_column compared_columns[] = {COMPARED_TEXT(TOTAL), {"name", NAME}, {0}};
static const struct grid_column counted_columns[] = {{"count", OWN}, {"name", NAME}, {0}};

struct cprof_error *view_tree(const struct subject *subject, const struct view_options *options,
                              struct buffer *out)
{
	static const struct report_table table = {"tree",           data_columns,    plain_columns,
	                                          compared_columns, counted_columns, fill};
	CLEANUP(tree_view_deinit) struct tree_view view = {report_start(subject, options, out)};
	TRY(rows_init(&view.rows, subject->profile, &options->rows));
	TRY(tree_build(&view.tree, subject, &view.rows,
	               (struct tree_options){options->inverted, .threshold = options->threshold}));
	TRY(list_lines(&view));
	size_t shown = report_limit(&view.report, view.lines.len);
	return report_put_table(&view.report, &table, &view, shown, view.lines.len - shown);
}
