/* The lines of perf script text. `perf script -F` can leave out any field.
 *
 *     header:  COMM  [PID/]TID  "[" CPU "]"  MISC  DATE TIME  SECONDS:  PERIOD  EVENT:  REST
 *     frame:   ADDRESS  SYMBOL[+0xOFFSET]  (MODULE)
 *     source:  FILE:LINE | MODULE "[" ADDRESS "]"   [(inlined)]
 *
 * Spans point into the line, and are empty for a field that is not there. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct perf_header {
	struct span task; /* all that comes before the time, for perf_parse_task */
	struct span seconds, period, event;
	struct span rest; /* a tracepoint's arguments, or the frame of a sample with no call chain */
};

/* Splits a line that has a time. False if it has none. */
bool perf_parse_timed_header(struct span line, struct perf_header *ret);

/* Splits any line as best it can: without a time, nearly any text could be a header. */
struct perf_header perf_parse_untimed_header(struct span line);

/* A lone id is the thread's, and the command names the thread too. */
struct task perf_parse_task(struct span text);

/* The frame in the rest of a header, or nothing. */
struct span perf_frame_in_rest(struct span rest);

struct perf_frame {
	uint64_t address;
	struct span symbol; /* empty also if perf did not know it */
	struct span module;
	bool inlined; /* into the next frame, if that has the same address */
};

/* False unless the line starts with an address. */
bool perf_parse_frame(struct span line, struct perf_frame *ret);

struct perf_source {
	struct span file;
	int64_t line;
	bool inlined; /* said of the frame before */
};

/* The line that `-F +srcline` puts under a frame. */
bool perf_parse_source(struct span line, struct perf_source *ret);

/* Java's perf maps join a method and those inlined into it with "->". Takes the outermost off
 * *symbol, and writes it as stackcollapse-perf.pl names it: without arguments or quotes, with ':'
 * for ';' and, in a Java process, without the L of a class signature. */
void perf_take_name(struct span *symbol, bool java, struct buffer *out);
