version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    gocritic:
      enabled-checks:
        # It refuses a call or an increment before the condition of an if or a switch.
        - initClause
    # The layers of docs/architecture.md, lowest first. Outside its tests, no package
    # imports one from a higher layer. A name is a prefix, unless it ends with $.
    depguard:
      rules:
        base:
          files:
            - "${base-path}/internal/base/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/contentionlab/contentionlab/internal/base
          deny:
            - pkg: github.com/contentionlab/contentionlab
        results:
          files:
            - "${base-path}/lab/explain/**"
            - "${base-path}/lab/results/**"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/contentionlab/contentionlab/internal/base
            - github.com/contentionlab/contentionlab/lab/explain
        engine:
          files:
            - "${base-path}/internal/engine/**"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/contentionlab/contentionlab/internal/base
            - github.com/contentionlab/contentionlab/lab/explain
            - github.com/contentionlab/contentionlab/lab/results
        tables:
          files:
            - "${base-path}/internal/document/**"
            - "${base-path}/internal/estimate/**"
            - "${base-path}/internal/summary/**"
            - "!$test"
          list-mode: strict
          allow:
            - $gostd
            - github.com/contentionlab/contentionlab/internal/base
            - github.com/contentionlab/contentionlab/lab/explain
            - github.com/contentionlab/contentionlab/lab/results
            - github.com/contentionlab/contentionlab/internal/document
            - github.com/contentionlab/contentionlab/internal/estimate
        lab:
          files:
            - "${base-path}/lab/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/contentionlab/contentionlab/scripting
            - pkg: github.com/contentionlab/contentionlab/store
            - pkg: github.com/contentionlab/contentionlab/internal/database
            - pkg: github.com/contentionlab/contentionlab/internal/service
            - pkg: github.com/contentionlab/contentionlab$
        scripting-and-store:
          files:
            - "${base-path}/scripting/**"
            - "${base-path}/store/**"
            - "${base-path}/internal/database/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/contentionlab/contentionlab/internal/service
            - pkg: github.com/contentionlab/contentionlab$
        service:
          files:
            - "${base-path}/internal/service/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/contentionlab/contentionlab$
        # Only the command may start Go code: no daemon, HTTP API or embedding program can.
        go-code:
          files:
            - "$all"
            - "!${base-path}/cmd/lab/**"
            - "!${base-path}/internal/gotest/**"
            - "!${base-path}/bench/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/contentionlab/contentionlab/internal/gotest$
            - pkg: github.com/contentionlab/contentionlab/internal/gotest/explore
            - pkg: github.com/contentionlab/contentionlab/internal/gotest/toolchain
        gotest:
          files:
            - "${base-path}/internal/gotest/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/contentionlab/contentionlab/scripting
            - pkg: github.com/contentionlab/contentionlab$
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The scheduler becomes part of Go's runtime, so it must use the runtime's names and types.
      - path: internal/gotest/patch/scheduler/
        linters:
          - revive
        text: "^(var-naming|unexported-return|exported: exported var)"
formatters:
  enable:
    - gofmt
