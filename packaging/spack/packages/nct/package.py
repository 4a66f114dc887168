from spack.package import *


class Nct(AutotoolsPackage):
    """Fast non-contiguous MPI-IO for existing programs."""

    # NCT has no public address, so there is nothing to fetch: use `spack dev-build` in a checkout
    # or an unpacked tarball.
    has_code = False

    license("BSD-3-Clause")

    version("0.1.0")

    variant("mpi", default=True, description="Build nct-run, libnct-mpi and the benchmarks")
    variant("inih", default=True, description="Read site hints from NCT_HINTS_FILE")
    variant("liburing", default=True, description="Queue requests through io_uring")
    variant("zstd", default=True, description="Offer nct_codec=zstd")
    variant("lz4", default=True, description="Offer nct_codec=lz4")
    variant("blosc", default=True, description="Offer nct_codec=blosc")
    variant("fuse", default=True, description="Offer nct-file mount")
    variant("tune", default=False, description="Install nct-tune")

    depends_on("c", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")
    depends_on("m4", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cmocka", type="test")
    depends_on("mpi", when="+mpi")
    depends_on("cjson", when="+mpi")
    depends_on("libinih", when="+inih")
    depends_on("xxhash", type="build")
    depends_on("liburing@2:", when="+liburing")
    depends_on("zstd", when="+zstd")
    depends_on("lz4", when="+lz4")
    depends_on("c-blosc@1.19:", when="+blosc")
    depends_on("libfuse@3.2:", when="+fuse")
    with when("+tune"):
        depends_on("python@3.9:", type=("build", "run"))
        for package in ("click", "jinja2", "numpy", "plotly", "rich", "scikit-learn", "scipy"):
            depends_on(f"py-{package}", type="run")

    build_directory = "build/spack"

    def configure_args(self):
        arguments = ["--without-tune-packages", *self.with_or_without("tune")]
        for name in ("mpi", "inih", "liburing", "zstd", "lz4", "blosc", "fuse"):
            arguments += self.with_or_without(name)
        if self.spec.satisfies("+mpi"):
            # Another MPI on the PATH is not Spack's, and must not get a module.
            arguments += [f"MPICC={self.spec['mpi'].mpicc}", "--disable-mpi-search"]
        return arguments
