# shellcheck shell=bash
# The steps that build-mpich and build-openmpi share; source lib.sh first. Each prefix has a work
# folder, with the MPI's sources in source/ and a stamp for each finished step.
# shellcheck source=scripts/lib.sh
: "${root:?}"

# parse_arguments DEFAULT-PREFIX ARGUMENT...: sets source_path, prefix and flags.
# shellcheck disable=SC2034
parse_arguments() {
    source_path='' prefix=$1 flags=()
    while shift && (($#)); do
        case $1 in
        -h | --help) usage && exit ;;
        --prefix=?*) prefix=${1#*=} ;;
        --prefix)
            [[ -n ${2:-} ]] || die "--prefix needs a directory"
            prefix=$2
            shift
            ;;
        --) flags=("${@:2}") && break ;;
        -*) die "unknown option $1; flags for configure go after --" ;;
        *)
            [[ -z $source_path ]] || die "more than one source: $source_path and $1"
            [[ -e $1 ]] || die "there is no tarball or tree $1"
            source_path=$(realpath "$1")
            ;;
        esac
    done
    prefix=$(realpath -m "${prefix/#\~\//$HOME/}")
    [[ $prefix$root != *[[:space:]]* ]] ||
        die "an MPI cannot be built or installed in a path with spaces"
}

# unpack TREE
unpack() {
    mkdir "$1"
    if [[ -d $source_path ]]; then
        cp -a "$source_path/." "$1"
    else
        tar -x -f "$source_path" -C "$1" --strip-components=1 --no-same-owner
    fi
}

# unpack_once WORK SETTINGS: starts again when the source or the settings change.
unpack_once() {
    local work=$1 recipe
    recipe="$source_path $(find "$source_path" -type f -printf '%T@\n' | sort -n | tail -n 1) $2"
    [[ $(cat "$work/recipe" 2>/dev/null) != "$recipe" ]] || return 0
    rm -rf "$work"
    mkdir -p "$work/objects"
    step "Unpacking ${source_path##*/}" "$work/unpack.log" unpack "$work/source"
    [[ ! -e $work/source/config.status ]] ||
        die "$source_path is configured; run make distclean there"
    printf '%s\n' "$recipe" >"$work/recipe"
}

# add_hooks WORK PATCH: replaces the patch that was applied before, if any.
add_hooks() {
    local work=$1 apply=(patch -d "$1/source" -p1)
    [[ ! -e $work/applied.patch ]] || "${apply[@]}" -R <"$work/applied.patch" || return
    rm -f "$work/applied.patch" "$work/generated.mk"
    "${apply[@]}" --forward --dry-run <"$2" ||
        { echo "${2##*/} does not fit this source." && return 1; }
    "${apply[@]}" --forward <"$2" && cp "$2" "$work/applied.patch"
}

# add_nct WORK PATCH ROMIO: brings the hooks, NCT's sources and ROMIO's makefile up to date.
add_nct() {
    local work=$1 patch=$2 romio=$3 file regenerate=(autoreconf --force --install -I confdb)
    cmp -s "$patch" "$work/applied.patch" || step "Patching" "$work/patch.log" add_hooks "$work" "$patch"
    while read -r file; do
        copy_if_changed "$root/$file" "$romio/nct/$file"
    done < <(in_dir "$root" find include base nct store hints adio front ad_nct -name '*.[ch]' -o -name '*.mk' -o -name '*.inc')
    "$root/ad_nct/list-sources" >"$work/sources.mk"
    copy_if_changed "$work/sources.mk" "$romio/nct/sources.mk"

    cat "$root/ad_nct/Makefile.mk" "$work/sources.mk" >"$work/wanted.mk"
    ! cmp -s "$work/wanted.mk" "$work/generated.mk" || return 0
    # A new configure would rewrite mpio.h, and so rebuild all of the MPI.
    [[ ! -e $work/configured ]] || regenerate=(automake)
    step "Regenerating ROMIO's makefile" "$work/autoreconf.log" in_dir "$romio" "${regenerate[@]}"
    cp "$work/wanted.mk" "$work/generated.mk"
}

# needs_building WORK SOURCE-FOLDER...
needs_building() {
    [[ ! -x $prefix/bin/mpicc || ! -e $1/installed ||
        -n $(find "${@:2}" -type f -newer "$1/installed" -print -quit) ]]
}
