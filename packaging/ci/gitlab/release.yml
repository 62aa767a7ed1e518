# Gates a release against the one before it. Doubt stops a release too, with exit code 3.
# It needs gate.yaml, ci/install-tare, and the variables TARE_REPOSITORY and TARE_REF.
performance-of-a-release:
  rules:
    - if: $CI_COMMIT_TAG =~ /^v/
  image: debian:12
  timeout: 3h
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq git ca-certificates
    - ci/install-tare /usr/local
  script:
    - previous=$(git describe --tags --abbrev=0 --match 'v*' HEAD^)
    - tare gate gate.yaml --out results --reference-git "$previous"
  after_script:
    - tare report results --format junit > results/junit.xml
    - tare report results --format html > results/report.html
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/junit.xml
