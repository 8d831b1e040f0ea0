# The Python package and the command line. conda-forge has no QCustomPlot, and so no window.
context:
  version: "0.1.0"

package:
  name: headscope
  version: ${{ version }}

source:
  - path: ../..
  # Headers only.
  - path: ${{ env.get("PROTOZERO_HEADERS", default="/usr/include/protozero") }}
    target_directory: protozero-headers/protozero

build:
  number: 0
  skip: not linux
  script:
    - export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT
    - export CMAKE_ARGS="$CMAKE_ARGS -DTORCH_ROOT=$PREFIX -DARROW_ROOT=$PREFIX"
    - export CMAKE_ARGS="$CMAKE_ARGS -DProtozero_INCLUDE_DIR=$SRC_DIR/protozero-headers"
    - $PYTHON -m pip install . --no-deps --no-build-isolation --verbose

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
  host:
    - python
    - pip
    - pybind11
    - scikit-build-core >=1.1
    - pytorch ${{ pytorch }}.* cpu_generic*
    - libtorch ${{ pytorch }}.*
    - pyarrow-core
    - libarrow
    - libparquet
    - cli11
    - fmt
    - libarchive
    - libboost-headers
    - libcurl
    - libiconv
    - libsentencepiece
    - libutf8proc
    - llvm-openmp
    - nlohmann_json
    - openssl
    - pcre2
    - pugixml
    - yaml-cpp
    - zlib
  run:
    - python
    - numpy
    - tqdm
    - ${{ pin_compatible("pyarrow-core", upper_bound="x") }}
    - ${{ pin_compatible("libsentencepiece", upper_bound="x.x.x") }}

tests:
  - python:
      imports: [headscope]
      pip_check: false
  - script:
      - headscope-cli prune --model tests/fixtures/t5 --data tests/fixtures/t5.tsv --max-new-tokens 8 --remove 25% --out pruned --format compact
      - python -c "import headscope; print(headscope.open('pruned', data=[('a b', 'c d')], max_new_tokens=8).evaluate(off='dec.0.*'))"
      - headscope-cli eval --model tests/fixtures/distilbert --data tests/datafiles/reviews.parquet
    files:
      source: [tests/fixtures/t5/, tests/fixtures/t5.tsv, tests/fixtures/distilbert/, tests/datafiles/reviews.parquet]

about:
  summary: See which attention heads of a Transformer matter, and remove the rest
  license: GPL-3.0-or-later
  license_file: LICENSE
