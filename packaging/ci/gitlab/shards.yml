# Gates a merge request on several runners at once, and judges their trials together. Use it in
# place of merge-request.yml. The contract needs as many cells as there are shards, or more.
# It needs gate.yaml, ci/install-tare, and the variables TARE_REPOSITORY and TARE_REF.
.performance:
  interruptible: true
  image: debian:12
  timeout: 1h
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq git ca-certificates
    - ci/install-tare /usr/local

performance-shard:
  extends: .performance
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  parallel: 4
  script:
    # A shard's own verdict is not the gate's, so only an error fails it.
    - >-
      tare gate gate.yaml --out "shards/shard-$CI_NODE_INDEX"
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --reference-contract
      --reference-git "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      || [[ $? == [13] ]]
  artifacts:
    when: always
    paths: [shards/]

# It runs after a lost shard too, whose missing trials then fail the gate.
performance-of-a-merge-request:
  extends: .performance
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  needs: [performance-shard]
  script:
    - mkdir results
    - tare convert shards/*/record.json > results/record.json
    - tare judge results/record.json --inconclusive pass
  after_script:
    - tare report results/record.json --format junit > results/junit.xml
    - tare report results/record.json --format html > results/report.html
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml
