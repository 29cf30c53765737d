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
          files: ["**/host/**", "!$test"]
          deny:
            - pkg: github.com/topohost/topohost/adapters
            - pkg: github.com/topohost/topohost/multilang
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
