# The conda package, for rattler-build. It holds what the wheel does, and brings the nvcc and libclang that `load` needs.
context:
  version: 0.3.0

package:
  name: cubind
  version: ${{ version }}

source:
  path: ..

build:
  # One package serves Python 3.12 and later.
  python:
    version_independent: true
    entry_points:
      - cubind = cubind.__main__:main
  # A path from the program to libclang would be wrong, since the package's files move into the folder of whichever Python
  # is installed. The absolute path is kept instead, which conda rewrites.
  dynamic_linking:
    binary_relocation: false
  script:
    env:
      CMAKE_GENERATOR: Ninja
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ env.get("CMAKE_CXX_COMPILER_LAUNCHER", default="") }}
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}
    content:
      - export CMAKE_ARGS="$CMAKE_ARGS -DLibClang_ROOT=$PREFIX -DCUBIND_NVCC=$PREFIX/bin/nvcc -DCMAKE_CUDA_HOST_COMPILER=$CXX"
      - $PYTHON -m pip install . --no-deps --no-build-isolation --config-settings=build-dir=objects

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
  host:
    - python 3.12.*
    - python-abi3 3.12.*
    - pip
    - scikit-build-core >=0.10
    - nanobind >=2.4
    - clangdev
    - cli11
    - fmt
    - nlohmann_json
    - cuda-version 13.0.*
    - cuda-nvcc-tools
    - cuda-cudart-dev
    - cuda-cccl
    - cuda-nvcc-impl
    - cuda-nvrtc-dev
    - cuda-nvtx-dev
  run:
    - python
    - libclang13
    - cuda-version >=12.4
    - cuda-nvcc
    - cuda-cccl
  # Only their headers are used, apart from the C API of libclang.
  ignore_run_exports:
    from_package: [clangdev, fmt, cuda-nvcc-impl, cuda-cudart-dev, cuda-nvrtc-dev, cuda-nvtx-dev]

tests:
  - python:
      imports: [cubind]
  # It fails if `version` above is out of date.
  - script: test "$(cubind --version)" = "cubind ${{ version }}"

about:
  summary: Checked launches of CUDA kernels on PyTorch, CuPy and JAX arrays
