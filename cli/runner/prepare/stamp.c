/* What the user says of a run, and the stamp that follows from it. */
#include "runner/prepare/stamp.h"

#include <errno.h>
#include <unistd.h>

#include "os/files.h"
#include "provenance/stamp.h"

static const char *why_unreadable(const char *path)
{
    int cause = errno;
    return cause == ENOTDIR && access(path, F_OK) == 0 ? "it is neither a file nor a folder"
                                                       : strerror(cause);
}

bool stamp_check(const struct run_labels *labels, struct error *error)
{
    uint64_t size_bytes;
    if (!labels->require_measured)
        return true;
    if (!labels->box || !*labels->box)
        return fail(error, "--require-measured needs --box, a label for this machine%s",
                    labels->corpus ? "" : ", and --corpus, the input's file or folder");
    if (!labels->corpus)
        return fail(error, "--require-measured needs --corpus, the input's file or folder");
    if (!corpus_measure(labels->corpus, &size_bytes, NULL))
        return fail(error, "--require-measured: can't read the corpus %s: %s", labels->corpus,
                    why_unreadable(labels->corpus));
    return size_bytes || fail(error, "--require-measured: the corpus %s is empty", labels->corpus);
}

static void describe_corpus(const char *path, struct record *record)
{
    struct corpus *corpus = &record->provenance.corpus;
    char sha256[SHA256_HEX_SIZE];
    uint64_t size_bytes;
    corpus->name = copy_text(path);
    if (corpus_measure(path, &size_bytes, sha256)) {
        corpus->size_bytes = size_bytes;
        corpus->sha256 = copy_text(sha256);
    } else {
        record_warn(record, "the result is smoke: can't read the corpus %s: %s", path,
                    why_unreadable(path));
    }
}

void stamp_record(const struct run_labels *labels, struct record *record)
{
    struct provenance *provenance = &record->provenance;
    if (labels->box && *labels->box)
        replace_text(&provenance->hosts.items[0].box, labels->box);
    if (labels->kind && *labels->kind)
        replace_text(&provenance->profile, labels->kind);
    if (labels->corpus)
        describe_corpus(labels->corpus, record);
    replace_text(&provenance->stamp, provenance_stamp(provenance));
}
