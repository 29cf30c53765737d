version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        host-knows-components-only-by-interface:
          files: ["${base-path}/host/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/adapters
            - pkg: github.com/topohost/topohost/multilang
        components-do-not-know-what-runs-them:
          files: ["${base-path}/adapters/**", "${base-path}/multilang/**", "${base-path}/host/component/**", "${base-path}/host/option/**", "${base-path}/host/tuple/**", "${base-path}/host/unstable/**", "!${base-path}/host/unstable/tooling/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/host$
            - pkg: github.com/topohost/topohost/host/unstable/tooling
            - pkg: github.com/topohost/topohost/host/internal/engine
            - pkg: github.com/topohost/topohost/host/internal/topology
            - pkg: github.com/topohost/topohost/host/internal/store
        subprocesses-know-no-connector:
          files: ["${base-path}/multilang/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/adapters
        connectors-know-no-subprocess:
          files: ["${base-path}/adapters/**", "!${base-path}/adapters/standard/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/multilang
        the-engine-knows-no-built-in:
          files: ["${base-path}/host/internal/{engine,store,topology,cluster}/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/host/internal/aggregate
            - pkg: github.com/topohost/topohost/host/internal/builtin
            - pkg: github.com/topohost/topohost/host/internal/cep
            - pkg: github.com/topohost/topohost/host/internal/count
            - pkg: github.com/topohost/topohost/host/internal/dedupe
            - pkg: github.com/topohost/topohost/host/internal/drpc
            - pkg: github.com/topohost/topohost/host/internal/gather
            - pkg: github.com/topohost/topohost/host/internal/join
            - pkg: github.com/topohost/topohost/host/internal/siddhi
            - pkg: github.com/topohost/topohost/host/internal/split
            - pkg: github.com/topohost/topohost/host/internal/transform
            - pkg: github.com/topohost/topohost/host/internal/window
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/topohost/topohost]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
