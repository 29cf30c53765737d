# Everything that these targets make or fetch goes under .build.
BUILD := $(CURDIR)/.build
VENV := $(BUILD)/venv
GOLANGCI_LINT := v2.15.0
STORM := 2.8.0
SERVER_TESTS := HDFS|HBase|Gateway|Kerberos|Counter|Outages|Ticket|NameNode|Kafka|Redis|SQL
GO_TEST := go test -race -vet=off -timeout 45m
DIST := .build/dist
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

export PATH := $(VENV)/bin:$(PATH)

.PHONY: build dist wheelhouse run test test-tools test-servers-and-packages test-commands lint reference bench bench-peers soak clean storm-adapters services services-stop

# python/hatch_build.py compiles with the same settings, so that the two share Go's cache.
build:
	CGO_ENABLED=0 go build -trimpath -o .build/topohost ./cmd/topohost

# A wheel for each of TARGETS, with the binary in it, and the gem.
dist: wheelhouse
	mkdir -p "$(DIST)"
	rm -f "$(DIST)"/topohost-*.whl "$(DIST)"/topohost-*.gem
	for target in $(TARGETS); do \
	  TOPOHOST_TARGET=$$target .build/venv/bin/python3 -m pip wheel --quiet --no-deps \
	    --no-index --find-links .build/wheelhouse --wheel-dir "$(DIST)" ./python || exit; \
	done
	cd ruby && gem build --quiet topohost.gemspec
	mv ruby/topohost-*.gem "$(DIST)"
	@ls "$(DIST)"/topohost-*

# What building and installing a wheel take from an index, fetched once.
wheelhouse: .build/wheelhouse/.filled

# The main job, on its sample.
run: build .build/venv/.msgpack
	.build/topohost run examples/mobilelog/topology.json --once --fresh
	.build/topohost scan t_mobilenet_threshold -f examples/mobilelog/topology.json --limit 5

# The tests that start servers mostly wait for them, so the tests run in two halves at once. `make lint` does the vetting.
test: build test-tools
	go build -race ./...
	$(MAKE) --jobs 2 --output-sync test-servers-and-packages test-commands

test-tools: .build/venv/.tools wheelhouse storm-adapters

test-servers-and-packages:
	$(GO_TEST) -run '$(SERVER_TESTS)' ./cmd/topohost
	$(GO_TEST) $$(go list ./... | grep -v '/cmd/topohost$$')
	cd python && TOPOHOST_BINARY="$(BUILD)/topohost" python3 -m pytest -q
	ruby -w -I ruby/lib -e 'Dir["./ruby/test/*_test.rb"].each { |file| require file }'

test-commands:
	$(GO_TEST) -skip '$(SERVER_TESTS)' ./cmd/topohost

# With the settings of `make build`, packages are compiled once for both.
lint: .build/venv/.tools .build/golangci-lint-$(GOLANGCI_LINT)/golangci-lint
	CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath" .build/golangci-lint-$(GOLANGCI_LINT)/golangci-lint run
	ruff check .
	ruff format --check .
	mypy
	rubocop --cache false

# docs/reference, from the options' declarations, and docs/go-api.txt. A test fails while either is stale.
reference:
	go test ./host/internal/reference -run TestPagesAreCurrent -update
	go test ./cmd/internal/house -update

# Pass options in BENCH, such as BENCH="--only alerts --rounds 3".
bench: build .build/venv/.tools
	python3 examples/benchmarks/bench.py .build/topohost .build/bench $(BENCH)

# The main job for 30 minutes, with children being killed. Pass options in SOAK, such as SOAK="--minutes 5".
soak: build .build/venv/.msgpack
	python3 examples/benchmarks/soak.py .build/topohost .build/soak $(SOAK)

# topohost against other engines, which are installed in .build/peers. BENCH=--help lists the options.
bench-peers: build .build/venv/.peers
	python3 examples/benchmarks/peers/compare.py .build/topohost .build/peers .build/bench $(BENCH)

# Storm's own storm.py, storm.rb and storm.js, for the tests. Without Maven those tests skip.
storm-adapters: $(if $(shell command -v mvn),$(addprefix .build/storm/.,python ruby javascript))

# Real servers on loopback, or with SERVICES="KAFKA REDIS" only those. HDFS, HBASE and KAFKA need Java 17 and Maven;
# REDIS, POSTGRES and MYSQL need the system's redis-server, postgresql and mariadb-server-core.
services:
	@go run ./cmd/services start .build $(SERVICES)

services-stop:
	@go run ./cmd/services stop .build

clean: services-stop
	rm -rf .build

.build/venv/.msgpack:
	python3 -m venv .build/venv
	.build/venv/bin/python3 -m pip install --quiet 'msgpack>=1.0'
	touch $@

.build/venv/.tools: .build/venv/.msgpack python/requirements-dev.txt
	.build/venv/bin/python3 -m pip install --quiet --no-compile -r python/requirements-dev.txt
	touch $@

.build/venv/.peers: .build/venv/.msgpack examples/benchmarks/peers/requirements.txt
	.build/venv/bin/python3 -m pip install --quiet -r examples/benchmarks/peers/requirements.txt
	touch $@

.build/wheelhouse/.filled: .build/venv/.msgpack python/pyproject.toml
	.build/venv/bin/python3 -m pip wheel --quiet --wheel-dir .build/wheelhouse hatchling editables msgpack
	touch $@

.build/storm/.%:
	mkdir -p .build/storm
	cd .build/storm && mvn --quiet --batch-mode dependency:unpack -Dartifact=org.apache.storm:multilang-$*:$(STORM) -DoutputDirectory=.
	touch $@

.build/golangci-lint-%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" CGO_ENABLED=0 go install -trimpath -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
