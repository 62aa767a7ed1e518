/* Finds functions in DWARF, or else in the symbol table. libdw's own search by address needs
   .debug_aranges, which clang and Go leave out, and passes over namespaces, where Rust puts all. */
#include "profile/symbolizer.h"

#include <dwarf.h>
#include <inttypes.h>

#include "profile/names.h"
#include "util/bounds.h"

/* A stretch of code that belongs to a compilation unit, or to one of a unit's functions. */
struct scope {
    uint64_t start, end;
    Dwarf_Die entry;
    size_t unit;
};
struct scope_list VECTOR_OF(struct scope);

/* A module's units, and the functions of those that were looked into. */
struct scopes {
    Dwarf_Addr bias;
    struct scope_list units;
    VECTOR(struct scope_list) functions;
};

const char *symbolizer_keep(struct symbolizer *symbolizer, const char *text)
{
    size_t index = name_table_intern(&symbolizer->texts, text);
    return symbolizer->texts.entries.items[index].name;
}

static void add_ranges(struct scope_list *list, Dwarf_Die *entry, size_t unit)
{
    Dwarf_Addr base, start, end; /* NOLINT(readability-isolate-declaration) */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start && start < end) /* the linker moves what it discards to 0 */
            *vector_push(list) = (struct scope){start, end, *entry, unit};
}

static void add_functions(struct scope_list *list, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die entry;
    for (int end = depth > MOST_NESTING || dwarf_child(parent, &entry); !end;
         end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_tag(&entry) == DW_TAG_subprogram)
            add_ranges(list, &entry, 0);
        add_functions(list, &entry, depth + 1);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct scope *a = left;
    const struct scope *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int holds(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct scope *scope = item;
    return address < scope->start ? -1 : address >= scope->end;
}

static struct scope *find_scope(const struct scope_list *list, uint64_t address)
{
    return list->count ? bsearch(&address, list->items, list->count, sizeof *list->items, holds)
                       : NULL;
}

/* The system's libraries are only ever passed through, and their DWARF is slow to unpack. */
static struct scopes *outline(struct symbolizer *symbolizer, const struct module *module)
{
    while (symbolizer->outlines.count <= module->index)
        (void)vector_push(&symbolizer->outlines);
    struct scopes *scopes = symbolizer->outlines.items[module->index];
    if (scopes)
        return scopes;
    scopes = symbolizer->outlines.items[module->index] = allocate(1, sizeof *scopes);
    Dwarf *dwarf = module->file && !module->is_system
                       ? dwfl_module_getdwarf(module->file, &scopes->bias)
                       : NULL;
    Dwarf_Die entry, split; /* NOLINT(readability-isolate-declaration) */
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, &split) == 0;) {
        add_ranges(&scopes->units, type == DW_UT_skeleton && split.addr ? &split : &entry,
                   scopes->functions.count);
        (void)vector_push(&scopes->functions);
    }
    vector_sort(&scopes->units, by_start);
    return scopes;
}

static const char *text_of(Dwarf_Die *entry, unsigned attribute)
{
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &(Dwarf_Attribute){0}));
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    Dwarf_Attribute link;
    for (unsigned hops = 0; hops < MOST_NESTING; hops++)
        if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &link) &&
             !dwarf_attr(&entry, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &entry))
            break;
    return entry;
}

/* GCC gives C++'s static functions and lambdas no mangled name, which would hold their scopes. */
static void append_scopes(struct buffer *name, Dwarf_Die *entry)
{
    Dwarf_Die declaration = declaration_of(*entry);
    OWNED Dwarf_Die *scopes = NULL;
    for (int i = dwarf_getscopes_die(&declaration, &scopes) - 2; i > 0; i--) {
        const char *part = text_of(&scopes[i], DW_AT_name);
        int tag = dwarf_tag(&scopes[i]);
        if (part || tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
            buffer_printf(name, "%s::", part ? part : "{lambda}");
    }
}

static const char *file_of(Dwarf_Die *entry)
{
    /* dwarf_decl_file takes DWARF 5's file 0 for none. */
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    return dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) == 0 &&
                   dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, NULL) == 0
               ? dwarf_filesrc(files, index, NULL, NULL)
               : NULL;
}

static struct frame describe(struct symbolizer *symbolizer, const struct module *module,
                             struct scope *unit, Dwarf_Die *entry)
{
    size_t index = name_table_intern_bytes(&symbolizer->entries, &entry->addr, sizeof entry->addr);
    if (index < symbolizer->functions.count)
        return symbolizer->functions.items[index];
    const char *mangled = text_of(entry, DW_AT_linkage_name);
    mangled = mangled ? mangled : text_of(entry, DW_AT_MIPS_linkage_name);
    const char *plain = mangled ? mangled : text_of(entry, DW_AT_name);
    int language = dwarf_srclang(&unit->entry);
    const char *file = file_of(entry);
    SCOPED(buffer) full = {0};
    /* Each search for scopes reads the whole unit, so the standard library goes without. */
    if (!mangled && language != DW_LANG_C11 && language != DW_LANG_C99 && language != DW_LANG_Go &&
        !name_is_standard("", file, false))
        append_scopes(&full, entry);
    buffer_append_text(&full, plain ? plain : "[unnamed]");
    OWNED char *name = name_readable(buffer_text(&full));

    int line = 0;
    Dwarf_Addr base, start, end; /* NOLINT(readability-isolate-declaration) */
    if ((dwarf_decl_line(entry, &line) != 0 || !file) &&
        dwarf_ranges(entry, 0, &base, &start, &end) > 0) {
        Dwarf_Line *first = dwarf_getsrc_die(&unit->entry, start);
        file = dwarf_linesrc(first, NULL, NULL);
        (void)dwarf_lineno(first, &line);
    }
    bool is_standard = name_is_standard(name, file, module->is_go);
    return *vector_push(&symbolizer->functions) =
               (struct frame){symbolizer_keep(symbolizer, name),
                              is_standard ? FRAME_LIBRARY : FRAME_OWN, file, (uint32_t)line};
}

/* Appends the innermost first. */
static void add_inlined(struct symbolizer *symbolizer, const struct module *module,
                        struct scope *unit, Dwarf_Die *parent, uint64_t address,
                        struct frames *frames)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_haspc(&entry, address) == 1) {
            add_inlined(symbolizer, module, unit, &entry, address, frames);
            break;
        }
    }
    int tag = dwarf_tag(parent);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
        *vector_push(frames) = describe(symbolizer, module, unit, parent);
}

static void look_up(struct symbolizer *symbolizer, const struct module *module, uint64_t address,
                    struct frames *frames)
{
    struct scopes *scopes = outline(symbolizer, module);
    struct scope *unit = find_scope(&scopes->units, address - scopes->bias);
    struct scope_list *functions = unit ? &scopes->functions.items[unit->unit] : NULL;
    if (functions && !functions->count) {
        add_functions(functions, &unit->entry, 0);
        vector_sort(functions, by_start);
    }
    struct scope *function = functions ? find_scope(functions, address - scopes->bias) : NULL;
    if (function) {
        add_inlined(symbolizer, module, unit, &function->entry, address - scopes->bias, frames);
        return;
    }
    const char *found = module_symbol_at(symbolizer->modules.list.items[module->index], address);
    uint64_t start = module_function_start(module, address);
    OWNED char *name = found         ? name_readable(found)
                       : module->elf ? format_text("%s+0x%" PRIx64, module->name, start)
                                     : copy_text(module->name);
    /* Among named functions, code without a name is the linker's stubs. And what has no source in a
       static program that has some is its libc. */
    bool is_library = module->is_system || name_is_standard(name, NULL, module->is_go) ||
                      (!found && module->has_symbols) || (module->is_static && scopes->units.count);
    *vector_push(frames) = (struct frame){.name = symbolizer_keep(symbolizer, name),
                                          .kind = is_library ? FRAME_LIBRARY : FRAME_OWN};
}

void symbolize(struct symbolizer *symbolizer, const struct module *module, uint64_t address,
               struct frames *frames)
{
    uint64_t key[] = {module->index, address};
    size_t index = name_table_intern_bytes(&symbolizer->addresses, key, sizeof key);
    if (index == symbolizer->answers.count)
        look_up(symbolizer, module, address, vector_push(&symbolizer->answers));
    VECTOR_EACH (frame, &symbolizer->answers.items[index])
        *vector_push(frames) = *frame;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    VECTOR_EACH (scopes, &symbolizer->outlines) {
        if (!*scopes)
            continue;
        VECTOR_EACH (list, &(*scopes)->functions)
            vector_free(list);
        vector_free(&(*scopes)->functions);
        vector_free(&(*scopes)->units);
        free(*scopes);
    }
    VECTOR_EACH (answer, &symbolizer->answers)
        vector_free(answer);
    vector_free(&symbolizer->outlines);
    vector_free(&symbolizer->answers);
    vector_free(&symbolizer->functions);
    name_table_free(&symbolizer->texts);
    name_table_free(&symbolizer->addresses);
    name_table_free(&symbolizer->entries);
    modules_free(&symbolizer->modules);
}
