/* Demangles names, and tells the standard libraries' from the user's. */
#include "profile/names.h"

#include <dlfcn.h>
#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>

#include "util/pattern.h"
#include "util/text.h"

char *name_readable(const char *symbol)
{
    struct buffer name = {0};
    buffer_append_text(&name, symbol);
    (void)pattern_replace(
        PATTERN("(\\.(cold|(part|isra|constprop|lto_priv|llvm|cold|__uniq)\\.\\d+|"
                "abi0|localalias))+$|@@?\\w+_[\\d.]+$"),
        &name, "");
    OWNED char *demangled = cplus_demangle(buffer_text(&name), DMGL_AUTO);
    if (demangled) {
        buffer_truncate(&name, 0);
        buffer_append_text(&name, demangled);
    }
    (void)pattern_replace(
        PATTERN("^__GI_|\\(anonymous namespace\\)::|\\[abi:\\w+\\]|"
                "(?:(?<=\\w)(?<!operator)(?:::)?|operator(?:<[<=>]*+(?= )|[^\\w\\s<]++)\\K ?)"
                "(<(?:->|[^<>]|(?1))*+>)|"
                "(?<=\\w)(?<!operator)(\\((?:[^()]|(?2))*+\\))(?: const)?(?=::|#)"),
        &name, "");
    return buffer_take(&name);
}

static bool is_gos(const char *name, const char *file)
{
    return (file && pattern_find(PATTERN("(^|/src/)(runtime|internal/bytealg)/[^/]*\\.s$"),
                                 SPAN_OF(file), NULL)) ||
           pattern_find(
               PATTERN(
                   "^(archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|"
                   "encoding|errors|expvar|flag|fmt|go|hash|html|image|index|internal|io|iter|log|"
                   "maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|"
                   "sync|syscall|testing|text|time|type|unicode|unique|vendor|weak)"
                   "[./:](?![a-z.]*\\.?(com|org|dev|io|net)/)"),
               SPAN_OF(name), NULL);
}

static bool is_libcs(const char *name)
{
    Dl_info found;
    void *address = dlsym(RTLD_NEXT, name);
    return address && dladdr(address, &found) &&
           pattern_find(PATTERN("/lib[cm]\\.so"), SPAN_OF(found.dli_fname), NULL);
}

bool name_is_standard(const char *name, const char *file, bool is_go)
{
    if (is_go) /* its assembly, such as memeqbody, may have no package */
        return is_gos(name, file) || (!file && !strchr(name, '.'));
    if (file)
        return pattern_find(
            PATTERN("^/usr/include/|/include/c\\+\\+/|/lib/(gcc|clang|llvm-\\d+)/|^/rustc/|"
                    "^/usr/src/rustc-|/rustlib/src/|^/rust/deps/|^/cargo/registry/|"
                    "^library/(std|core|alloc)/|/hashbrown-\\d"),
            SPAN_OF(file), NULL);
    /* Rust's `<T as Trait>::f` is the user's if either the type or the trait is. */
    return is_libcs(name) ||
           pattern_find(PATTERN("^(std|core|alloc|hashbrown)::|^operator (new|delete)|^_|"
                                "^<(?:[&*](?:mut |const )?|dyn )*+(?:(?1)::|(?!\\w+::))"
                                "(?!.* as (?!(?1)::))"),
                        SPAN_OF(name), NULL);
}
