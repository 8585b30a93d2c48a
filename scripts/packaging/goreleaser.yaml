# scripts/release runs this, after it has written the files in .cache/release.
version: 2
project_name: webagentd

snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - main: ./cmd/webagentd
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X webagentd/internal/base/version.Current={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs/*
      - { src: .cache/release/THIRD_PARTY_NOTICES, strip_parent: true }
      - { src: .cache/release/completions/*, dst: completions, strip_parent: true }
      - { src: .cache/release/man/*, dst: man, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The webagentd authors
    license: MIT
    section: web
    description: |-
      web search and page reading for coding agents, behind a guard
      One daemon per user gives editors and coding agents web search, page
      reading and a guarded way out to the network. Each user sets it up with
      "webagentd install".
    recommends: [ca-certificates]
    suggests: [chromium-headless-shell | chromium]
    scripts:
      postinstall: scripts/packaging/postinstall
      preremove: scripts/packaging/preremove
    contents:
      - { src: scripts/packaging/apparmor/webagentd, dst: /usr/share/webagentd/apparmor/webagentd }
      - { src: .cache/release/systemd/*, dst: /usr/lib/systemd/user/ }
      - { src: .cache/release/man/*, dst: /usr/share/man/man1/ }
      - { src: .cache/release/completions/webagentd.bash, dst: /usr/share/bash-completion/completions/webagentd }
      - { src: .cache/release/completions/webagentd.zsh, dst: /usr/share/zsh/vendor-completions/_webagentd }
      - { src: .cache/release/completions/webagentd.fish, dst: /usr/share/fish/vendor_completions.d/webagentd.fish }
      - { src: .cache/release/THIRD_PARTY_NOTICES, dst: /usr/share/doc/webagentd/THIRD_PARTY_NOTICES }
      - { src: LICENSE, dst: /usr/share/doc/webagentd/copyright }
      - { src: README.md, dst: /usr/share/doc/webagentd/README.md }
      - { src: docs/*, dst: /usr/share/doc/webagentd/docs/ }

checksum:
  name_template: checksums.txt
