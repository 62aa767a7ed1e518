/* The frame of an HTML page. */
#include "report/html/page.h"

#include "report/model/escape.h"
#include "util/digest.h"

extern const char page_css[], flame_js[];

/* The policy lets only the script with this digest run. It wants base 64, which has two digits for
   each three of hexadecimal. */
static void append_script_digest(struct buffer *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct phrase hex = phrase("%s00", digest_bytes(flame_js, strlen(flame_js)).hex);
    for (const char *at = hex.text; *at; at += 3) {
        unsigned long bits = strtoul(phrase("%.3s", at).text, NULL, 16);
        buffer_printf(out, "%c%c", digits[bits >> 6], at[3] ? digits[bits & 63] : '=');
    }
}

void page_begin(struct buffer *out, const char *tone, const char *sign, const char *heading,
                const char *name)
{
    buffer_append_text(
        out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-");
    append_script_digest(out);
    buffer_printf(out,
                  "'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>%s: ",
                  heading);
    buffer_append_xml(out, name ? name : "tare");
    buffer_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_css);
    buffer_printf(out, "<header class=\"%s\">\n<h1>", tone);
    if (*sign)
        buffer_printf(out, "<span class=\"sign\" aria-hidden=\"true\">%s</span>", sign);
    buffer_printf(out, "%s ", heading);
    if (name)
        page_element(out, "small", name);
    buffer_append_text(out, "</h1>\n");
}

void page_script(struct buffer *out)
{
    buffer_printf(out, "<script>%s</script>\n", flame_js);
}

void page_end(struct buffer *out)
{
    buffer_append_text(out, "<footer>Written by tare " TARE_RELEASE
                            ".</footer>\n</main>\n</body>\n</html>\n");
}

static void close_element(struct buffer *out, const char *opening)
{
    buffer_printf(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

void page_element(struct buffer *out, const char *opening, const char *text)
{
    buffer_printf(out, "<%s>", opening);
    buffer_append_xml(out, text);
    close_element(out, opening);
}

void page_sentence(struct buffer *out, const char *opening, const char *sentence)
{
    buffer_printf(out, "<%s>", opening);
    buffer_append_xml_lines(out, sentence);
    buffer_append_text(out, strchr(sentence, '\n') || text_ends_with(sentence, ".") ? "" : ".");
    close_element(out, opening);
    buffer_append_char(out, '\n');
}

void page_list(struct buffer *out, const char *class_name, const struct text_list *sentences,
               size_t count)
{
    if (!count)
        return;
    buffer_printf(out, "<ul class=\"%s\">\n", class_name);
    VECTOR_EACH (sentence, sentences)
        page_sentence(out, "li", *sentence);
    if (count > sentences->count)
        buffer_printf(out, "<li>and %zu more.</li>\n", count - sentences->count);
    buffer_append_text(out, "</ul>\n");
}

void page_fold(struct buffer *out, const char *title, struct sheet sheet)
{
    if (!sheet_rows(&sheet)) {
        sheet_free(&sheet);
        return;
    }
    buffer_append_text(out, "<details class=\"fold\"><summary>");
    buffer_append_xml(out, title);
    buffer_printf(out, " <small>%zu</small></summary>\n", sheet_rows(&sheet));
    sheet_finish_html(sheet, out);
    buffer_append_text(out, "</details>\n");
}

void page_name(struct buffer *out, const char *cell, const char *metric)
{
    buffer_append_text(out, "<span class=\"name\">");
    page_element(out, "b", cell ? cell : metric);
    if (cell && metric) {
        buffer_append_char(out, ' ');
        page_element(out, "small", metric);
    }
    buffer_append_text(out, "</span>");
}
