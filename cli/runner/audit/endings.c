/* tare can't read a makefile's recipe or a program's calls as it reads a command. But the reference
   shows how each program should end, whatever starts it. */
#include "runner/audit/endings.h"

#include "process/script.h"
#include "util/file.h"

enum { MOST_SCRIPT_BYTES = 1 << 20 };

static const char *name_of(const struct used_file *file)
{
    return strrchr(file->path, '/') + 1;
}

/* A shell or a wrapper only hands on the status of another. */
static bool has_failed(const struct used_file *file)
{
    return file->ending.failure && !script_takes_status(name_of(file), file->ending.failure) &&
           !(path_is_systems(file->path) && IS_ONE_OF(name_of(file), "dash", "bash", "busybox",
                                                      "timeout", "xargs", "git", "make"));
}

static const struct used_file *find_namesake(const struct footprint *footprint,
                                             const struct used_file *file)
{
    VECTOR_EACH (other, &footprint->files)
        if (other->role == FILE_PROGRAM && text_equals(name_of(other), name_of(file)))
            return other;
    return NULL;
}

/* What the scripts that a side ran have to say of one program. */
struct mentions {
    const char *name;
    bool any_test;            /* of how anything ended */
    bool is_plain, is_tested; /* as a step */
};

static void read_script(struct mentions *mentions, const char *text)
{
    mentions->any_test |= pattern_find(
        PATTERN(
            "\\|\\||\\b(?:if|while|until|unless|except|catch|assert|returncode|kill|head|true)\\b|"
            "\\$\\?|[=!]=|set \\+e|PIPESTATUS|^\\t@?-|^\\s*+! |[^&>]&(?![&>])|grep -\\w*[qm]"),
        SPAN_OF(text), NULL);
    OWNED char *source = format_text("%s\necho", text); /* so that no step is the last */
    SCOPED(script) script = {.source = source};
    if (script_opts_out(text) || !script_parse(&script))
        return;
    VECTOR_EACH (step, &script.steps) {
        struct match found;
        OWNED char *name = pattern_find(PATTERN(PROGRAM "([-+.\\w]++)"), step->text, &found)
                               ? copy_bytes(found.groups[1].start, found.groups[1].length)
                               : NULL;
        bool is_tested = step->is_unwatched || step->is_waived || step->is_printed ||
                         step->is_detached || step->is_cut_short;
        if (text_equals(name, mentions->name))
            *(is_tested ? &mentions->is_tested : &mentions->is_plain) = true;
    }
}

/* Whether it is sure that nothing looks at how the program ends. Only the user's scripts are read,
   and not those of an interpreter or of a tool that chooses one. */
static bool is_passed_over(const struct prepared_run *run, size_t cell,
                           const struct footprint *used, const struct used_file *program)
{
    const char *folder = run->sides[SIDE_CANDIDATE].folder;
    OWNED char *top = realpath(folder ? folder : ".", NULL);
    struct mentions mentions = {.name = name_of(program)};
    read_script(&mentions, contract_command(run->contract, cell, SIDE_CANDIDATE));
    VECTOR_EACH (file, &used->files) {
        SCOPED(buffer) text = {0};
        if ((file->is_named || path_within(file->path, top)) && !path_is_systems(file->path) &&
            !strstr(file->path, "/shims/") &&
            (file->role == FILE_SCRIPT || path_is_recipe(file->path)) &&
            file_read(file->path, MOST_SCRIPT_BYTES, &text, &(struct error){""}))
            read_script(&mentions, buffer_text(&text));
    }
    return mentions.is_plain ? !mentions.is_tested : !mentions.any_test;
}

enum step endings_check(const struct prepared_run *run, size_t cell,
                        const struct footprint footprints[SIDE_COUNT], struct record *record,
                        struct error *error)
{
    const struct footprint *reference = &footprints[SIDE_REFERENCE];
    const struct footprint *candidate = &footprints[SIDE_CANDIDATE];
    if (!reference->is_observed || !candidate->is_observed)
        return STEP_DONE;
    bool reference_is_clean = true;
    VECTOR_EACH (file, &reference->files)
        reference_is_clean &= !has_failed(file);
    VECTOR_EACH (file, &candidate->files) {
        const struct used_file *twin =
            file->role == FILE_PROGRAM ? find_namesake(reference, file) : NULL;
        const struct ending *ending = &file->ending;
        bool is_own = !path_is_systems(file->path) || text_starts_with(name_of(file), "python");
        bool was_killed =
            is_own && twin && !ending->has_succeeded && !ending->failure && !ending->starts_others;
        if (!has_failed(file) && !was_killed)
            continue;
        bool is_worse = twin ? twin->ending.has_succeeded && !twin->ending.failure
                             : reference_is_clean && is_own;
        bool is_hidden =
            twin && !ending->has_succeeded && is_passed_over(run, cell, candidate, file);
        OWNED char *how = was_killed ? copy_text("was killed by a signal")
                                     : format_text("exited with status %d", ending->failure);
        if (is_worse && is_hidden && !run->contract->allow_same &&
            (!was_killed || !run->contract->services.count)) {
            error_set(error,
                      "%s %s, unlike the reference's, and what started it went on; if it may fail, "
                      "have the script test its status, as with `|| true`",
                      file->path, how);
            return STEP_FAILED;
        }
        if (is_worse)
            record_warn(record,
                        "the candidate's %s %s, unlike the reference's, so it may "
                        "have skipped work",
                        name_of(file), how);
        else if (is_hidden && is_own && has_failed(twin))
            record_warn(record,
                        "%s %s on both sides, and what started it went on, so the "
                        "work may not have been done",
                        name_of(file), how);
    }
    return STEP_DONE;
}
