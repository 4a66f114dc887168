# docs/install.md has the command.
package:
  name: nct
  version: 0.1.0

source:
  - path: ../..
  # conda-forge has neither, so they are linked in.
  - path: ${{ env.get("CJSON_TARBALL") }}
    target_directory: cjson
  - path: ${{ env.get("INIH_TARBALL") }}
    target_directory: inih

build:
  skip: not linux
  string: mpi_${{ mpi }}_py${{ python | version_to_buildstring }}_h${{ hash }}
  script:
    - $CC $CFLAGS -fPIC -fvisibility=hidden -c cjson/cJSON.c inih/ini.c
    - $AR rcs cjson/libcjson.a cJSON.o && $AR rcs inih/libinih.a ini.o
    - cp cjson/LICENSE LICENSE-cJSON && cp inih/LICENSE.txt LICENSE-inih
    - export CJSON_CFLAGS="-I$PWD/cjson" CJSON_LIBS="-L$PWD/cjson -lcjson"
    - export INIH_CFLAGS="-I$PWD/inih" INIH_LIBS="-L$PWD/inih -linih"
    - autoreconf --install
    - >-
      ./configure --prefix="$PREFIX" --disable-mpi-search MPICC="$PREFIX/bin/mpicc"
      PYTHON="$PREFIX/bin/python" --without-tune-packages
      --with-inih --with-liburing --with-zstd --with-lz4 --with-blosc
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
  license_file: [LICENSE, LICENSE-cJSON, LICENSE-inih]
