/* The terminal, through ncurses. Its endwin can't be called from a signal handler, so the
   bytes and modes that restore the terminal are worked out in advance. */
#include "top/screen/terminal.h"

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "os/signals.h"
#include "util/file.h"

#define CONTROL(letter) ((letter)&0x1f)

enum { ESCAPE = 27, DELETE = 127, ESCAPE_DELAY_MS = 50, LONGEST_WAIT_MS = 60000 };

static struct {
    FILE *input;
    SCREEN *screen;
    struct termios modes;
    struct buffer farewell;
    volatile sig_atomic_t taken;
} terminal;

static void restore(void)
{
    /* A stopped dashboard has given the terminal back already, and the shell has it. */
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (terminal.taken && (foreground < 0 || foreground == getpgrp())) {
        (void)write_all(STDOUT_FILENO, terminal.farewell.data, terminal.farewell.length);
        tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
    }
}

bool terminal_prepare(bool input_is_data, struct error *error)
{
    if (isatty(STDOUT_FILENO))
        terminal.input = input_is_data ? fopen("/dev/tty", "re") : stdin;
    if (!terminal.input || !isatty(fileno(terminal.input)))
        return fail(error, "top needs a terminal; for a pipe, a file or a script, use tare dump");
    signals_call_before_death(restore);
    return true;
}

static bool check_type(struct error *error)
{
    int status;
    bool usable = false;
    if (setupterm(NULL, STDOUT_FILENO, &status) == OK) {
        usable = tigetstr("cup") != NULL;
        del_curterm(cur_term);
    }
    const char *name = getenv("TERM");
    return usable || fail(error,
                          "the terminal type \"%s\" is unknown or can't place its cursor; "
                          "set TERM, or use tare dump",
                          name ? name : "");
}

bool terminal_open(struct error *error)
{
    static const char *const restoring[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    (void)setlocale(LC_CTYPE, "");
    if (tcgetattr(STDOUT_FILENO, &terminal.modes) != 0)
        return fail_errno(error, "can't read the terminal's modes");
    /* An exported LINES or COLUMNS would otherwise pin the size. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    if (!check_type(error))
        return false;
    terminal.screen = newterm(NULL, stdout, terminal.input);
    if (!terminal.screen)
        return fail(error, "can't set up the terminal; use tare dump");
    for (size_t i = 0; i < COUNT_OF(restoring); i++) {
        /* Leaves out the padding, "$<2>", which only tputs understands. */
        const char *bytes = tigetstr(restoring[i]);
        const char *padding = bytes ? strstr(bytes, "$<") : NULL;
        if (bytes)
            buffer_append(&terminal.farewell, bytes,
                          padding ? (size_t)(padding - bytes) : strlen(bytes));
    }
    terminal.taken = true;
    before_out_of_memory = restore;
    /* Until it has resumed from an endwin, ncurses flushes at each move of the cursor, and
       the terminal shows every frame arriving line by line. */
    endwin();
    refresh();
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY_MS);
    return true;
}

void terminal_close(void)
{
    endwin();
    terminal.taken = false;
    delscreen(terminal.screen);
    buffer_free(&terminal.farewell);
}

static uint32_t function_key(wint_t key)
{
    static const struct {
        wint_t key;
        uint32_t press;
    } known[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_ENTER, PRESS_ENTER},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].key == key)
            return known[i].press;
    return PRESS_NOTHING;
}

/* A key that terminfo does not list arrives as Esc and more, and must not quit. */
static uint32_t after_escape(void)
{
    timeout(0);
    int next = getch();
    if (next != '[' && next != 'O') {
        if (next != ERR)
            ungetch(next);
        return PRESS_ESCAPE;
    }
    do
        next = getch();
    while (next >= ' ' && next < '@');
    return PRESS_NOTHING;
}

static uint32_t character_key(wint_t key)
{
    switch (key) {
    case ESCAPE:
        return after_escape();
    case '\r':
    case '\n':
        return PRESS_ENTER;
    case '\b':
    case DELETE:
        return PRESS_BACKSPACE;
    case CONTROL('c'):
        return PRESS_INTERRUPT;
    case CONTROL('z'):
        /* ncurses would do this in its signal handler, where it calls what is not safe there. */
        endwin();
        signals_suspend();
        doupdate();
        return PRESS_NOTHING;
    case CONTROL('l'):
        clearok(curscr, TRUE);
        return PRESS_NOTHING;
    default:
        return key;
    }
}

uint32_t terminal_read_key(double most_seconds)
{
    refresh();
    timeout((int)fmin(fmax(ceil(most_seconds * 1000), 0), LONGEST_WAIT_MS));
    wint_t key = 0;
    int sort = get_wch(&key);
    if (sort != ERR)
        return sort == KEY_CODE_YES ? function_key(key) : character_key(key);
    /* Under nohup no signal tells of a terminal that has gone. */
    struct pollfd input = {.fd = fileno(terminal.input)};
    return poll(&input, 1, 0) > 0 ? PRESS_HANGUP : PRESS_NOTHING;
}
