# `make demo` and `make test` are all that a new machine needs; both install missing system packages.

# The readers, the store and the viewer use cgo, which Go turns off while it finds no C compiler.
export CGO_ENABLED = 1

GOLANGCI_LINT ?= golangci-lint
PYTHON = $(or $(VOXROOM_PYTHON),python3)
CORPUS = $(or $(VOXROOM_CORPUS),../shared/corpus)

# Packages with goroutines of their own. None may link ImGui, which -race would compile anew for minutes.
RACE_PACKAGES = ./daemon/... ./ingest ./internal/api/... ./internal/explore/mesh ./internal/explore/quantify ./internal/explore/strokes ./internal/export ./internal/job/... ./internal/nn/cpu ./internal/nn/cuda ./internal/parallel ./pipeline ./viewer

.PHONY: install deb deb-check
.PHONY: build demo test lint generate classifier classifier-report classifier-compare clean

build: ## Write the executables to bin/
	@scripts/install-packages build
	@test -e bin/voxroom-view || echo "A first build compiles Dear ImGui, which takes several minutes."
	go build -o bin/ ./cmd/...
	@$(MAKE) --no-print-directory build-cuda

demo: build ## Drop a head MRI, or SCAN=PATH, and show it
	@$(if $(SCAN),true,scripts/install-packages demo)
	@scripts/demo "$$SCAN"

install: ## Install what build made, under PREFIX (/usr/local) and DESTDIR
	scripts/install

deb: build ## Write Debian packages to build/
	@scripts/install-packages deb
	scripts/deb

deb-check: ## Try the package in a clean Debian root; needs root and the network
	@scripts/install-packages deb-check
	scripts/deb-check

# Building comes first so that no test waits on a compiler that is busy with ImGui.
# -count=1: the test cache cannot see the sources of executables that a test builds.
test: ## Run the tests; those on real scans only with a corpus
	@scripts/install-packages test
	go build ./...
	go test -count=1 ./...
	go test -count=1 -race -short $(RACE_PACKAGES)

lint: ## Run the linters and type checkers, which .ci/run installs
	go vet ./...
	$(GOLANGCI_LINT) run
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	shellcheck .ci/run scripts/* systemd/voxroom-receive

generate: ## Write the generated sources anew
	go generate ./...

NETWORKS ?= general ct mr brain-tumour
networks: ## Train the embedded networks, or those in NETWORKS; all but general need the corpus
	for name in $(NETWORKS); do \
		go run ./cmd/voxroom train pipeline/train/recipes/$$name.toml --data "$(CORPUS)" --out build/networks --replace && \
		cp build/networks/$$name.onnx config/builtin/ || exit; \
	done

networks-report: build ## Score the built-in models' trees on scans that their networks have not seen
	for pair in abdomen:ct-body sarcoma-ct:ct-limb brain-tissue:mr-brain-t1 flair:mr-brain-flair sarcoma-mr:mr-limb; do \
		bin/voxroom evaluate bench/networks/$${pair%:*}.toml --model $${pair#*:} --data "$(CORPUS)" --all || exit; \
	done

.PHONY: networks networks-report bench
.PHONY: bench-breadth
# Without these variables, faiss's OpenBLAS picks its own fastest kernels.
bench: build ## Time the analysis beside its peers (bench/features/requirements.txt)
	@scripts/install-packages demo
	go build -o build/bench/ ./bench/features/...
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PYTHON) bench/features/run.py $(ARGS)

bench-breadth: build ## Time each command and each call of the socket on three sizes of input
	@scripts/install-packages bench-ingest test
	go run ./bench/breadth $(ARGS)

.PHONY: bench-train
bench-train: build ## Time a training step beside PyTorch's (bench/features/requirements.txt)
	$(PYTHON) bench/train/steps.py

classifier: ## Train the embedded classifier on the corpus
	go run ./classifier/train -corpus "$(CORPUS)" -out classifier

classifier-report: ## Print the classifier's scores and confusion tables
	go run ./classifier/train -corpus "$(CORPUS)" -evaluate

classifier-compare: ## Print the classifier paper's comparisons, and what one lesson does
	go run ./classifier/train -corpus "$(CORPUS)" -compare

.PHONY: bench-ingest
bench-ingest: build ## Time convert beside dcm2niix and SimpleITK (bench/ingest/requirements.txt)
	@scripts/install-packages bench-ingest
	go run ./bench/ingest -python $(PYTHON)

.PHONY: bench-viewer
bench-viewer: build ## Time the viewer, and its 3D view beside VTK (bench/viewer/requirements.txt)
	@scripts/install-packages demo
	for table in $(or $(PARTS),reading actions turning vtk); do go run ./bench/viewer -python $(PYTHON) $(ARGS) $$table || exit; done

.PHONY: bench-mesh
bench-mesh: ## Time marching cubes beside VTK's flying edges (bench/viewer/requirements.txt)
	@scripts/install-packages demo
	go run ./bench/mesh -python $(PYTHON)

.PHONY: bench-strokes
bench-strokes: ## Score strokes, clicks and small lesions, and time them beside a forest (bench/strokes/requirements.txt)
	go run ./bench/strokes -corpus "$(CORPUS)" -python $(PYTHON) -model "$(MODEL)" $(or $(PARTS),corpus clicks lesions time)

clean:
	rm -rf bin build $(FATBIN)

include cuda.mk
