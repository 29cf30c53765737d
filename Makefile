# Everything that these targets make or fetch goes under .build.
BUILD := $(CURDIR)/.build
VENV := $(BUILD)/venv
GOLANGCI_LINT := v2.15.0

export PATH := $(VENV)/bin:$(PATH)

.PHONY: build run test lint bench clean

build:
	CGO_ENABLED=0 go build -o .build/topohost ./cmd/topohost

# The main job, on its sample.
run: build .build/venv/.msgpack
	.build/topohost run examples/mobilelog/topology.json --once --fresh
	.build/topohost scan t_mobilenet_threshold -f examples/mobilelog/topology.json --limit 5

test: .build/venv/.tools
	go test -race ./...
	cd python && python3 -m pytest -q

lint: .build/venv/.tools .build/golangci-lint-$(GOLANGCI_LINT)/golangci-lint
	.build/golangci-lint-$(GOLANGCI_LINT)/golangci-lint run
	ruff check .
	ruff format --check .
	mypy

# Pass options in BENCH, such as BENCH="--only alerts --rounds 3".
bench: build .build/venv/.msgpack
	python3 examples/benchmarks/bench.py .build/topohost .build/bench $(BENCH)

clean:
	rm -rf .build

.build/venv/.msgpack:
	python3 -m venv .build/venv
	.build/venv/bin/python3 -m pip install --quiet 'msgpack>=1.0'
	touch $@

.build/venv/.tools: .build/venv/.msgpack python/requirements-dev.txt
	.build/venv/bin/python3 -m pip install --quiet -r python/requirements-dev.txt
	touch $@

.build/golangci-lint-%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
