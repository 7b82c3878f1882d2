# The CUDA backend; see docs/cuda.md. `make build CUDA=` leaves it out.

CUDA := $(shell scripts/find-cuda)

KERNELS = internal/nn/cuda/kernels
EMULATOR = internal/nn/cuda/emulator
FATBIN = internal/nn/cuda/driver/kernels.fatbin
CUDA_PACKAGES = ./internal/nn/cuda/... ./cmd/voxroom-cuda ./bench/gpu

# Machine code for each generation, and PTX that the driver compiles for later ones.
CUDA_TARGETS = $(foreach sm,75 80 86 89 90a,-gencode arch=compute_$(sm),code=sm_$(sm)) -gencode arch=compute_90,code=compute_90
NVCC_FLAGS = -std=c++17 --threads 0 -Xfatbin -compress-all

# Where NVIDIA's, conda-forge's and Debian's toolkits keep the driver's header and link-time stub.
CUDA_ROOTS = $(wildcard $(CUDA)/targets/$(shell uname -m)-linux) $(CUDA)
CUDA_INCLUDE = $(firstword $(wildcard $(CUDA_ROOTS:=/include)))
CUDA_STUBS = $(firstword $(wildcard $(foreach root,$(CUDA_ROOTS),$(root)/lib64/stubs $(root)/lib/stubs $(root)/lib/*/stubs)))
# Never exported: other cgo flags would make Go compile ImGui anew.
WITH_CUDA = CGO_CFLAGS="-O2 -I$(CUDA_INCLUDE)" CGO_LDFLAGS="-L$(CUDA_STUBS)"

.PHONY: build-cuda lint-cuda test-cuda cuda-report gpu-check need-cuda

ifeq ($(CUDA),)
build-cuda:
	@echo "No CUDA 12 toolkit found, so bin/voxroom-cuda is not built and analysis runs on the CPU. See docs/cuda.md."
need-cuda:
	@echo "This needs a CUDA 12 toolkit: set CUDA_HOME, or run scripts/install-cuda." >&2; exit 1
else
build-cuda: $(FATBIN)
	$(WITH_CUDA) go build -tags cuda -o bin/ ./cmd/voxroom-cuda
endif

$(FATBIN): $(wildcard $(KERNELS)/*.cu $(KERNELS)/*.h) cuda.mk | need-cuda
	$(CUDA)/bin/nvcc $(NVCC_FLAGS) $(CUDA_TARGETS) -fatbin -o $@ $(KERNELS)/kernels.cu

cuda-report: need-cuda ## Print each kernel's registers and spills on each generation
	mkdir -p build
	$(CUDA)/bin/nvcc $(NVCC_FLAGS) $(CUDA_TARGETS) -fatbin -o build/report.fatbin --resource-usage $(KERNELS)/kernels.cu

lint-cuda: $(FATBIN)
	mkdir -p build
	$(CUDA)/bin/nvcc $(NVCC_FLAGS) -Werror all-warnings -arch compute_90a -ptx -o build/kernels.ptx $(KERNELS)/kernels.cu
	$(WITH_CUDA) go vet -tags cuda $(CUDA_PACKAGES)
	$(WITH_CUDA) $(GOLANGCI_LINT) run --build-tags cuda $(CUDA_PACKAGES)

# The toolkit's stub has every symbol of the driver; the preloaded library overrides those that we call.
build/libcuda/emulated.so: $(wildcard $(KERNELS)/* $(EMULATOR)/*.* $(EMULATOR)/libcuda/*) | need-cuda
	mkdir -p $(@D)
	install $(CUDA_STUBS)/libcuda.so $(@D)/libcuda.so.1
	$(CXX) -std=c++17 -O3 -Wall -shared -fPIC -ftls-model=initial-exec -I$(CUDA_INCLUDE) -o $@ $(EMULATOR)/libcuda/libcuda.cpp

test-cuda: $(FATBIN) build/libcuda/emulated.so ## Run the tests through gorgonia.org/cu, on an emulated driver
	$(WITH_CUDA) go test -tags cuda -count 1 \
		-exec "env LD_LIBRARY_PATH=$(CURDIR)/build/libcuda LD_PRELOAD=$(CURDIR)/build/libcuda/emulated.so" $(CUDA_PACKAGES)

GPU_CHECK = build/gpu-check
GPU_CHECK_FLAGS = -tags cuda -ldflags '-s -w'

# The benchmark's networks are written by Python, with the one package that it needs.
build/onnx-venv/ready: bench/requirements.txt
	@scripts/install-packages python
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --constraint $< onnx
	touch $@

gpu-check: $(FATBIN) build/onnx-venv/ready ## Write a folder whose `run` tests and times a card, with no Go and no network
	rm -rf $(GPU_CHECK)
	mkdir -p $(GPU_CHECK)/networks
	$(WITH_CUDA) go build $(GPU_CHECK_FLAGS) -o $(GPU_CHECK)/timings ./bench/gpu
	$(WITH_CUDA) go test -c $(GPU_CHECK_FLAGS) -o $(GPU_CHECK)/kernels.test ./internal/nn/cuda
	$(WITH_CUDA) go test -c $(GPU_CHECK_FLAGS) -o $(GPU_CHECK)/worker.test ./cmd/voxroom-cuda
	cp scripts/gpu-check-run $(GPU_CHECK)/run
	cp bench/gpu/peer.py bench/features/torchgraph.py $(GPU_CHECK)/
	build/onnx-venv/bin/python bench/features/networks.py $(GPU_CHECK)/networks
	@du -sh $(GPU_CHECK)
