/* Judges a record, and writes the verdict in every form. */
#pragma once

#include "formats/input.h"
#include "formats/krabka/krabka.h"
#include "fuzz.h"
#include "judge/judge.h"
#include "report/html/html.h"
#include "report/text/text.h"

enum { GITHUB_COMMENT_CHARACTERS = 65536 };

static inline void use_verdict(const struct record *record, const struct contract *contract)
{
    SCOPED(verdict) verdict = {0};
    struct error error = {""};
    if (explained(judge(record, contract, &verdict, &error), &error)) {
        REQUIRE(verdict.outcome != OUTCOME_PASS || record->trials.count, "a pass of nothing");
        struct buffer out = {0};
        verdict_to_json(&verdict, &out);
        require_json(&out);
        verdict_write_text(&verdict, true, &out);
        verdict_write_html(&verdict, &out);
        verdict_write_junit(&verdict, &out);
        require_printable(&out);
        verdict_write_markdown(&verdict, &out);
        REQUIRE(out.length < GITHUB_COMMENT_CHARACTERS, "too long for a comment");
        require_printable(&out);
    }
}

/* By the contract that the record holds. */
static inline void use_own_verdict(const struct record *record)
{
    const struct buffer *bytes = &record->contract.bytes;
    SCOPED(contract) contract = {0};
    struct error error = {""};
    if (explained(contract_parse_any(bytes->data, bytes->length, "own", &contract, &error), &error))
        use_verdict(record, &contract);
}
