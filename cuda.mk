# The CUDA backend; see docs/cuda.md. `make build CUDA=` leaves it out.

CUDA := $(shell scripts/find-cuda)

KERNELS = internal/nn/cuda/kernels
EMULATOR = internal/nn/cuda/emulator
FATBIN = internal/nn/cuda/driver/kernels.fatbin
CUDA_PACKAGES = ./internal/nn/cuda/... ./cmd/voxroom-cuda

# Machine code for each generation, and PTX that the driver compiles for later ones.
CUDA_TARGETS = $(foreach sm,75 80 86 89 90,-gencode arch=compute_$(sm),code=sm_$(sm)) -gencode arch=compute_90,code=compute_90
NVCC_FLAGS = -std=c++17 --threads 0 -Werror all-warnings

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
	$(WITH_CUDA) go vet -tags cuda $(CUDA_PACKAGES)
	$(WITH_CUDA) $(GOLANGCI_LINT) run --build-tags cuda $(CUDA_PACKAGES)

# The toolkit's stub has every symbol of the driver; the preloaded library overrides those that we call.
build/libcuda/emulated.so: $(wildcard $(KERNELS)/* $(EMULATOR)/*.* $(EMULATOR)/libcuda/*) | need-cuda
	mkdir -p $(@D)
	ln -sf $(CUDA_STUBS)/libcuda.so $(@D)/libcuda.so.1
	$(CXX) -std=c++17 -O3 -Wall -shared -fPIC -ftls-model=initial-exec -I$(CUDA_INCLUDE) -o $@ $(EMULATOR)/libcuda/libcuda.cpp

test-cuda: $(FATBIN) build/libcuda/emulated.so ## Run the tests through gorgonia.org/cu, on an emulated driver
	$(WITH_CUDA) go test -tags cuda -count 1 \
		-exec "env LD_LIBRARY_PATH=$(CURDIR)/build/libcuda LD_PRELOAD=$(CURDIR)/build/libcuda/emulated.so" $(CUDA_PACKAGES)
