# docs/install.md has the command.
package:
  name: nct
  version: 0.1.0

source:
  - path: ../..
  # conda-forge has no cJSON, so it is linked in.
  - path: ${{ env.get("CJSON_TARBALL") }}
    target_directory: cjson

build:
  skip: not linux
  string: mpi_${{ mpi }}_py${{ python | version_to_buildstring }}_h${{ hash }}
  script:
    - $CC $CFLAGS -fPIC -fvisibility=hidden -c cjson/cJSON.c
    - $AR rcs cjson/libcjson.a cJSON.o
    - cp cjson/LICENSE LICENSE-cJSON
    - export CJSON_CFLAGS="-I$PWD/cjson" CJSON_LIBS="-L$PWD/cjson -lcjson"
    - autoreconf --install
    - >-
      ./configure --prefix="$PREFIX" --disable-mpi-search MPICC="$PREFIX/bin/mpicc"
      PYTHON="$PREFIX/bin/python" --without-tune-packages
      --without-inih --with-liburing --with-zstd --with-lz4 --with-blosc --with-fuse
    - make -j"$CPU_COUNT" install

requirements:
  build:
    - ${{ compiler('c') }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
  host:
    - ${{ mpi }}
    - blosc
    - libfuse3
    - libiconv
    - liburing
    - lz4-c
    - python
    - xxhash
    - zstd
  run:
    - ${{ mpi }}
    - click >=8.1
    - jinja2 >=3.1
    - numpy >=1.24
    - plotly >=5.18
    - python
    - rich >=13
    - scikit-learn >=1.3
    - scipy >=1.11

tests:
  - script:
      - nct-tune --version
      - nct-run --hint nct_codec=zstd mpi-pattern-bench --cell 64/64 --size 1M --repeats 1

about:
  summary: Fast and safe MPI-IO, with no change to a program
  license_file: [LICENSE, LICENSE-cJSON]
