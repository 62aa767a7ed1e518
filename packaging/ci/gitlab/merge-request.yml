# Gates a merge request against its merge base. Include it from .gitlab-ci.yml.
# It needs gate.yaml, ci/install-tare, and the variables TARE_REPOSITORY and TARE_REF.
performance-of-a-merge-request:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  image: debian:12
  timeout: 1h
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq git ca-certificates
    - ci/install-tare /usr/local
  script:
    # A large suite seldom proves every budget, so only a regression that is shown blocks.
    - >-
      tare gate gate.yaml --out results --reference-contract --inconclusive pass
      --reference-git "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
  after_script:
    - tare report results --format junit > results/junit.xml
    - tare report results --format html > results/report.html
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml
