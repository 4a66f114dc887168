# shellcheck shell=bash disable=SC2034,SC2154 # benchmarks/programs shares the variables
# The programs of benchmarks/programs. Each has a function prepare_NAME, which installs and builds
# what it needs, and sets:
#   command    what a rank runs, with @ for the folder of its mount
#   check      what must succeed after a run
#   variants   the contenders that suit it by default, as endings of each build's name
#   input      a file that must outlast a run, if it only reads
#   shim       a library to preload in front of every contender, if any
# The command prints "io SECONDS", and after that the seconds inside MPI-IO if it knows them.

all_programs=(petsc e3sm meep h5py h5py-slice)
sources=$root/benchmarks/real

# alone FOLDER COMMAND...: on one rank, without NCT.
alone() {
    local words=("${@:2}")
    "${mpiexec[@]}" -n 1 "${words[@]/#@/"$1"}" </dev/null
}

# checks_itself COMMAND...: for a program that makes collective calls.
checks_itself() {
    command=("$@" write @/data "${numbers[size]}")
    check=(alone "${mounts[0]}" "$@" check @/data "${numbers[size]}")
    variants=("" -cb-enable -cb-disable)
}

# h5diff succeeds, with a remark, on datasets that it cannot compare.
matches_reference() {
    local remarks
    remarks=$(h5diff "$work/reference/data.h5" "${mounts[0]}/data.h5" 2>&1) && [[ -z $remarks ]] &&
        return
    printf '%s\n' "$remarks"
    return 1
}

# has_reference COMMAND...: for a program that writes @/data.h5 in small independent calls.
has_reference() {
    need_packages hdf5-tools
    command=("$@") check=(matches_reference) variants=("" -hold)
    rm -rf "$work/reference"
    mkdir "$work/reference"
    step "Writing the reference on one rank" "$work/output" alone "$work/reference" "$@"
}

prepare_petsc() {
    local modules
    need_packages python3-petsc4py-real
    # Debian keeps the module off Python's path, since it has several builds of PETSc.
    modules=(/usr/lib/petscdir/*/*-real/lib/python3/dist-packages)
    export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}${modules[-1]}
    checks_itself /usr/bin/python3 "$sources/dmda.py"
}

prepare_e3sm() {
    local flags
    need_packages libopenmpi-dev libpnetcdf-dev pkg-config
    read -r -a flags < <(pkg-config --cflags --libs pnetcdf)
    mpicc.openmpi -std=c11 -O2 -I"$root" -o "$work/e3sm" "$sources/e3sm.c" "${flags[@]}"
    checks_itself "$work/e3sm"
}

prepare_meep() {
    need_packages meep-openmpi
    has_reference env -C @ meep "$sources/cavity.ctl"
}

prepare_h5py() {
    need_packages python3-h5py-mpi
    has_reference /usr/bin/python3 "$sources/slices.py" write @/data.h5
}

prepare_h5py-slice() {
    local program=(/usr/bin/python3 "$sources/slices.py")
    need_packages libopenmpi-dev python3-h5py-mpi
    shim=$work/io_time.so input=${mounts[0]}/table.h5
    # It must depend on the MPI, which Python would load only where dlsym does not look.
    mpicc.openmpi -std=c11 -O2 -shared -fPIC -Wl,--no-as-needed -o "$shim" "$sources/io_time.c"
    step "Writing the table on one rank" "$work/output" \
        alone "${mounts[0]}" "${program[@]}" create @/table.h5
    sync "$input" # its pages stay cached, and are clean
    command=("${program[@]}" read @/table.h5) check=(true) variants=("")
    [[ $place == local ]] || variants+=(-hold)
}
