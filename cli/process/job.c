/* Runs one command to its end. */
#include "process/job.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/quantity.h"
#include "base/utf8.h"
#include "os/interrupt.h"
#include "os/process_tree.h"
#include "os/seconds.h"
#include "process/step_watch.h"
#include "util/file.h"

enum { CHUNK_BYTES = 65536, QUOTED_LINES = 5, QUOTED_BYTES = 1200 };

/* Output goes to a pipe, since some programs skip their work for /dev/null. A process that
   may outlast the job writes to a file, where no closed pipe can kill it. */
struct stream {
    struct capture *capture;
    int reader, writer;
};

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int open_scratch_file(struct error *error)
{
    OWNED char *path = format_text("%s/tare-output-XXXXXX", temporary_folder());
    int descriptor = mkostemp(path, O_CLOEXEC | O_APPEND);
    if (descriptor < 0)
        error_set_errno(error, "can't make a file in %s", temporary_folder());
    else
        (void)unlink(path);
    return descriptor;
}

static bool stream_open(struct stream *stream, bool lasting, struct error *error)
{
    if (lasting) {
        stream->reader = stream->writer = open_scratch_file(error);
        return stream->reader >= 0;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "can't make a pipe");
    stream->reader = ends[0];
    stream->writer = ends[1];
    return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 || fail_errno(error, "can't set up a pipe");
}

static void stream_close(const struct stream *stream)
{
    if (stream->reader >= 0)
        close(stream->reader);
    if (stream->writer != stream->reader)
        close(stream->writer);
}

static bool capture_add(struct capture *capture, const char *bytes, size_t length,
                        struct error *error)
{
    struct buffer *text = &capture->text;
    size_t keep = capture->keep_bytes > CHUNK_BYTES ? capture->keep_bytes : CHUNK_BYTES;
    /* Cutting seldom keeps tare fast enough that no command waits for it. */
    if (text->length >= keep + (size_t)(8 << 20)) {
        memmove(text->data, text->data + text->length - keep, keep);
        buffer_truncate(text, keep);
        capture->cut = true;
    }
    buffer_append(text, bytes, length);
    if (text->failed)
        out_of_memory();
    if (capture->keeps_arrivals)
        *vector_push(&capture->arrivals) = (struct arrival){text->length, monotonic_ns()};
    if (capture->echo && !write_all(capture->echo, bytes, length))
        return fail_errno(error, "can't show the command's output");
    return !capture->log || write_all(capture->log, bytes, length) ||
           fail_errno(error, "can't write the command's log");
}

/* Takes one chunk, or all that is there. */
static bool stream_drain(const struct stream *stream, bool all, struct error *error)
{
    char chunk[CHUNK_BYTES];
    bool is_file = stream->reader == stream->writer;
    off_t offset = 0;
    do {
        ssize_t got = is_file ? pread(stream->reader, chunk, sizeof chunk, offset)
                              : read(stream->reader, chunk, sizeof chunk);
        if (got <= 0)
            break;
        offset += got;
        if (!capture_add(stream->capture, chunk, (size_t)got, error))
            return false;
    } while (all);
    return true;
}

struct scales {
    double due;
    uint64_t peak_bytes;
};

/* Looks every 5 ms, or less often where that would take over a twentieth of a CPU. */
static void weigh_tree(struct scales *scales, pid_t launcher)
{
    double began = monotonic_seconds();
    if (began < scales->due)
        return;
    uint64_t bytes = process_tree_rss_bytes(launcher);
    scales->peak_bytes = bytes > scales->peak_bytes ? bytes : scales->peak_bytes;
    scales->due = began + fmax(0.005, 20 * (monotonic_seconds() - began));
}

/* Returns when the launcher has its reply (`*ended`), or when the job has to be stopped.
   tare keeps the pipes' write ends open, so their closing doesn't wake it in mid-timing. */
static bool watch(const struct launcher *launcher, const struct stream streams[2],
                  struct job_run *run, struct scales *scales, bool *ended, struct error *error)
{
    double deadline =
        run->timeout_seconds > 0 ? monotonic_seconds() + run->timeout_seconds : INFINITY;
    size_t count = 3 + run->alarm_count;
    OWNED struct pollfd *events = allocate(count, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        events[i].events = POLLIN;
        if (i < 2)
            events[i].fd = streams[i].reader == streams[i].writer ? -1 : streams[i].reader;
        else
            events[i].fd = i == 2 ? launcher->socket : run->alarms[i - 3];
    }
    bool ok = true;
    for (bool alarmed = false; ok && !*ended && !alarmed && !run->timed_out && !interrupted();) {
        interruptible_poll(events, count, fmin(deadline, scales->due));
        for (size_t i = 0; i < 2 && ok; i++)
            ok = !events[i].revents || stream_drain(&streams[i], false, error);
        *ended = events[2].revents != 0;
        for (size_t i = 3; i < count; i++)
            alarmed |= events[i].revents != 0;
        if (!*ended && run->weighs_tree)
            weigh_tree(scales, launcher->pid);
        run->timed_out = !*ended && monotonic_seconds() >= deadline;
    }
    return ok;
}

static bool execute(struct launcher *launcher, const struct job *job,
                    const struct stream streams[2], struct job_run *run, struct error *error)
{
    bool ended = false;
    if (!launcher_start(launcher, job, error))
        return false;
    struct scales scales = {.due = run->weighs_tree ? monotonic_seconds() + 0.002 : INFINITY};
    bool watched = watch(launcher, streams, run, &scales, &ended, error);
    bool finished = ended ? launcher_finish(launcher, &run->reply, error)
                          : launcher_stop(launcher, &run->reply, error);
    run->timed_out &= run->reply.stopped;
    struct tree_usage *usage = &run->reply.usage;
    if (run->weighs_tree)
        usage->tree_peak_rss_bytes = usage->has_several && scales.peak_bytes > usage->peak_rss_bytes
                                         ? scales.peak_bytes
                                         : usage->peak_rss_bytes;
    return watched && finished && stream_drain(&streams[0], true, error) &&
           stream_drain(&streams[1], true, error);
}

static void explain(const struct job_run *run, const struct buffer *step, struct error *error)
{
    SCOPED(buffer) reason = {0};
    if (run->timed_out)
        buffer_printf(&reason, "timed out after %s",
                      format_quantity(run->timeout_seconds, UNIT_SECONDS).text);
    else
        launch_describe(&run->reply, &reason);
    if (step->length && !run->reply.stopped) {
        buffer_append_text(&reason, " from ");
        buffer_append_valid_utf8(&reason, step->data, step->length);
    }
    if (run->timed_out && run->timeout_source)
        buffer_printf(&reason, " (%s sets the limit)", run->timeout_source);
    const struct buffer *said = run->errors.text.length ? &run->errors.text : &run->output.text;
    append_last_lines(&reason, buffer_text(said), said->length);
    error_set(error, "%s", buffer_text(&reason));
}

enum step job_run(struct launcher *launcher, struct job job, struct job_run *run,
                  struct error *error)
{
    if (interrupted())
        return STEP_INTERRUPTED;
    const char *input = run->input ? run->input : "/dev/null";
    struct stream streams[] = {{&run->output, -1, -1}, {&run->errors, -1, -1}};
    job.input = open(input, O_RDONLY | O_CLOEXEC);
    bool ok = (job.input >= 0 || fail_errno(error, "can't read the input %s", input)) &&
              stream_open(&streams[0], job.kind == LAUNCH_LASTING, error) &&
              stream_open(&streams[1], job.kind == LAUNCH_LASTING, error);
    job.output = streams[0].writer;
    job.errors = streams[1].writer;
    SCOPED(step_watch) steps = {
        .script = {run->care, run->ignores_failure, .leaves_daemons = job.kind == LAUNCH_LASTING}};
    if (launcher->scratch->count)
        step_watch_begin(&steps, &job, launcher->scratch->items[0]);
    ok = ok && execute(launcher, &job, streams, run, error);
    if (job.input >= 0)
        close(job.input);
    stream_close(&streams[0]);
    stream_close(&streams[1]);
    if (!ok)
        return STEP_ERROR;
    SCOPED(buffer) step = {0};
    int status = step_watch_end(&steps, buffer_text(&run->errors.text), &step);
    if (status && !run->reply.stopped)
        run->reply.status = W_EXITCODE(status, 0);
    if (launch_succeeded(&run->reply))
        return STEP_DONE;
    explain(run, &step, error);
    return interrupted() ? STEP_INTERRUPTED : STEP_FAILED;
}

bool job_never_started(const struct job_run *run)
{
    int status = WIFEXITED(run->reply.status) ? WEXITSTATUS(run->reply.status) : 0;
    return run->reply.start_error || status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND ||
           pattern_find(
               PATTERN(
                   "\\A(?:\\S*sh: (?:line )?\\d++: (?:cd: |cannot (?:open|create) |Can't open )|"
                   "\\S*python\\S*: can't open file |Can't open perl script )"),
               SPAN_OF(buffer_text(&run->errors.text)), NULL);
}

void job_run_free(struct job_run *run)
{
    buffer_free(&run->output.text);
    buffer_free(&run->errors.text);
    vector_free(&run->output.arrivals);
    vector_free(&run->errors.arrivals);
}

void append_last_lines(struct buffer *out, const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    size_t start = length;
    for (unsigned lines = 0; start && length - start < QUOTED_BYTES; start--)
        if (text[start - 1] == '\n' && ++lines == QUOTED_LINES)
            break;
    while (start < length && isspace((unsigned char)text[start]))
        start++;
    if (start == length)
        return;
    OWNED char *lines = copy_bytes(text + start, length - start);
    for (size_t i = 0; i < length - start; i++)
        if (!lines[i])
            lines[i] = ' ';
    buffer_append_text(out, strchr(lines, '\n') ? ":\n" : ": ");
    buffer_append_valid_utf8(out, lines, length - start);
}

void read_file_end(int descriptor, struct buffer *out)
{
    char end[4 * QUOTED_BYTES];
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return;
    off_t start = status.st_size > (off_t)sizeof end ? status.st_size - (off_t)sizeof end : 0;
    ssize_t got = pread(descriptor, end, sizeof end, start);
    buffer_append(out, end, got > 0 ? (size_t)got : 0);
}
