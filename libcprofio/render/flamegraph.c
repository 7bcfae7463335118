/* The picture is complete without its script, which adds zoom and search and fits it to the window.
 */
#include "analysis/tree.h"
#include "base/escape.h"
#include "render/report.h"

#include <math.h>

/* In pixels. The script repeats those that it needs. */
enum { WIDTH = 1200, MARGIN = 10, HEADER = 62, FOOTER = 34, ROW = 16, INSET = 3, BASELINE = 11 };
#define CHARACTER 7.25
enum { SHORTEST_LABEL = 6 };

extern const char flamegraph_script[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
        ".globl flamegraph_script\n"
        ".hidden flamegraph_script\n"
        "flamegraph_script:\n"
        ".incbin \"libcprofio/render/flamegraph.js\"\n"
        ".byte 0\n"
        ".popsection");

static const char style[] = "<style>\n"
                            "text { font: 12px monospace; fill: #111 }\n"
                            "#title { font: bold 17px sans-serif; text-anchor: middle }\n"
                            "#subtitle { font: 12px sans-serif; text-anchor: middle; fill: #555 }\n"
                            "#search, #matched { text-anchor: end }\n"
                            "#search, #unzoom { fill: #05a; cursor: pointer }\n"
                            "#frames g { cursor: pointer }\n"
                            "#frames rect { rx: 2px }\n"
                            "#frames g:hover rect { stroke: #000; stroke-width: 1 }\n"
                            ".hidden { display: none }\n"
                            ".outer { opacity: 0.5 }\n"
                            "</style>\n";

struct frame {
	uint32_t node, depth;
	int64_t start; /* the weight to its left */
};

typedef VEC(struct frame) frame_list;

struct flamegraph {
	struct report report;
	struct rows rows;
	call_tree tree;
	frame_list frames; /* callers first, and from the left */
	uint32_t deepest;
	struct buffer text, label; /* not yet escaped */
};

static void flamegraph_deinit(struct flamegraph *graph)
{
	rows_deinit(&graph->rows);
	vec_free(&graph->tree);
	vec_free(&graph->frames);
	buffer_deinit(&graph->text);
	buffer_deinit(&graph->label);
}

/* Small branches are left as gaps. */
static struct cprof_error *lay_out(struct flamegraph *graph)
{
	AUTO_VEC frame_list stack = {0};
	TRY_ALLOC(vec_push(&stack, (struct frame){0}));
	while (stack.len) {
		struct frame frame = stack.items[--stack.len];
		const struct tree_node *node = &graph->tree.items[frame.node];
		if (frame.node && (node->branches || !node->weight))
			continue;
		TRY_ALLOC(vec_push(&graph->frames, frame) &&
		          vec_reserve(&stack, stack.len + node->children));
		graph->deepest = MAX(graph->deepest, frame.depth);
		stack.len += node->children;
		for (uint32_t i = 0; i < node->children; i++) {
			uint32_t child = node->first_child + i;
			stack.items[stack.len - 1 - i] = (struct frame){child, frame.depth + 1, frame.start};
			frame.start += graph->tree.items[child].weight;
		}
	}
	return NULL;
}

struct colour {
	int red, green, blue;
};

static struct colour colour_of_name(struct span name)
{
	uint32_t hash = hash_bytes(name.data, name.size);
	return (struct colour){225 + (int)(hash % 31), 105 + (int)((hash >> 8) % 115),
	                       35 + (int)((hash >> 16) % 50)};
}

/* From grey for no change to full red for what is new, or full blue for what has vanished. */
static struct colour colour_of_change(const struct tree_node *node)
{
	int64_t change = tally_change(node->total);
	if (!change)
		return (struct colour){224, 224, 224};
	int pale = 228 - (int)(138 * sqrt((double)magnitude(change) / (double)node->weight));
	return change > 0 ? (struct colour){255, pale, pale} : (struct colour){pale, pale, 255};
}

static void put_integer(struct buffer *out, const char *before, int64_t number)
{
	buffer_puts(out, before);
	buffer_put_i64(out, number);
}

static void put_pixels(struct buffer *out, const char *before, double pixels)
{
	buffer_puts(out, before);
	buffer_put_decimal(out, llround(pixels * 100), 2);
}

/* Writes the collected text, and empties it. */
static void put_text(struct flamegraph *graph)
{
	escape_put(graph->report.out, buffer_span(&graph->text), ESCAPE_XML);
	graph->text.len = 0;
}

/* The script takes what comes before the last " (" for the name. */
static void put_details(struct flamegraph *graph, const struct tree_node *node, struct span name)
{
	const struct report *report = &graph->report;
	const struct subject *subject = report->subject;
	struct buffer *text = &graph->text;
	struct cell cells[TALLY_CELLS] = {0};
	bool sums_below = report->options->inverted || node == graph->tree.items;
	report_fill_tally(report, tree_total(subject, node, sums_below), cells);
	buffer_put(text, name);
	buffer_puts(text, " (");
	cell_put_between(text, "", cells[TALLY_BEFORE], " before, ");
	cell_put_between(text, "", cells[TALLY_AFTER], " after, ");
	cell_put_between(text, "", cells[TALLY_VALUE], "");
	if (subject->type == subject->count_type)
		cell_put_between(text, " ", report_type_name(report, subject->type), "");
	cell_put_between(text, ", ", cells[TALLY_PERCENT], "");
	buffer_puts(text, cells[TALLY_NOISE].number ? ", within noise)" : ")");
	put_text(graph);
}

static void put_label(struct flamegraph *graph, struct span name, double width)
{
	double room = (width - 2 * INSET) / CHARACTER;
	if (room < SHORTEST_LABEL)
		return;
	graph->label.len = 0;
	escape_put(&graph->label, name, ESCAPE_TERMINAL);
	text_put_cut(&graph->text, buffer_span(&graph->label), (size_t)room, CUT_MIDDLE);
	put_text(graph);
}

static void put_frame(struct flamegraph *graph, struct frame frame)
{
	struct buffer *out = graph->report.out;
	const struct tree_node *node = &graph->tree.items[frame.node];
	struct span name = frame.node ? rows_name(&graph->rows, node->row) : SPAN("all");
	double scale = (WIDTH - 2 * MARGIN) / (double)MAX(graph->tree.items[0].weight, 1);
	double x = MARGIN + (double)frame.start * scale, width = (double)node->weight * scale;
	int64_t level = graph->report.options->inverted ? frame.depth : graph->deepest - frame.depth;
	struct colour colour =
	    graph->report.subject->compared ? colour_of_change(node) : colour_of_name(name);

	put_integer(out, "<g data-x=\"", frame.start);
	put_integer(out, "\" data-w=\"", node->weight);
	put_integer(out, "\" data-d=\"", frame.depth);
	buffer_puts(out, "\"><title>");
	put_details(graph, node, name);
	put_pixels(out, "</title><rect x=\"", x);
	put_integer(out, "\" y=\"", HEADER + level * ROW);
	put_pixels(out, "\" width=\"", width);
	put_integer(out, "\" height=\"", ROW - 1);
	put_integer(out, "\" fill=\"rgb(", colour.red);
	put_integer(out, ",", colour.green);
	put_integer(out, ",", colour.blue);
	put_pixels(out, ")\"/><text x=\"", x + INSET);
	put_integer(out, "\" y=\"", HEADER + level * ROW + BASELINE);
	buffer_puts(out, "\">");
	put_label(graph, name, width);
	buffer_puts(out, "</text></g>\n");
}

static void put_header(struct flamegraph *graph, int64_t height)
{
	const struct report *report = &graph->report;
	struct buffer *out = report->out;
	put_integer(out,
	            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"",
	            WIDTH);
	put_integer(out, "\" height=\"", height);
	buffer_printf(out, "\">\n%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n", style);
	buffer_puts(out, "<text id=\"title\" x=\"50%\" y=\"24\">");
	buffer_puts(&graph->text, report->options->title ?: "Flame Graph");
	put_text(graph);
	buffer_puts(out, "</text>\n<text id=\"subtitle\" x=\"50%\" y=\"46\">");
	report_put_totals(report, &graph->text);
	if (report->subject->filtered) {
		buffer_puts(&graph->text, "; ");
		report_put_kept(report, &graph->text);
	}
	if (report->subject->compared)
		buffer_puts(&graph->text, ". Red grew, blue shrank; a width is before plus after");
	put_text(graph);
	buffer_printf(out,
	              "</text>\n"
	              "<text id=\"unzoom\" class=\"hidden\" x=\"%1$d\" y=\"24\">Reset Zoom</text>\n"
	              "<text id=\"search\" x=\"100%%\" dx=\"-%1$d\" y=\"24\">Search</text>\n"
	              "<text id=\"details\" x=\"%1$d\" y=\"%2$lld\"></text>\n"
	              "<text id=\"matched\" x=\"100%%\" dx=\"-%1$d\" y=\"46\"></text>\n",
	              MARGIN, (long long)height - BASELINE);
}

struct cprof_error *view_flamegraph(const struct subject *subject,
                                    const struct view_options *options, struct buffer *out)
{
	CLEANUP(flamegraph_deinit) struct flamegraph graph = {report_start(subject, options, out)};
	TRY(rows_init(&graph.rows, subject->profile, &options->rows));
	TRY(tree_build(&graph.tree, subject, &graph.rows,
	               (struct tree_options){options->inverted, true, options->threshold}));
	TRY(lay_out(&graph));
	put_header(&graph, HEADER + (graph.deepest + INT64_C(1)) * ROW + FOOTER);
	buffer_puts(out, "<g id=\"frames\">\n");
	vec_each (frame, &graph.frames)
		put_frame(&graph, *frame);
	buffer_printf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
	TRY_ALLOC(!graph.text.failure && !graph.label.failure);
	return NULL;
}
