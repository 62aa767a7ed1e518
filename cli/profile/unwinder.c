/* libdw decodes the call frame information. Its own walker would decode it again for every frame
   of every process, while a thread stands still; here each place's rule is kept. */
#include "profile/unwinder.h"

#include <dwarf.h>

#include "os/sampler/processor.h"

enum { MOST_PLACES = 256 };

enum base { BASE_NONE, BASE_FRAME, BASE_SP, BASE_FP, BASE_LINK };

/* A base plus an offset, or the word that lies there. */
struct source {
    enum base base;
    bool is_stored;
    int64_t offset;
};

/* Where the caller's registers are. `frame` is DWARF's canonical frame address, its `sp`. */
struct exit_rule {
    struct source frame, fp, pc;
};

static const struct exit_rule by_frame_pointer = {
    {BASE_FP, false, 16}, {BASE_FP, true, 0}, {BASE_FP, true, 8}};

static enum base base_of(uint64_t number)
{
    return number == DWARF_SP     ? BASE_SP
           : number == DWARF_FP   ? BASE_FP
           : number == DWARF_LINK ? BASE_LINK
                                  : BASE_NONE;
}

/* Knows the few forms that compilers write. */
static struct source decode(const Dwarf_Op *operations, size_t count, bool is_stored)
{
    struct source source = {.is_stored = is_stored};
    for (const Dwarf_Op *operation = operations; operation < operations + count; operation++) {
        uint8_t code = operation->atom;
        if (code == DW_OP_call_frame_cfa)
            source.base = BASE_FRAME;
        else if (code == DW_OP_plus_uconst)
            source.offset += (int64_t)operation->number;
        else if (code == DW_OP_bregx)
            source =
                (struct source){base_of(operation->number), is_stored, (int64_t)operation->number2};
        else if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
            source = (struct source){base_of(code - (unsigned)DW_OP_breg0), is_stored,
                                     (int64_t)operation->number};
        else if (code == DW_OP_deref || code == DW_OP_stack_value)
            source.is_stored = code == DW_OP_deref;
        else
            return (struct source){0};
    }
    return source;
}

static struct source saved_register(Dwarf_Frame *frame, int number, enum base if_unchanged)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    (void)dwarf_frame_register(frame, number, room, &operations, &count);
    return count ? decode(operations, count, true) : (struct source){.base = if_unchanged};
}

static struct exit_rule find_rule(struct place place)
{
    Dwfl_Module *file = place.module->file;
    OWNED Dwarf_Frame *frame = NULL;
    /* Go keeps its own in .debug_frame. The system's debug files are slow to open, and add none. */
    for (int i = 0; file && !frame && i < (place.module->is_system ? 1 : 2); i++) {
        Dwarf_Addr bias = 0;
        Dwarf_CFI *table = i ? dwfl_module_dwarf_cfi(file, &bias) : dwfl_module_eh_cfi(file, &bias);
        (void)dwarf_cfi_addrframe(table, place.address - bias, &frame);
    }
    Dwarf_Op *operations;
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return by_frame_pointer;
    struct exit_rule rule = {decode(operations, count, false),
                             saved_register(frame, DWARF_FP, BASE_FP),
                             saved_register(frame, DWARF_LINK, BASE_LINK)};
    /* x86-64's stubs for calls between modules have a long expression, and no frame. */
    if (!rule.frame.base && count > 2)
        rule.frame = (struct source){BASE_SP, false, 8};
    return rule;
}

static const struct exit_rule *rule_at(struct unwinder *unwinder, struct place place)
{
    size_t index = name_table_intern_bytes(&unwinder->places, &place, sizeof place);
    if (index == unwinder->rules.count)
        *vector_push(&unwinder->rules) = find_rule(place);
    return &unwinder->rules.items[index];
}

struct place unwinder_locate(struct unwinder *unwinder, struct traced_process *process,
                             uint64_t address)
{
    struct mapping *mapping = traced_process_mapping(process, address);
    if (!mapping)
        return (struct place){0};
    if (!mapping->module) {
        mapping->module = modules_open(unwinder->modules, mapping->path);
        mapping->bias = address - module_address_at(mapping->module, address - mapping->start +
                                                                         mapping->file_offset);
    }
    return (struct place){mapping->module, address - mapping->bias};
}

static uint64_t fetch(struct source source, const uint64_t bases[], struct stack_window *stack)
{
    uint64_t value = bases[source.base] + (uint64_t)source.offset;
    return !bases[source.base] ? 0 : source.is_stored ? stack_window_word(stack, value) : value;
}

bool unwind(struct unwinder *unwinder, struct traced_process *process, struct registers registers,
            struct stack_window *stack, struct places *places)
{
    bool knows_fp = registers.fp != 0;
    for (size_t depth = 0; registers.pc && depth < MOST_PLACES; depth++) {
        struct place place = unwinder_locate(unwinder, process, registers.pc - (depth > 0));
        if (!place.module)
            break;
        *vector_push(places) = place;
        const struct exit_rule *rule = rule_at(unwinder, place);
        if ((rule->frame.base == BASE_FP && !knows_fp) ||
            (rule->pc.base == BASE_LINK && !depth && !registers.link))
            return false;
        uint64_t bases[] = {
            [BASE_SP] = registers.sp, [BASE_FP] = registers.fp, [BASE_LINK] = registers.link};
        bases[BASE_FRAME] = fetch(rule->frame, bases, stack);
        if (!bases[BASE_FRAME])
            break;
        /* Past its `pop`, a function's rule still points below the top, where perf copies none. */
        bool is_popped = rule->fp.base == BASE_FRAME &&
                         bases[BASE_FRAME] + (uint64_t)rule->fp.offset < registers.sp;
        knows_fp |= rule->fp.is_stored;
        registers =
            (struct registers){.pc = fetch(rule->pc, bases, stack) & ADDRESS_BITS,
                               .sp = bases[BASE_FRAME],
                               .fp = is_popped ? registers.fp : fetch(rule->fp, bases, stack)};
    }
    return true;
}

void unwinder_free(struct unwinder *unwinder)
{
    name_table_free(&unwinder->places);
    vector_free(&unwinder->rules);
}
