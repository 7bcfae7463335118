#include "binary/symbol_table.h"

#include "binary/go.h"
#include "binary/stubs.h"

/* How many symbols may lie inside another and not hide the rest of it. */
enum { MAX_NESTED = 8 };

static bool is_code(const struct elf_file *file, const GElf_Sym *entry, const char *name)
{
	int type = GELF_ST_TYPE(entry->st_info);
	if (!name || !*name || entry->st_shndx >= file->sections.len ||
	    !(file->sections.items[entry->st_shndx].header.sh_flags & SHF_EXECINSTR))
		return false;
	/* Assembly often leaves out the type. Names with a dollar or a dot mark places, not code. */
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && *name != '.' && !strchr(name, '$'));
}

static struct cprof_error *add_section(symbol_vec *symbols, const struct elf_file *file,
                                       const struct elf_section *section)
{
	Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
	GElf_Sym entry;
	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(file->elf, section->header.sh_link, entry.st_name);
		/* Among dynamic symbols, the next one says nothing about where a function ends. */
		if (!is_code(file, &entry, name) ||
		    (!entry.st_size && section->header.sh_type != SHT_SYMTAB))
			continue;
		const GElf_Shdr *home = &file->sections.items[entry.st_shndx].header;
		struct symbol symbol = {
		    .start = entry.st_value,
		    .end = entry.st_size ? entry.st_value + entry.st_size : home->sh_addr + home->sh_size,
		    .name = span_between(name, strchrnul(name + 1, '@')), /* a version may follow */
		    .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
		    .is_open = !entry.st_size};
		if (symbol.start < symbol.end)
			TRY_ALLOC(vec_push(symbols, symbol));
	}
	return NULL;
}

static size_t leading_underscores(struct span name)
{
	size_t count = 0;
	while (count < name.size && name.data[count] == '_')
		count++;
	return count;
}

/* Of several names for one address, the one that a programmer would have called comes first. */
static int compare_symbols(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	int order = COMPARE(a->is_open, b->is_open);
	if (!order)
		order = COMPARE(leading_underscores(a->name), leading_underscores(b->name));
	if (!order)
		order = COMPARE(a->is_local, b->is_local);
	if (!order)
		order = COMPARE(a->name.size, b->name.size);
	return order ? order : span_compare(a->name, b->name);
}

/* Merges from the back, so that a large table is not sorted a second time. */
static bool merge_sorted(symbol_vec *symbols, const symbol_vec *more)
{
	size_t own = symbols->len, other = more->len;
	if (!vec_resize(symbols, own + other))
		return false;
	while (other) {
		struct symbol *last = &symbols->items[own + other - 1];
		bool is_own = own && compare_symbols(&symbols->items[own - 1], &more->items[other - 1]) > 0;
		*last = is_own ? symbols->items[--own] : more->items[--other];
	}
	return true;
}

/* Drops aliases and the labels inside functions from sorted symbols. */
static void prune(symbol_vec *symbols)
{
	size_t kept = 0;
	vec_each (symbol, symbols) {
		struct symbol *last = kept ? &symbols->items[kept - 1] : NULL;
		if (last && (symbol->start == last->start ||
		             (symbol->is_open && !last->is_open && symbol->start < last->end)))
			continue;
		if (last && last->is_open)
			last->end = MIN(last->end, symbol->start);
		symbols->items[kept++] = *symbol;
	}
	symbols->len = kept;
}

struct cprof_error *symbol_table_read(struct symbol_table *table, const struct elf_file *binary,
                                      const struct elf_file *debug)
{
	if (table->source != SYMBOLS_UNREAD)
		return NULL;
	symbol_vec *symbols = &table->symbols;
	const struct elf_file *owner = elf_file_section(debug, ".symtab") ? debug : binary;
	table->source = SYMBOLS_FULL;
	errno = 0;
	TRY(add_section(symbols, owner, elf_file_section(owner, ".symtab")));
	if (!symbols->len) {
		TRY(go_add_functions(binary, symbols));
		table->source = symbols->len ? SYMBOLS_GO : SYMBOLS_DYNAMIC;
		TRY(add_section(symbols, binary, elf_file_section(binary, ".dynsym")));
	}
	vec_sort(symbols, compare_symbols);
	prune(symbols);

	AUTO_VEC symbol_vec stubs = {0};
	TRY(stubs_name(binary, table, &stubs));
	vec_sort(&stubs, compare_symbols);
	TRY_ALLOC(!library_ran_out_of_memory() && merge_sorted(symbols, &stubs));
	prune(symbols);
	return NULL;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbols = table->symbols.items;
	size_t after = LOWER_BOUND(table->symbols.len, i, symbols[i].start <= address);
	for (size_t back = 1; back <= MIN(after, MAX_NESTED); back++)
		if (address < symbols[after - back].end)
			return &symbols[after - back];
	return NULL;
}

void symbol_table_deinit(struct symbol_table *table)
{
	vec_free(&table->symbols);
	arena_deinit(&table->names);
}
