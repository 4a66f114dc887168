# shellcheck shell=bash
# Helpers for the scripts in this folder.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
jobs=$(nproc)

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# need_packages NAME...: installs the Debian packages that are missing, or says how to.
need_packages() {
    local name missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian; assuming that you have the equivalents of: $*"
        return
    fi
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        sudo -n true 2>/dev/null ||
            die "packages are missing. Run this, then try again:
    sudo apt-get install ${missing[*]}"
        as_root=(sudo -n)
    fi
    mkdir -p "$build"
    step "Updating the package lists" "$build/apt.log" "${as_root[@]}" apt-get update
    step "Installing ${missing[*]}" "$build/apt.log" "${as_root[@]}" \
        env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# need_build_packages [NAME...]: those that NCT's own code needs, and these.
# shellcheck disable=SC2120
need_build_packages() {
    need_packages build-essential autoconf automake libtool pkg-config libcjson-dev libinih-dev \
        liburing-dev libxxhash-dev libzstd-dev liblz4-dev libblosc-dev libfuse3-dev "$@"
}

# step TITLE LOG COMMAND...: runs a command into a log, with a sign of life now and then.
step() {
    local title=$1 log=$2 ticker status=0
    shift 2
    say "$title"
    : >"$log"
    tick "$log" </dev/null >/dev/null &
    ticker=$!
    "$@" >"$log" 2>&1 </dev/null || status=$?
    kill "$ticker" 2>/dev/null || true
    wait "$ticker" 2>/dev/null || true
    if ((status != 0)); then
        tail -n 30 "$log" >&2
        die "$title failed; the whole log is $log"
    fi
}

tick() {
    local seconds=0
    while sleep 1 2>/dev/null && kill -0 $$ 2>/dev/null; do
        if ((++seconds % 20 == 0)); then
            printf '    %3d s, %d lines: %.60s\n' "$seconds" "$(wc -l <"$1")" "$(tail -n 1 "$1")" >&2
        fi
    done
}

# in_dir DIR COMMAND...
in_dir() {
    (cd "$1" && "${@:2}")
}

# copy_if_changed FROM TO: keeps the time stamp of an unchanged file, so that make skips it.
copy_if_changed() {
    cmp -s "$1" "$2" || install -D -m 644 "$1" "$2"
}

# debian_tarball PACKAGE: prints the path of the distribution's upstream tarball. It is fetched
# through a private source list, made from the machine's own, so the system's lists stay as they are.
debian_tarball() {
    local package=$1 dir=$build/sources/$1 tarballs options
    if [[ ! -e $dir/fetched ]]; then
        command -v apt-get >/dev/null || die "no apt-get to fetch $package with; name a tarball"
        mkdir -p "$dir"/apt/{parts,lists/partial,cache}
        find /etc/apt/sources.list /etc/apt/sources.list.d -name '*.list' \
            -exec sed -n 's/^deb[[:space:]]/deb-src /p' {} + 2>/dev/null >"$dir/apt/sources.list" || true
        find /etc/apt/sources.list.d -name '*.sources' \
            -exec sed -s -e 's/^Types:.*/Types: deb-src/' -e "\$G" {} + >"$dir/apt/parts/all.sources"
        options=(-o "Dir::Etc::SourceList=$dir/apt/sources.list"
            -o "Dir::Etc::SourceParts=$dir/apt/parts"
            -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt/cache")
        # Other people's repositories often have no sources, which must not stop us.
        apt-get "${options[@]}" update >"$dir/update.log" 2>&1 || true
        step "Fetching the source package $package" "$dir/fetch.log" \
            in_dir "$dir" apt-get "${options[@]}" source --download-only "$package"
        rm -rf "$dir/apt"
        touch "$dir/fetched"
    fi
    tarballs=("$dir/$package"_*.orig.tar.*z*)
    printf '%s\n' "${tarballs[0]}"
}

# build_project DIR CONFIGURE-FLAGS...: builds, after configuring if the flags or the MPIs are new.
build_project() {
    local dir=$1 recipe
    shift
    recipe="$* $(type -P mpicc mpicc.mpich mpicc.openmpi | xargs -r realpath | xargs || true)"
    recipe+=" $(pkg-config --modversion cmocka 2>/dev/null || true)"
    recipe+=" $(pkg-config --modversion fuse3 2>/dev/null || true)"
    mkdir -p "$dir"
    [[ -x $root/configure ]] ||
        step "Generating configure" "$dir/autoreconf.log" in_dir "$root" autoreconf --install
    if [[ $(cat "$dir/recipe" 2>/dev/null) != "$recipe" ]]; then
        [[ ! -e $dir/Makefile ]] || make -C "$dir" clean >/dev/null 2>&1 || true
        step "Configuring ${dir#"$root/"}" "$dir/configure.log" in_dir "$dir" "$root/configure" \
            --without-tune "$@"
        printf '%s\n' "$recipe" >"$dir/recipe"
    fi
    step "Building ${dir#"$root/"}" "$dir/make.log" make -C "$dir" -j "$jobs"
}

# mpich_work PREFIX: prints the folder in which that MPICH is built.
mpich_work() {
    printf '%s/work/mpich-%s\n' "$build" "$(realpath -m "$1" | cksum | cut -d ' ' -f 1)"
}

# rebuild_device DIR CFLAGS [VARIABLE=VALUE]: the patched MPICH again, with other flags for NCT.
rebuild_device() {
    rm -rf "$1"
    cp -a "$(mpich_work "$build/mpich")/objects" "$1" &&
        find "$1/src/mpi/romio/nct" -name '*.lo' -delete &&
        make -C "$1/src/mpi/romio" -j "$jobs" CFLAGS="$2 -DHAVE_ROMIOCONF_H" &&
        make -C "$1" lib/libmpich.la "${@:3}"
}

# build_mpi_program MPICC OUTPUT SOURCE...: for an MPI that the project was not configured with.
build_mpi_program() {
    local flags version
    read -r -a flags < <(pkg-config --cflags --libs libcjson)
    version=$(sed -n 's/^AC_INIT(\[NCT\], \[\([^]]*\)\].*/\1/p' "$root/configure.ac")
    mkdir -p "$(dirname "$2")"
    "$1" -O2 -pthread -I"$root" -DPACKAGE_VERSION="\"$version\"" -o "$2" "${@:3}" \
        "$root"/base/{units,utf8}.c "${flags[@]}" -lm
}

# build_benchmark app|layout|pattern|view MPICC OUTPUT
build_benchmark() {
    build_mpi_program "$2" "$3" "$root"/benchmarks/{common,"$1"}/*.c
}

# build_torture MPICC OUTPUT
build_torture() {
    build_mpi_program "$1" "$2" "$root"/tools/torture/*.c \
        "$root"/benchmarks/common/{argument,info,job}.c
}

# need_benchmark NAME MPICC OUTPUT: builds it unless it is newer than its sources.
need_benchmark() {
    [[ -e $3 && -z $(find "$root"/benchmarks/{common,"$1"} -type f -newer "$3") ]] ||
        step "Building ${3#"$root/"}" "$build/benchmarks.log" build_benchmark "$@"
}

# need_pattern_bench MPICC OUTPUT
need_pattern_bench() {
    need_benchmark pattern "$@"
}

venv=$build/venv
# shellcheck disable=SC2034 # for the scripts that run tests
openmpi_options="--allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1"

# need_venv DIR REQUIREMENTS-FILE...
need_venv() {
    local dir=$1 file options=()
    shift
    [[ $(cat "$dir/requirements.txt" 2>/dev/null) != "$(cat "$@")" ]] || return 0
    for file; do
        options+=(-r "$file")
    done
    need_packages python3-venv
    python3 -m venv "$dir"
    step "Installing Python packages into ${dir#"$root/"}" "$dir/pip.log" \
        "$dir/bin/pip" install "${options[@]}"
    cat "$@" >"$dir/requirements.txt"
}

# need_tune DIR: installs nct-tune into that environment, to run from the checkout.
need_tune() {
    [[ $(cat "$root"/tune/{pyproject.toml,requirements.txt}) != "$(cat "$1/tune.toml" 2>/dev/null)" ]] ||
        return 0
    if [[ ! -x $1/bin/pip ]]; then
        need_packages python3-venv
        python3 -m venv "$1"
    fi
    step "Installing nct-tune into ${1#"$root/"}" "$1/pip.log" \
        "$1/bin/pip" install --no-compile --editable "$root/tune"
    cat "$root"/tune/{pyproject.toml,requirements.txt} >"$1/tune.toml"
}

# need_conda DIR PACKAGE...: an environment from conda-forge. Fails if there is no micromamba.
need_conda() {
    [[ $(cat "$1/packages.txt" 2>/dev/null) != "${*:2}" ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "There is no micromamba, so what needs ${*:2} is left out"
        return 1
    fi
    rm -rf "$1"
    step "Installing ${*:2}" "$1.log" \
        micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
    printf '%s\n' "${*:2}" >"$1/packages.txt"
}

need_python_tools() {
    need_venv "$venv" "$root/tests/requirements.txt" "$root/tests/clients/requirements.txt"
    need_tune "$venv"
}

need_client_packages() {
    local packages
    mapfile -t packages <"$root/tests/clients/packages.txt"
    need_packages "${packages[@]}"
}

# shellcheck disable=SC2034 # for scripts/guest, and the check that installs all at once
guest_packages=(btrfs-progs busybox-static cpio e2fsprogs iproute2 kmod nfs-kernel-server
    qemu-system-x86 xfsprogs)
