/* One item of a report, which can be written for people or as exact data. A zeroed one is empty. */
#pragma once

#include "model/health.h"
#include "render/text.h"

enum format { FORMAT_UNSET, FORMAT_TEXT, FORMAT_TSV, FORMAT_JSON };

enum cell_kind {
	CELL_EMPTY,
	CELL_QUANTITY,
	CELL_PERCENT,
	CELL_REAL,
	CELL_SECONDS,
	CELL_BAR, /* a fraction from 0 to 1 */
	CELL_FLAG,
	CELL_TIMING,
	CELL_TEXT,
	CELL_CODE, /* text whose tabs stand for spaces */
};

/* A large tree makes millions. With a union in it, compilers would build each on the stack and then
 * copy it, which stalls the processor. */
struct cell {
	uint8_t kind;

	/* These four are for people only. */
	uint8_t tone, cut;
	bool plus;      /* a positive number shows its sign */
	uint32_t depth; /* of a node in a tree */

	int64_t number;
	double real;
	const struct timing *timing;
	const struct measure *measure;
	struct span text; /* for a flag, the mark that people see when it is set */
};

static inline struct cell cell_quantity(int64_t number, const struct measure *measure)
{
	return (struct cell){CELL_QUANTITY, .number = number, .measure = measure};
}

static inline struct cell cell_integer(int64_t number)
{
	return cell_quantity(number, &measure_plain);
}

static inline struct cell cell_duration(int64_t ns)
{
	return cell_quantity(ns, &measure_nanoseconds);
}

static inline struct cell cell_if(bool known, struct cell cell)
{
	return known ? cell : (struct cell){0};
}

static inline struct cell cell_percent(int64_t part, int64_t whole)
{
	return whole ? (struct cell){CELL_PERCENT, .real = 100 * (double)part / (double)whole}
	             : (struct cell){0};
}

static inline struct cell cell_real(double real)
{
	return (struct cell){CELL_REAL, .real = real};
}

static inline struct cell cell_flag(bool set, const char *mark)
{
	return (struct cell){CELL_FLAG, .number = set, .text = span_of(mark)};
}

static inline struct cell cell_word(const char *word)
{
	return (struct cell){CELL_TEXT, .text = span_of(word)};
}

static inline struct cell cell_name(struct span name)
{
	return (struct cell){CELL_TEXT, .text = name, .cut = CUT_MIDDLE};
}

/* People see PATH:LINE, or the path alone for line 0. */
static inline struct cell cell_place(struct span path, int64_t line)
{
	return cell_if(path.size, (struct cell){CELL_TEXT, .number = line, .text = path,
	                                        .tone = TONE_FAINT, .cut = CUT_START});
}

static inline struct cell cell_toned(struct cell cell, enum tone tone)
{
	cell.tone = tone;
	return cell;
}

/* The mean of a timing that has measurements. */
static inline int64_t timing_mean(const struct timing *timing)
{
	return timing->sum / timing->count;
}

/* Writes it whole, without its tone or depth, and safe for a terminal. */
void cell_put_text(struct buffer *out, const struct cell *cell);

/* The same with some words on each side, all of which an empty cell leaves out. */
void cell_put_between(struct buffer *out, const char *before, struct cell cell, const char *after);

/* Writes a field of TSV or a value of JSON. A timing needs a document instead. */
void cell_put_data(struct buffer *out, const struct cell *cell, enum format format);
