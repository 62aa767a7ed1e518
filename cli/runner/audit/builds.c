/* Each side may run a program of its own that was still made from the other's sources. */
#include <sys/stat.h>

#include "runner/audit/inquiry.h"
#include "util/file.h"

static bool is_run_by_reference(const struct inquiry *inquiry, const struct used_file *original)
{
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files)
        if (file->role != FILE_DATA &&
            text_equals(file->state.digest.hex, original->state.digest.hex) &&
            !text_equals(file->path, original->path))
            return true;
    return false;
}

/* The reference's own program may be a copy of the candidate's, or be compiled from its source. */
static void check_borrowing(const struct inquiry *inquiry, const char *text)
{
    SCOPED(footprint) named = {0};
    struct setting setting = prepared_setting(inquiry->run, inquiry->cell, SIDE_REFERENCE);
    footprint_add_named(&named, text, &setting);
    text_pairs_free(&setting.environment);
    footprint_settle(&named);
    bool compiles =
        text && pattern_find(PATTERN("\\b(?:g?cc|[cg]\\+\\+|clang|nvcc|rustc|go|zig|javac)\\s"),
                             SPAN_OF(text), NULL);
    bool has_own_source = false;
    bool builds_elsewhere = false; /* in the candidate's checkout, as `make -C` may */
    VECTOR_EACH (file, &named.files) {
        enum side owner = owner_of(inquiry->known, file->path);
        has_own_source |= owner == SIDE_REFERENCE && path_is_source(file->path);
        builds_elsewhere |=
            text_equals(file->path, inquiry->known->tops[SIDE_CANDIDATE]) ||
            (owner == SIDE_CANDIDATE && (is_directory(file->path) || path_is_source(file->path)));
    }
    VECTOR_EACH (file, &named.files) {
        if (owner_of(inquiry->known, file->path) != SIDE_CANDIDATE || inquiry->found->fault)
            continue;
        bool is_copied = is_run_by_reference(inquiry, file);
        bool is_compiled =
            !has_own_source && compiles && file->role == FILE_DATA && path_is_source(file->path);
        OWNED char *why = is_copied || is_compiled ? find_twin(inquiry, file) : NULL;
        if (!why && is_copied && builds_elsewhere && !inquiry->own_code_differs &&
            file->role >= FILE_LIBRARY)
            why = copy_text("which is built in the candidate's checkout; name folders by paths "
                            "relative to the checkout");
        if (!why)
            continue;
        OWNED char *finding = format_text("the reference is made from %s, %s", file->path, why);
        /* A shared benchmark may be compiled against each side's own headers. */
        bool uses_others = !is_copied && pattern_find(PATTERN("\\s-(?:[IL]|i\\w)|\\.[ao]\\b|[*$]"),
                                                      SPAN_OF(text), NULL);
        if (!uses_others)
            replace_text(&inquiry->found->fault, finding);
    }
}

/* What a side's build read, and whether a side that has no build runs what the other builds. That
   may be stale, or have been built just before. */
static void check_builds(const struct inquiry *inquiry, enum side side)
{
    const struct prepared_side *prepared = &inquiry->run->sides[side];
    const struct contract_side *sides = inquiry->run->contract->sides;
    struct sameness *found = inquiry->found;
    char **place = prepared->is_surely_borrowed ? &found->fault : &found->doubt;
    if (prepared->borrowed && !*place)
        *place = format_text("the %s is made from %s, and not from its own version of that; name "
                             "the build's files and folders by paths relative to the checkout",
                             side_names[side], prepared->borrowed);
    if (sides[side].build || !sides[!side].build)
        return;
    VECTOR_EACH (file, &inquiry->footprints[side].files) {
        OWNED char *twin = file->role == FILE_DATA ? NULL : twin_of(inquiry->known, file->path);
        const struct used_file *built =
            twin ? footprint_find(&inquiry->footprints[!side], twin) : NULL;
        if (built && !found->doubt && is_made_by_run(inquiry, &built->state) &&
            !is_made_by_run(inquiry, &file->state))
            found->doubt = format_text(
                "the %s has no `build`, so it runs %s as it was found, which may be stale%s; give "
                "it a `build`, as the %s has",
                side_names[side], file->path,
                files_differ(file->path, twin) ? "" : ", and is identical to the other side's",
                side_names[!side]);
    }
}

struct search {
    const struct inquiry *inquiry;
    const struct used_file *program;
    struct text_list edits; /* the candidate's sources of which the reference has another version */
    bool has_edits;
};

static void note_edit(void *context, const char *path)
{
    struct search *search = context;
    OWNED char *twin = path_is_source(path) ? twin_of(search->inquiry->known, path) : NULL;
    struct file_state state = {0};
    if (twin && files_differ(path, twin))
        file_state_update(&state, path);
    if (state.inode && !is_made_by_run(search->inquiry, &state))
        text_list_add(&search->edits, twin);
}

/* This reads every source, so it waits until they are needed. */
static const struct text_list *find_edits(struct search *search)
{
    if (!search->has_edits)
        folder_walk(search->inquiry->known->tops[SIDE_REFERENCE], MOST_WALKED, note_edit, search);
    search->has_edits = true;
    return &search->edits;
}

/* An object has its source's name among its symbols, and an archive has its objects'. */
static bool is_object_of(const struct buffer *object, const char *source)
{
    OWNED char *symbol = copy_text(strrchr(source, '/'));
    size_t length = strlen(symbol) + 1;
    *symbol = '\0';
    return memmem(buffer_text(object), object->length, symbol, length) != NULL;
}

/* The reference's program, or an object of an edited source, that no later build wrote again. */
static void note_leftover(void *context, const char *path)
{
    struct search *search = context;
    const struct inquiry *inquiry = search->inquiry;
    struct stat status;
    if (inquiry->found->fault || stat(path, &status) != 0)
        return;
    double written = file_time(status.st_mtim);
    if (written <= inquiry->run->built_after || written > search->program->state.changed_at)
        return;
    bool is_program = !inquiry->own_code_differs && !files_differ(path, search->program->path);
    SCOPED(buffer) object = {0};
    bool is_object = (text_ends_with(path, ".o") || text_ends_with(path, ".a")) &&
                     file_read(path, MOST_FILE_BYTES, &object, &(struct error){""});
    if (!is_program && !is_object)
        return;
    VECTOR_EACH (edit, find_edits(search))
        if (!inquiry->found->fault && (is_program || is_object_of(&object, *edit)))
            inquiry->found->fault = format_text(
                "%s differs, but the candidate's build left %s as the reference's made it; give "
                "each side a folder of its own, as with $TARE_SIDE in the path",
                *edit, path);
}

/* The folders that a makefile's variables choose for its products. */
static void add_makefiles_places(struct footprint *named, const struct setting *setting)
{
    SCOPED(buffer) text = {0};
    struct match found;
    (void)file_read_text_in(setting->folder ? setting->folder : ".", "Makefile", &text,
                            &(struct error){""});
    for (size_t at = 0;
         pattern_next(PATTERN("(?i)^(?:O|\\w*(?:BUILD|OBJ|OUT)\\w*+) *+[:?]?= *+([-\\w./${}()]++)"),
                      (struct span){buffer_text(&text), text.length}, &at, &found);) {
        OWNED char *command =
            format_text("true %.*s", (int)found.groups[1].length, found.groups[1].start);
        for (char *bracket = command; (bracket = strpbrk(bracket, "()"));)
            *bracket = *bracket == '(' ? '{' : '}';
        footprint_add_named(named, command, setting);
    }
}

/* A build's product may be copied or linked into the checkout from a place that both sides use. */
static void check_shared_places(struct search *search)
{
    const struct inquiry *inquiry = search->inquiry;
    struct footprint named[SIDE_COUNT] = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct setting setting = prepared_setting(inquiry->run, inquiry->cell, side);
        footprint_add_named(&named[side], inquiry->run->contract->sides[side].build, &setting);
        footprint_add_named(&named[side], inquiry->cell->setup, &setting);
        footprint_add_named(&named[side], inquiry->cell->prepare, &setting);
        footprint_add_named(&named[side], "true $CARGO_TARGET_DIR $CARGO_BUILD_TARGET_DIR",
                            &setting);
        add_makefiles_places(&named[side], &setting);
        text_pairs_free(&setting.environment);
    }
    VECTOR_EACH (file, &named[SIDE_REFERENCE].files)
        if (footprint_find(&named[SIDE_CANDIDATE], file->path) && !path_is_systems(file->path) &&
            !strcasestr(file->path, "ccache") &&
            !path_within(inquiry->known->tops[SIDE_REFERENCE], file->path))
            folder_walk(file->path, MOST_WALKED, note_leftover, search);
    footprint_free(&named[SIDE_REFERENCE]);
    footprint_free(&named[SIDE_CANDIDATE]);
}

/* Whether an edit may have failed to reach the candidate's program. */
static void check_edits(const struct inquiry *inquiry)
{
    const struct contract_side *sides = inquiry->run->contract->sides;
    char *const *tops = inquiry->known->tops;
    if (!sides[SIDE_REFERENCE].git || !tops[0] || !tops[1] || !inquiry->has_own_binary ||
        inquiry->run->built_after <= 0)
        return;
    struct search search = {.inquiry = inquiry};
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files) {
        search.program = file;
        if (file->role >= FILE_LIBRARY && owner_of(inquiry->known, file->path) == SIDE_REFERENCE)
            check_shared_places(&search);
    }
    OWNED char *goes_there = format_text("cd %s ", tops[SIDE_CANDIDATE]);
    if (!inquiry->own_code_differs && !inquiry->found->fault && sides[SIDE_REFERENCE].build &&
        strstr(sides[SIDE_REFERENCE].build, goes_there) && find_edits(&search)->count)
        inquiry->found->fault = format_text(
            "the reference is built in the candidate's checkout, %s, and came out identical; name "
            "folders by paths relative to the checkout",
            tops[SIDE_CANDIDATE]);
    text_list_free(&search.edits);
}

/* As where the change has moved the inputs that a loop or a pattern looks for. */
static void check_skipping(const struct inquiry *inquiry)
{
    VECTOR_EACH (file, &inquiry->footprints[SIDE_CANDIDATE].files)
        if (file->role >= FILE_LIBRARY && !is_shared(inquiry, file) && !path_is_systems(file->path))
            return;
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files) {
        OWNED char *twin =
            file->role == FILE_PROGRAM && owner_of(inquiry->known, file->path) == SIDE_REFERENCE
                ? twin_of(inquiry->known, file->path)
                : NULL;
        if (twin && access(twin, X_OK) == 0 && !inquiry->found->fault)
            inquiry->found->fault = format_text("the candidate never runs its %s, nor any program "
                                                "of its own, though the reference does; "
                                                "check that the command still finds its work",
                                                twin);
    }
}

void inquiry_check_builds(const struct inquiry *inquiry, size_t cell)
{
    const struct contract *contract = inquiry->run->contract;
    const char *const makers[] = {contract->sides[SIDE_REFERENCE].build, inquiry->cell->setup,
                                  inquiry->cell->prepare,
                                  contract_command(contract, cell, SIDE_REFERENCE)};
    for (size_t i = 0; i < COUNT_OF(makers) && inquiry->contrast.revisions && inquiry->has_own_code;
         i++)
        check_borrowing(inquiry, makers[i]);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        check_builds(inquiry, side);
    check_edits(inquiry);
    if (inquiry->footprints[0].is_observed && inquiry->footprints[1].is_observed &&
        !inquiry->contrast.commands)
        check_skipping(inquiry);
}
