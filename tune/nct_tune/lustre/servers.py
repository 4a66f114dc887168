"""The settings of Lustre's servers that a campaign may try, named as lctl names them."""

from __future__ import annotations

import difflib
import re

CLIENT, MDS, OSS = "client", "mds", "oss"
Servers = dict[str, list[str]]  # the hosts of each role

# A list of what is allowed, since among the rest are readonly, evict_client and root_squash.
# None of these moves another parameter, so nothing changes that a campaign does not name.
OF_A_SERVICE = "threads_min threads_max high_priority_ratio"
LEAVES = {
    MDS: {
        "mds.MDS.mdt": OF_A_SERVICE,
        "mds.MDS.mdt_readpage": OF_A_SERVICE,
        "mds.MDS.mdt_out": OF_A_SERVICE,
        "mds.MDS.mdt_io": OF_A_SERVICE,
        "mdt.*": "max_mod_rpcs_in_flight dom_lock dom_read_open enable_parallel_rename_dir "
        "enable_parallel_rename_file enable_parallel_rename_crossdir",
        "osp.*": "max_rpcs_in_flight max_rpcs_in_progress",
    },
    OSS: {
        "ost.OSS.ost": OF_A_SERVICE,
        "ost.OSS.ost_io": OF_A_SERVICE,
        "ost.OSS.ost_create": OF_A_SERVICE,
        "obdfilter.*": "brw_size precreate_batch soft_sync_limit",
        "osd-ldiskfs.*": "read_cache_enable writethrough_cache_enable readcache_max_filesize "
        "readcache_max_io_mb writethrough_max_io_mb",
        "osd-zfs.*": "readcache_max_filesize",
    },
}
SETTINGS = {
    role: [f"{device}.{leaf}" for device, leaves in devices.items() for leaf in leaves.split()]
    for role, devices in LEAVES.items()
}
ROLES = {device.partition(".")[0]: role for role, devices in LEAVES.items() for device in devices}
TARGETS = {MDS: "MDT", OSS: "OST"}
# A client and a server agree on these when they connect.
AGREED_AT_MOUNT = ("obdfilter.*.brw_size", "mdt.*.max_mod_rpcs_in_flight")


def role_of(name: str) -> str:
    """Of a parameter's full name, or of its key."""
    return ROLES.get(name.partition(".")[0], CLIENT)


def is_of_a_service(name: str) -> bool:
    """A service belongs to its host, and serves all file systems there."""
    return name.startswith(("mds.", "ost."))


def belongs_to(role: str, name: str) -> bool:
    """A host in several roles lists an MDT's disk among the OSTs', and its osp as an osc."""
    target = re.search(r"-(MDT|OST)[0-9a-f]{4}\.", name)
    return is_of_a_service(name) or (target[1] if target else None) == TARGETS.get(role)


def setting_named(role: str, typed: str) -> str:
    known = {key.lower(): key for keys in SETTINGS.values() for key in keys}
    if (key := known.get(typed)) in SETTINGS[role]:
        return key
    if key:
        raise ValueError(f'{key} belongs under "{role_of(key)}"')
    own = [key.lower() for key in SETTINGS[role]]
    alike = [key for key in own if key.endswith("." + typed.rpartition(".")[2])]
    nearest = difflib.get_close_matches(typed, alike or own, n=1, cutoff=0 if alike else 0.85)
    advice = (
        f"did you mean {known[nearest[0]]}?" if nearest else f"only: {' '.join(SETTINGS[role])}"
    )
    raise ValueError(
        f"{typed!r} is no setting that a campaign may try on an {role.upper()}; {advice}"
    )


def describe_servers(servers: Servers) -> str:
    return "; ".join(f"{role} {' '.join(hosts)}" for role, hosts in servers.items())
