name: all
rule: paired
rounds: {min: 10, max: 100}
max_time: 1m30s
warmup: 1
alpha: 0.01
gate_performance: true
cpus: 0
heap: false
accept: ["b/*"]
allow_missing: true
reference: &side {label: old, git: main, build: make, run: ./a, env: {A: 1}}
candidate: {<<: *side, label: new, image: i, image_digest: d}
services:
  - {name: db, start: ./db, ready: ./ping, ready_timeout: 5s, metrics: ./scrape}
  - {name: far, snapshot: ./pods}
cells:
  - id: a
    run: |
      echo "{}"
    timeout: 60s
    expect: {sent: 5}
    budgeted: [wall]
    setup: a
    teardown: b
    prepare: c
    cleanup: d
    input: in.txt
  - {name: "b c", parse: true, budgets: {"*": {max_worse: 5%}}}
  - {id: s, suite: go}
budgets:
  wall: {max_worse: 5 %, slack: 1ms, limit: 2s}
  rss: {max_worse: 10%, limit: 256MiB}
  hits: {max_worse: 0, exact: true, better: higher}
