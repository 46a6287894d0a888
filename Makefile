# A thin wrapper for CMake. docs/install.md describes the build targets and variables, docs/architecture.md the tests.
#
# make          builds build/slm with its layer and rewriter, build/libslm.so and build/libslm.a; installs nothing
# make MPI=1    also builds `slm report` and `slm spatter` with support for mpirun
# make V=1      shows each command, with any target
# make verify   installs missing packages, builds, and verifies the default device
# make test     installs missing packages, and runs the tests, or the tests listed in ONLY
# make test-sanitizers   runs the tests under AddressSanitizer and UBSan, and the thread tests under ThreadSanitizer
# make test-drivers      runs the tests on five drivers and with three GPU compilers
# make lint     checks the format, runs clang-tidy, and compiles with warnings as errors
# make install, make uninstall   install or remove the files under $(DESTDIR)$(PREFIX), which is /usr/local by default
# make deb      builds a Debian package
# make dist     builds an archive that needs only an OpenCL driver
# make gpu-evidence      builds the dist archive with a script that verifies and benchmarks a GPU
# make peers    builds build/slm-peers, whose benchmarks also time other libraries

BUILD ?= build
PREFIX ?= /usr/local
LIBDIR ?= lib
PYTHON ?= python3
FUZZ_SECONDS ?= 300
PRESET := default
export PYTHON

ifneq ($(V),1)
.SILENT:
endif
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory
quote = '$(subst ','\'',$1)'
export SLM_BUILD := $(abspath $(BUILD))

# A build directory caches its toolchain until a toolchain variable changes, so `sudo make install` recompiles nothing.
# CMake reads CC, CXX and LDFLAGS from the environment, and only when it creates the cache.
TOOLCHAIN := $(strip $(foreach name,CC CXX CPPFLAGS CFLAGS LDFLAGS CLANG,$(if $(filter command% environment,$(origin $(name))),$(name)=$($(name)))))
ifneq ($(TOOLCHAIN),)
ifneq ($(TOOLCHAIN),$(file <$(BUILD)/toolchain.txt))
FRESH := --fresh -Wno-unused-cli -DCMAKE_C_FLAGS=$(call quote,$(CPPFLAGS)) -DCMAKE_CXX_FLAGS=$(call quote,$(CPPFLAGS)) \
         $(if $(CFLAGS),-DCMAKE_C_FLAGS_RELWITHDEBINFO=$(call quote,$(CFLAGS))) $(if $(CLANG),-DSLM_CLANG=$(call quote,$(CLANG)))
endif
endif
build = cmake --build $(BUILD) $(filter -j%,$(MAKEFLAGS)) --target $1 -- \
        $(if $(filter 1,$(V)),--verbose,$(if $(findstring s,$(firstword -$(MAKEFLAGS))),--quiet))
LDCONFIG = [ -n $(call quote,$(DESTDIR)) ] || [ "$$(id -u)" != 0 ] || ldconfig

.PHONY: all configure verify install uninstall deb dist gpu-evidence peers examples clean \
        test test-sanitizers test-drivers test-occupancy fuzz fuzz-pattern fuzz-npy lint lint-python format

# Copies the generated headers into the source tree's include/, if it is writable, for use with an OpenCL compiler's -I.
all: configure
	$(call build,all)
	cmake -E copy_if_different $(BUILD)/include/slm/device/*_names.h include/slm/device 2>/dev/null || true

configure:
	scripts/packages.sh check build $(if $(filter 1,$(MPI)),mpi)
	cmake --preset $(PRESET) -B $(BUILD) $(FRESH) -DSLM_MPI=$(if $(filter 1,$(MPI)),ON,OFF) \
	    -DCMAKE_INSTALL_LIBDIR:STRING=$(call quote,$(LIBDIR)) $(CMAKE_OPTIONS) $(if $(filter 1,$(V)),,>/dev/null)
	$(if $(FRESH),echo $(call quote,$(TOOLCHAIN)) >$(BUILD)/toolchain.txt)

# Builds a single output by its path, such as build/tests/test_runtime.
$(BUILD)/%: configure
	$(call build,$*)

verify:
	scripts/packages.sh install build run check plots
	$(MAKE) all
	$(BUILD)/slm verify

install: all
	cmake --install $(BUILD) --prefix $(call quote,$(PREFIX)) >/dev/null
	$(LDCONFIG)

uninstall:
	packaging/uninstall.sh $(call quote,$(DESTDIR)$(PREFIX)) $(call quote,$(LIBDIR))
	$(LDCONFIG)

deb:
	scripts/packages.sh install deb
	$(MAKE) all LIBDIR="lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)"
	cd $(BUILD) && DESTDIR= cpack

dist: all
	packaging/dist.sh $(BUILD)

gpu-evidence:
	scripts/packages.sh install build check test
	$(MAKE) all $(BUILD)/slm_fault_tests
	packaging/evidence.sh $(BUILD)

peers:
	scripts/packages.sh install build run peers
	$(MAKE) $(BUILD)/slm-peers CMAKE_OPTIONS=-DSLM_PEERS=ON

examples: $(BUILD)/slm_examples

clean:
	rm -rf $(BUILD)

test:
	scripts/packages.sh install build check plots test mpi python deb
	$(MAKE) $(if $(ONLY),configure,all)
	$(call build,$(or $(ONLY:%=test_%),slm_tests))
	tests/run.sh $(ONLY)

# Load only PoCL, because Intel's driver loads a library in a way that the sanitizers reject.
test-sanitizers: export OCL_ICD_VENDORS := /etc/OpenCL/vendors/pocl.icd
test-sanitizers:
	$(MAKE) test PRESET=address BUILD=$(BUILD)/address
	$(MAKE) test PRESET=thread BUILD=$(BUILD)/thread ONLY='threads cold_start'

test-drivers:
	scripts/packages.sh install build check test mpi drivers
	scripts/conda_tools.sh
	$(MAKE) all examples $(addprefix $(BUILD)/tests/,dump_kernels test_subgroup_faults test_build_options test_check_results \
	    test_constant_loads test_raw_opencl_global)
	tests/drivers/drivers.sh
	tests/drivers/gpu_compilers.sh

test-occupancy:
	scripts/packages.sh install build test python
	$(MAKE) all $(BUILD)/tests/test_models
	scripts/venv.sh $(BUILD)
	$(BUILD)/venv/bin/python -m pip --quiet install --upgrade --target $(BUILD)/cuda-headers nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl
	tests/unit/occupancy_oracles.sh >$(BUILD)/tests/occupancy.txt
	SLM_TEST_OCCUPANCY=$(BUILD)/tests/occupancy.txt $(BUILD)/tests/test_models

fuzz: fuzz-pattern fuzz-npy
fuzz-pattern fuzz-npy: fuzz-%:
	scripts/packages.sh install build fuzz
	$(MAKE) PRESET=fuzz BUILD=$(BUILD)/fuzz $(BUILD)/fuzz/tests/fuzz_$*
	tests/fuzz/run.sh $(BUILD)/fuzz $* $(FUZZ_SECONDS)

sources = $$(find include host kernels tools bench cli python examples tests -regextype egrep -regex '.*\.($1)' ! -name hide_names.h ! -name restore_names.h)
lint:
	scripts/packages.sh install build check test mpi python peers lint
	tests/layers.sh
	$(MAKE) lint-python
	clang-format-22 --dry-run --Werror $(call sources,c|h|cl|cpp|cu)
	$(MAKE) PRESET=lint BUILD=$(BUILD)/lint $(addprefix $(BUILD)/lint/,all slm_tests slm-peers)
	for file in $(call sources,c|cpp); do \
	    grep -qF "/$$file\"" $(BUILD)/lint/compile_commands.json || { echo "$$file is in no CMake target"; exit 1; }; done

lint-python:
	scripts/venv.sh $(BUILD)
	$(BUILD)/venv/bin/ruff format --no-cache --quiet --check
	$(BUILD)/venv/bin/ruff check --no-cache --quiet
	$(BUILD)/venv/bin/mypy --cache-dir $(BUILD)/mypy --no-error-summary

format:
	scripts/venv.sh $(BUILD)
	$(BUILD)/venv/bin/ruff format --no-cache --quiet
	clang-format-22 -i $(call sources,c|h|cl|cpp|cu)
