/* Stands in for libFuzzer in an ordinary build: gives the target each file of the folders named. */
#include "fuzz.h"
#include "util/file.h"

static bool replay_file(const char *path, struct error *error)
{
    SCOPED(buffer) bytes = {0};
    if (!file_read(path, MOST_FILE_BYTES, &bytes, error))
        return false;
    (void)fprintf(stderr, "%s\n", path);
    /* With no NUL after it, so that a sanitizer sees a read past the end. */
    OWNED uint8_t *exact = allocate(bytes.length, 1);
    memcpy(exact, buffer_text(&bytes), bytes.length);
    LLVMFuzzerTestOneInput(exact, bytes.length);
    return true;
}

static bool replay_folder(const char *folder, struct error *error)
{
    SCOPED(text_list) names = {0};
    bool ok = directory_list(folder, &names, error) &&
              (names.count > 0 || fail(error, "%s is empty", folder));
    VECTOR_EACH (name, &names) {
        OWNED char *path = format_text("%s/%s", folder, *name);
        ok = ok && replay_file(path, error);
    }
    return ok;
}

int main(int count, char **paths)
{
    struct error error = {""};
    bool ok = count > 1 || fail(&error, "expected files or folders to replay");
    for (int i = 1; ok && i < count; i++)
        ok = (is_directory(paths[i]) ? replay_folder : replay_file)(paths[i], &error);
    if (!ok)
        error_print(&error);
    return ok ? EXIT_PASS : EXIT_ERROR;
}
