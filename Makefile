# `make demo` and `make test` are all that a new machine needs; both install missing system packages.

# The readers, the store and the viewer use cgo, which Go turns off while it finds no C compiler.
export CGO_ENABLED = 1

GOLANGCI_LINT ?= golangci-lint
VOXROOM_PYTHON ?=
PYTHON = $(or $(VOXROOM_PYTHON),python3)

# Packages with goroutines of their own. None may link ImGui, which -race would compile anew for minutes.
RACE_PACKAGES = $(shell go list ./... | grep -E '^voxroom/(daemon|internal/api|internal/job/child|internal/job/analyser|pipeline)(/|$$)')

.PHONY: build test lint generate clean

build: ## Write the executables to bin/
	@scripts/install-packages build
	go build -o bin/ ./cmd/...

test: ## Run the tests; those on real scans only with a corpus
	@scripts/install-packages test
	go test ./...
	go test -race -short $(RACE_PACKAGES)

lint: ## Run the linters and type checkers, which .ci/run installs
	go vet ./...
	$(GOLANGCI_LINT) run
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

generate: ## Write the generated sources anew
	go generate ./...

clean:
	rm -rf bin build
