MODULE := github.com/docker-sandbox/docker-sandbox
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Stripped, as a release is, which also makes linking a third quicker.
LDFLAGS := -s -w -X $(MODULE)/pkg/internal/about.Version=$(VERSION)
UNIT_PACKAGES ?= ./pkg/...
# With the tag "engine", a few tests of the sync suite run against a container.
E2E_PACKAGES ?= ./e2e/... ./pkg/internal/gitsync
SEED ?= 1
WORKER_IMAGE ?= docker-sandbox:$(VERSION)
WORKER_ARCH ?= $(shell go env GOARCH)
PLATFORMS := darwin/arm64 windows/amd64

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= $(shell if golangci-lint version --short 2>/dev/null | grep -qxF $(GOLANGCI_LINT_VERSION); \
	then echo golangci-lint; else e2e/env/tool.sh golangci-lint $(GOLANGCI_LINT_VERSION); fi)
# `make lint` runs vet. Many tests wait for other programs, so more run at once than there are cores.
GO_TEST := go test -vet=off -parallel 4
GITEA = E2E_GITEA="$$(e2e/env/tool.sh gitea 1.25.5)"
COMPOSE = E2E_COMPOSE="$$(e2e/env/tool.sh docker-compose 5.5.1)"
# The last release, whose sandboxes the upgrade tests go on with.
RELEASE ?= 4f35572
RELEASED = E2E_RELEASED="$$(e2e/env/released.sh $(RELEASE))"
# A commit from before the dashboard's and the MCP server's libraries, as the baseline of the time to start.
WITHOUT_UI := 452dee1
BENCH := Start|Exec|Survey|Sync|List|Supervisor|Checkpoint|Dashboard|Version
# Each round of these takes about a minute, so they get fewer.
SLOW_BENCH := SecondBranch|FortyServices|Growth
ROUNDS := 15
PLUGIN = E2E_PLUGIN='$(CURDIR)/bin/docker-sandbox'
ON_ENGINE = $(GITEA) $(COMPOSE) $(RELEASED) $(PLUGIN) E2E_BUILDX="$$(e2e/env/buildx.sh)" \
	e2e/env/with-engine.sh $(GO_TEST) -count=1
SYNC_SUITE = $(ON_ENGINE) -timeout 90m -tags engine ./pkg/internal/gitsync -run . -skip TestThroughAContainer
# The tests that change the engine or its network.
THROWAWAY_TESTS := TestTheGatewayHoldsTheKey|TestOnlyAllowedHostsAreReached|TestAnotherEngineBehindTheSameContext
VM_TESTS := TestVM|TestLostCoverStopsTheSandbox
# Of TestRun, only the case "completes" runs.
SMOKE_TESTS := TestCommandsFromStartToClean|TestMountMode|TestCopyMode|TestNodeTemplateWithRedis|TestRun|TestSmoke.*
SMOKE = $(GO_TEST) -count=1 -timeout 30m -tags smoke ./e2e -run '^($(SMOKE_TESTS))$$/completes' $(TESTFLAGS)
SCRIPTS = $(wildcard $(shell git ls-files --cached --others --exclude-standard '*.sh')) .ci/run

.PHONY: build install demo test unit fuzz test-setup e2e e2e-long e2e-sync e2e-older e2e-newer
.PHONY: worker-image e2e-swarm
.PHONY: e2e-upstream e2e-vm e2e-rootless e2e-podman stress bench dist dist-test fixtures lint cross docs

build:
	go build -ldflags '$(LDFLAGS)' -o bin/docker-sandbox ./cmd/docker-sandbox

install: build
	bin/docker-sandbox install

worker-image:
	VERSION='$(VERSION)' e2e/env/cross.sh linux/$(WORKER_ARCH)
	docker build --platform linux/$(WORKER_ARCH) --file cmd/docker-sandbox/Dockerfile --tag '$(WORKER_IMAGE)' \
		$(if $(SANDBOX_DEBIAN_IMAGE),--build-arg 'DEBIAN_IMAGE=$(SANDBOX_DEBIAN_IMAGE)') bin/linux/$(WORKER_ARCH)

demo: build
	$(GITEA) E2E_IMAGES='babashka clojure localstack node postgres' e2e/env/with-engine.sh e2e/env/demo.sh bin/docker-sandbox

test: unit e2e

unit:
	e2e/env/need.sh git-lfs:git-lfs ssh-keygen:openssh-client
	[ "$$(uname)" != Linux ] || e2e/env/need.sh musl-gcc:musl-tools node:nodejs
	$(GITEA) E2E_GITHUB_API="$$(e2e/env/github-api.sh)" E2E_GITHUB_SCHEMA="$$(e2e/env/github-api.sh graphql)" \
		E2E_REFTABLE_GIT="$$(e2e/env/reftable-git.sh)" $(GO_TEST) $(TESTFLAGS) $(UNIT_PACKAGES)

# The fuzzer is built by hand, since `go test -fuzz` spends minutes instrumenting every dependency.
fuzz:
	go test -vet=off -c -gcflags=-d=libfuzzer -o bin/agent.test ./pkg/internal/agent
	cd pkg/internal/agent && ../../../bin/agent.test -test.run FuzzParsers -test.fuzz FuzzParsers \
		-test.fuzztime 25000x -test.fuzzminimizetime 10x -test.fuzzcachedir '$(CURDIR)/bin/fuzz'

# `go list` downloads the modules, which cannot be done from the throwaway engine's network namespace.
test-setup: build
	e2e/env/need.sh git-lfs:git-lfs chromium:chromium
	go list -deps -test -tags engine ./e2e/... ./pkg/internal/gitsync >/dev/null

e2e: test-setup
	$(ON_ENGINE) -timeout 40m -tags engine $(E2E_PACKAGES) $(TESTFLAGS)

e2e-long: export E2E_LONG = 1
e2e-long: test-setup
	$(ON_ENGINE) -timeout 60m -tags engine,long $(E2E_PACKAGES) $(TESTFLAGS)

e2e-sync: test-setup
	$(SYNC_SUITE) $(TESTFLAGS)

e2e-older:
	E2E_ENGINE=older E2E_DOCKERD=system DOCKER_HOST=unix:///run/docker-sandbox-dev-older/docker.sock $(MAKE) e2e

e2e-newer:
	e2e/env/newer.sh $(MAKE) e2e e2e-sync

e2e-upstream: export E2E_UPSTREAM = 1
e2e-upstream: test-setup
	$(ON_ENGINE) -timeout 50m -tags engine $(E2E_PACKAGES) -skip '$(THROWAWAY_TESTS)' $(TESTFLAGS)

# Under emulation, two tests at once only slow each other down.
e2e-vm: test-setup
	$(PLUGIN) e2e/env/vm.sh $(GO_TEST) -parallel 1 -count=1 -timeout 60m -tags vm ./e2e -run '$(VM_TESTS)' $(TESTFLAGS)

e2e-rootless e2e-podman: export E2E_IMAGES = node postgres redis
e2e-rootless e2e-podman: e2e-%: test-setup
	$(PLUGIN) e2e/env/$*.sh $(SMOKE)

e2e-swarm: export E2E_IMAGES = debian node
e2e-swarm: test-setup
	e2e/env/need.sh docker-registry:docker-registry
	e2e/env/cross.sh linux/$(WORKER_ARCH)
	$(GITEA) $(PLUGIN) e2e/env/with-engine.sh e2e/env/swarm.sh \
		$(GO_TEST) -count=1 -timeout 40m -tags swarm ./e2e -run TestSwarm $(TESTFLAGS)

stress: test-setup fuzz
ifeq ($(STRESS),small)
	$(ON_ENGINE) -timeout 40m -tags stress ./e2e -run TestStress -skip Gigabyte $(TESTFLAGS)
else
	$(ON_ENGINE) -timeout 40m -tags stress ./e2e -run TestStress $(TESTFLAGS)
	$(SYNC_SUITE) -concurrent.rounds 1000 -concurrent.seed $(SEED) -rapid.checks 40 -rapid.seed $(SEED) $(TESTFLAGS)
endif

bench: test-setup
	E2E_WITHOUT_UI="$$(e2e/env/released.sh $(WITHOUT_UI))" E2E_NPM_PACKAGES="$$(e2e/env/npm-packages.sh)" \
		$(ON_ENGINE) -timeout 90m ./e2e -run '^$$' -bench '$(BENCH)' -benchtime $(ROUNDS)x $(TESTFLAGS)
ifeq ($(origin BENCH),file)
	$(MAKE) bench BENCH='$(SLOW_BENCH)' ROUNDS=5
endif

dist:
	"$$(e2e/env/tool.sh goreleaser 2.11.2)" release --snapshot --clean --skip=docker --timeout 90m

dist-test: dist test-setup
	$(ON_ENGINE) -timeout 40m -tags release ./e2e -run TestRelease $(TESTFLAGS)

# The lists are made from the source, which must therefore be the release's.
fixtures: test-setup
	git diff --exit-code --stat $(RELEASE) -- cmd pkg compose-templates
	COMPAT_RECORD=$(RELEASE) go test -count=1 -run TestCompatible ./pkg/...
	COMPAT_RECORD=$(RELEASE) $(ON_ENGINE) -timeout 20m -tags release -run TestRecordFixtures ./pkg/internal/compat

# The linter's cache holds the paths of the checkout that filled it, which .golangci.yml would not match in another.
lint: export GOLANGCI_LINT_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/docker-sandbox-dev/lint$(CURDIR)
lint:
	shellcheck --external-sources $(SCRIPTS)
	go vet ./...
	$(or $(GOLANGCI_LINT),$(error golangci-lint $(GOLANGCI_LINT_VERSION) is missing)) run ./...

cross:
	e2e/env/cross.sh $(PLATFORMS)

docs:
	go run ./pkg/internal/gendocs
