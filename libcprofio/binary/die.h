/* Debugging information entries and their attributes. Whatever is damaged counts as absent. */
#pragma once

#include "binary/debug_info.h"

/* What the attributes of a unit's entries refer to. */
struct unit {
	struct debug_reader *main, *supplement;
	Dwarf_Half version, address_size, offset_size;
	uint64_t base_address, addresses_offset;
	/* Where the unit's part of the range lists starts, and its table of offsets in that. */
	uint64_t lists_start, lists_offset;
};

struct die {
	struct debug_reader *reader;
	Dwarf_Die handle; /* NULL for no entry */
};

void die_release(struct die *die);
#define AUTO_DIE CLEANUP(die_release)

struct die die_at(struct debug_reader *reader, uint64_t offset);
struct die die_child(struct die die);
struct die die_sibling(struct die die);
/* The root of the next unit. False after the last one. */
bool die_next_unit(struct debug_reader *reader, struct die *ret);

unsigned die_tag(struct die die);
uint64_t die_offset(struct die die);
/* Of the unit with this root, if it is a skeleton or a split unit. */
bool die_split_id(struct die root, uint64_t *ret);

/* `root` is in the main file. */
struct unit unit_of(struct die root, struct debug_reader *supplement);

struct unit unit_of_split(struct unit skeleton, struct die skeleton_root, struct die root);
/* An entry of .debug_addr. */
uint64_t unit_address(const struct unit *unit, uint64_t index);

bool form_is_address(unsigned form);

/* A constant, an address or an offset in a section. Returns its form, or 0 if there is none, and
 * then leaves *ret alone. */
unsigned die_number(const struct unit *unit, struct die die, unsigned attribute, uint64_t *ret);
/* Followed by a NUL; empty if there is none. */
struct span die_text(const struct unit *unit, struct die die, unsigned attribute);

struct die_place {
	struct debug_reader *reader;
	uint64_t offset;
};

bool die_reference(const struct unit *unit, struct die die, unsigned attribute,
                   struct die_place *ret);
