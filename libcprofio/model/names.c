#include "model/names.h"

#include <inttypes.h>

#define UNKNOWN "<unknown>"
#define NO_LABEL "[none]"

bool module_is_kernel(struct span file)
{
	return (span_starts(file, SPAN("[")) || span_ends(file, SPAN("vmlinux"))) &&
	       !span_find(file, SPAN("unknown"));
}

bool module_is_jit(struct span file)
{
	const struct span prefix = SPAN("/tmp/perf-");
	const char *start = span_find(file, prefix);
	if (!start)
		return false;
	struct span rest = span_between(start + prefix.size, span_end(file));
	size_t digits = 0;
	while (digits < rest.size && is_digit(rest.data[digits]))
		digits++;
	return digits && span_starts(span_from(rest, digits), SPAN(".map"));
}

/* A frame that has only its module to go by. */
static void put_nameless(struct buffer *out, struct span module, bool with_address,
                         uint64_t address)
{
	if (!module.size && !with_address) {
		buffer_puts(out, UNKNOWN);
		return;
	}
	buffer_putc(out, '[');
	buffer_put(out, !module.size || span_is(module, "[unknown]") ? SPAN("unknown")
	                                                             : span_basename(module));
	if (with_address)
		buffer_printf(out, " <%" PRIx64 ">", address);
	buffer_putc(out, ']');
}

/* A frame that is already marked as inlined gets no second mark. */
static void put_mark(struct buffer *out, const struct rows_options *options, struct span name,
                     struct span module)
{
	if ((!options->kernel && !options->jit) || span_ends(name, SPAN("_[i]")))
		return;
	if (options->kernel && module_is_kernel(module))
		buffer_puts(out, "_[k]");
	else if (options->jit && module_is_jit(module) && !span_find(name, SPAN("_[j]")))
		buffer_puts(out, "_[j]");
}

void name_frame(struct buffer *out, const struct cprof_profile *profile,
                const struct rows_options *options, const struct location *location,
                const struct line *line)
{
	const struct function *function = profile_function(profile, line ? line->function : 0);
	struct span module = profile_string(profile, profile_mapping(profile, location->mapping)->file);
	struct span file = profile_string(profile, function->file);
	uint64_t address = profile_address(profile, location);

	if (options->by == ROW_MODULE) {
		buffer_put(out, module.size ? module : SPAN(UNKNOWN));
	} else if ((options->by == ROW_FILE || options->by == ROW_DIR) && !file.size) {
		put_nameless(out, module, false, 0);
	} else if (options->by == ROW_FILE) {
		buffer_put(out, file);
	} else if (options->by == ROW_DIR) {
		size_t with_slash = file.size - span_basename(file).size;
		buffer_put(out, with_slash ? span_head(file, MAX(with_slash - 1, 1)) : SPAN("."));
	} else if (options->by == ROW_LINE && line && file.size) {
		buffer_put(out, file);
		buffer_putc(out, ':');
		buffer_put_i64(out, !line->line && function->end_line ? function->start_line : line->line);
	} else {
		if (options->by == ROW_ADDRESS && address)
			buffer_printf(out, "%016" PRIx64 " ", address);
		struct span name =
		    profile_string(profile, function->name ? function->name : function->system_name);
		/* perf ends some call chains with an address of all ones, which is also NO_ADDRESS. */
		if (location->offset == NO_ADDRESS && span_is(module, "[unknown]"))
			address = NO_ADDRESS;
		bool is_blank = line && !file.size && !module.size && !address;
		if (name.size || (is_blank && options->empty_names))
			buffer_put(out, name);
		else
			put_nameless(out, module, options->addrs, address);
		put_mark(out, options, name, module);
	}
}

static void put_label(struct buffer *out, const struct cprof_profile *profile,
                      const struct label *label)
{
	if (label->text) {
		buffer_put(out, profile_string(profile, label->text));
		return;
	}
	buffer_put_i64(out, label->number);
	if (label->unit && !span_is(profile_string(profile, label->unit), LABEL_ID_UNIT))
		buffer_printf(out, " %s", profile_text(profile, label->unit));
}

static const struct label *find(const struct cprof_profile *profile, struct labels labels,
                                const char *key)
{
	return labels_find(labels, profile_find_text(profile, key));
}

/* "name (id)", or whichever of the two there is. */
static void put_task(struct buffer *out, const struct cprof_profile *profile,
                     const struct rows_options *options, const struct label *name,
                     const struct label *id)
{
	if (!name && !id) {
		buffer_puts(out, NO_LABEL);
		return;
	}
	put_label(out, profile, name ? name : id);
	if (name && id && !options->without_ids) {
		buffer_puts(out, " (");
		put_label(out, profile, id);
		buffer_putc(out, ')');
	}
}

static void put_id(struct buffer *out, const struct cprof_profile *profile, char separator,
                   const struct label *id)
{
	buffer_putc(out, separator);
	if (id)
		put_label(out, profile, id);
	else
		buffer_putc(out, '?');
}

/* The root frame of stackcollapse-perf.pl. */
static void put_command(struct buffer *out, const struct cprof_profile *profile,
                        const struct rows_options *options, struct labels labels)
{
	const struct label *comm = find(profile, labels, LABEL_COMM);
	if (!comm)
		return;
	size_t start = out->len;
	put_label(out, profile, comm);
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == ' ')
			out->data[i] = '_';
	if (options->pid || options->tid)
		put_id(out, profile, '-', find(profile, labels, LABEL_PID));
	if (options->tid)
		put_id(out, profile, '/', find(profile, labels, LABEL_TID));
}

static void put_values(struct buffer *out, const struct cprof_profile *profile,
                       struct labels labels, const char *key)
{
	const struct label *first = find(profile, labels, key);
	if (!first) {
		buffer_puts(out, NO_LABEL);
		return;
	}
	for (const struct label *label = first;
	     label < labels.items + labels.count && label->key == first->key; label++) {
		if (label > first)
			buffer_putc(out, ',');
		put_label(out, profile, label);
	}
}

void name_labels(struct buffer *out, const struct cprof_profile *profile,
                 const struct rows_options *options, enum row_kind kind, const char *key,
                 struct labels labels, const struct label *process_name)
{
	if (kind == ROW_THREAD)
		put_task(out, profile, options, find(profile, labels, LABEL_THREAD),
		         find(profile, labels, LABEL_TID));
	else if (kind == ROW_PROCESS)
		put_task(out, profile, options, process_name, find(profile, labels, LABEL_PID));
	else if (kind == ROW_COMM)
		put_command(out, profile, options, labels);
	else
		put_values(out, profile, labels, key);
}
