name: baseline
rule: spread
rounds: 3
reference: {label: old, env: {ROWS: 100}}
candidate: {label: new, env: {ROWS: 99}}
services: [{name: idle, start: exec sleep 600}]
cells:
  - id: scan
    run: >
      echo "{\"rows_per_second\": $ROWS, \"errors\": 0}"
    expect: {errors: 0}
budgets:
  rows_per_second: {max_worse: 5%, limit: 50/s}
