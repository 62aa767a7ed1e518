# Measures each push to the default branch against what was there before, keeps the record on
# the branch tare-records, and looks for shifts and drift in all of them.
# It needs gate.yaml, ci/install-tare, ci/records-branch, and the variables TARE_REPOSITORY
# and TARE_REF. To push, allow Git push requests in the project's job token permissions, or
# set RECORDS_REMOTE to an address with a token that may write.
performance-history:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  image: debian:12
  timeout: 1h
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq git ca-certificates
    - ci/install-tare /usr/local
  script:
    # A first or forced push has no earlier commit to go by.
    - before=$CI_COMMIT_BEFORE_SHA
    - git cat-file -e "$before^{commit}" 2> /dev/null || before=HEAD^
    - status=0
    - >-
      tare gate gate.yaml --out results --reference-git "$before" --reference-contract
      --inconclusive pass || status=$?
    - ci/records-branch save results/record.json
    - ci/records-branch fetch records
    - tare history add records --branch "$CI_DEFAULT_BRANCH"
    - tare history changes
    - tare history show --format html > results/history.html
    - exit "$status"
  after_script:
    - tare report results --format junit > results/junit.xml
    - tare report results --format html > results/report.html
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml
