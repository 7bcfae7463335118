/* Writes one value, as a sampled "profile" for each thread. */
#include "codec/speedscope/speedscope.h"

#include "base/escape.h"
#include "base/unit.h"
#include "model/value.h"

struct writer {
	const struct cprof_profile *profile;
	struct buffer *out;
	size_t type;
	const char *unit;
	int64_t factor; /* to that unit */
	struct rows frames, threads;
	u64_vec order; /* the samples that have the value: each one's thread, then its index */
};

static void writer_deinit(struct writer *writer)
{
	rows_deinit(&writer->frames);
	rows_deinit(&writer->threads);
	vec_free(&writer->order);
}

static void put_string(struct buffer *out, const char *before, struct span text)
{
	buffer_puts(out, before);
	buffer_putc(out, '"');
	escape_put(out, text, ESCAPE_JSON);
	buffer_putc(out, '"');
}

static void put_frames(struct writer *writer)
{
	struct buffer *out = writer->out;
	for (size_t id = 0; id < writer->frames.rows.len; id++) {
		const struct row *row = &writer->frames.rows.items[id];
		const struct function *function = profile_function(writer->profile, row->function);
		int64_t line = function->start_line > 0 ? function->start_line : row->line;
		put_string(out, id ? ",\n{\"name\":" : "\n{\"name\":", rows_name(&writer->frames, id));
		if (function->file)
			put_string(out, ",\"file\":", profile_string(writer->profile, function->file));
		if (line > 0) {
			buffer_puts(out, ",\"line\":");
			buffer_put_i64(out, line);
		}
		buffer_putc(out, '}');
	}
}

static int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct cprof_error *order_samples(struct writer *writer)
{
	const struct cprof_profile *profile = writer->profile;
	int64_t total;
	TRY(value_total(profile, writer->type, &total));
	if (__builtin_mul_overflow(total, writer->factor, &total))
		return value_overflow(profile, writer->type);
	for (size_t i = 0; i < profile->samples.len; i++) {
		int64_t value = profile_values(profile, i)[writer->type];
		if (value < 0)
			return error_new(CPROF_ERR_INCOMPATIBLE,
			                 "speedscope cannot hold negative values; cprof and pprof can");
		uint64_t thread = writer->threads.by_labels.items[profile->samples.items[i].labels];
		TRY_ALLOC(!value || vec_push(&writer->order, thread << 32 | i));
	}
	if (writer->threads.rows.len > 1)
		vec_sort(&writer->order, compare_u64);
	return NULL;
}

static void put_stack(struct writer *writer, uint32_t sample)
{
	struct row_path path = rows_of_sample(&writer->frames, &writer->profile->samples.items[sample]);
	buffer_puts(writer->out, "\n[");
	while (path.len--) {
		buffer_put_i64(writer->out, path.rows[path.len]);
		if (path.len)
			buffer_putc(writer->out, ',');
	}
	buffer_putc(writer->out, ']');
}

static struct span name_of_thread(const struct writer *writer, size_t first, size_t end)
{
	const struct cprof_profile *profile = writer->profile;
	uint32_t sample = first < end ? (uint32_t)writer->order.items[first] : 0;
	struct labels labels =
	    profile_labels(profile, first < end ? profile->samples.items[sample].labels : 0);
	return labels_find(labels, profile_find_text(profile, LABEL_THREAD)) ||
	               labels_find(labels, profile_find_text(profile, LABEL_TID))
	           ? rows_name(&writer->threads, writer->order.items[first] >> 32)
	           : profile_string(profile, profile->types.items[writer->type].name);
}

static void put_thread(struct writer *writer, size_t first, size_t end)
{
	struct buffer *out = writer->out;
	put_string(out, "\n{\"type\":\"sampled\",\"name\":", name_of_thread(writer, first, end));
	put_string(out, ",\"unit\":", span_of(writer->unit));
	buffer_puts(out, ",\"samples\":[");
	for (size_t i = first; i < end; i++) {
		buffer_puts(out, i > first ? "," : "");
		put_stack(writer, (uint32_t)writer->order.items[i]);
	}
	buffer_puts(out, "],\n\"weights\":[");
	int decimals = value_decimals(writer->profile, writer->type);
	int64_t total = 0;
	for (size_t i = first; i < end; i++) {
		int64_t weight =
		    writer->factor *
		    profile_values(writer->profile, (uint32_t)writer->order.items[i])[writer->type];
		total += weight;
		buffer_puts(out, i > first ? "," : "");
		buffer_put_decimal(out, weight, decimals);
	}
	buffer_puts(out, "],\n\"startValue\":0,\"endValue\":");
	buffer_put_decimal(out, total, decimals);
	buffer_putc(out, '}');
}

struct cprof_error *speedscope_write(const struct cprof_profile *profile,
                                     const struct write_options *options, struct buffer *out)
{
	CLEANUP(writer_deinit) struct writer writer = {.profile = profile, .out = out};
	TRY(value_choose(profile, options->value, &writer.type));
	struct unit unit = unit_parse(profile_string(profile, profile->types.items[writer.type].unit));
	bool has_unit = unit.family == UNIT_TIME || unit.family == UNIT_BYTES;
	writer.unit = has_unit ? unit_finest(unit.family) : "none";
	writer.factor = has_unit ? unit.size : 1;
	TRY(rows_init(&writer.frames, profile, &(struct rows_options){.by = ROW_FUNCTION}));
	TRY(rows_init(&writer.threads, profile, &(struct rows_options){.by = ROW_THREAD}));
	TRY(order_samples(&writer));

	buffer_puts(out, "{\"$schema\":\"" SPEEDSCOPE_SCHEMA "\",\"exporter\":\"cprof@" CPROF_VERSION
	                 "\",\n\"shared\":{\"frames\":[");
	put_frames(&writer);
	buffer_puts(out, "]},\n\"profiles\":[");
	/* The viewer wants a thread even if there are no samples. */
	size_t first = 0, end = 0;
	do {
		while (end < writer.order.len &&
		       writer.order.items[end] >> 32 == writer.order.items[first] >> 32)
			end++;
		buffer_puts(out, first ? "," : "");
		put_thread(&writer, first, end);
		first = end;
	} while (end < writer.order.len);
	buffer_puts(out, "]}\n");
	return NULL;
}
