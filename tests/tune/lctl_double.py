"""A stand-in for Lustre's lctl, with its quirks. $LCTL_STATE/$NODE.json holds the parameters.

It runs thousands of times, and does without json and fnmatch, which would double its time.
"""

import errno
import fcntl
import os
import sys

STATE = os.environ["LCTL_STATE"]
NODE = os.environ.get("NODE", "here")
FILE = f"{STATE}/{NODE}.json"
READ_ONLY = ("kbytesfree", "ost_server_uuid")
CHOICES = ("crc32", "adler", "crc32c")
HALF_OF_MEMORY = 4096
CPU_PARTITIONS = 4


def shown(leaf, value):
    if leaf == "checksum_type":
        return " ".join(f"[{each}]" if each == value else each for each in CHOICES) + " "
    if leaf == "max_cached_mb":
        return f"\nusers: 5\nmax_cached_mb: {value}\nused_mb: {os.getpid()}\nreclaim_count: 0"
    if leaf == "rpc_stats":
        return f"\nsnapshot_time: {os.getpid()}\nread RPCs in flight: 0"
    return os.getpid() if leaf == "cur_grant_bytes" else value


def store(values, name, text):
    """Returns an errno."""
    device, _, leaf = name.rpartition(".")
    if leaf in READ_ONLY or os.environ.get("LCTL_NEEDS", "") != os.environ.get("PRIVILEGE", ""):
        return errno.EACCES
    if leaf == "checksum_type":
        values[name] = text if text in CHOICES else values[name]
        return 0 if text in CHOICES else errno.ENOTSUP
    if not text.replace(".", "", 1).isdigit():
        return errno.EINVAL
    number = float(text) if "." in text else int(text)
    least, most = {
        "max_rpcs_in_flight": (1, 256),
        "max_dirty_mb": (0, 2047),
        "max_read_ahead_per_file_mb": (0, values.get(f"{device}.max_read_ahead_mb")),
        "max_read_ahead_whole_mb": (0, values.get(f"{device}.max_read_ahead_per_file_mb")),
        "threads_min": (2 * CPU_PARTITIONS, values.get(f"{device}.threads_max")),
        "threads_max": (values.get(f"{device}.threads_min"), 2**31),
        "brw_size": (1, 64),
    }.get(leaf, (0, 2**64 - 1))
    if not least <= number <= most:
        return errno.ERANGE
    if leaf.startswith("threads_"):
        number -= number % CPU_PARTITIONS
    values[name] = min(number, HALF_OF_MEMORY) if leaf == "max_read_ahead_mb" else number
    if leaf in ("max_rpcs_in_flight", "max_pages_per_rpc") and name.startswith("osc."):
        flying = values[f"{device}.max_rpcs_in_flight"] * values[f"{device}.max_pages_per_rpc"]
        dirty = f"{device}.max_dirty_mb"
        values[dirty] = min(max(values[dirty], flying // 256), 2047)
    if leaf == "max_rpcs_in_flight" and name.startswith("mdc."):
        changing = f"{device}.max_mod_rpcs_in_flight"
        values[changing] = min(values[changing], number - 1)
    return 0


def matches(pattern, name):
    wanted, parts = pattern.split("."), name.split(".")
    return len(wanted) == len(parts) and all(wanted[i] in ("*", x) for i, x in enumerate(parts))


def serve(command, arguments, values):
    status = 0
    assert command != "set_param" or len(arguments) == 1
    for argument in arguments:
        pattern, _, text = argument.partition("=")
        names = [name for name in values if matches(pattern, name)]
        if not names:
            print(f"error: {command}: param_path '{pattern}': No such file", file=sys.stderr)
            status = status or errno.ENOENT
        for name in names:
            leaf = name.rpartition(".")[2]
            if command == "list_param":
                print(name + "=" * (leaf not in READ_ONLY))
            elif command == "get_param":
                assert leaf != "ping", "reading it sends a request"
                print(f"{name}={shown(leaf, values[name])}")
            elif error := store(values, name, text):
                cause = os.strerror(error)
                print(f"error: set_param: setting {name}={text}: {cause}", file=sys.stderr)
                status = error
            else:
                print(f"{name}={text}")
    return status


def main():
    # A host in two roles gets two calls at once.
    fcntl.flock(os.open(STATE, os.O_RDONLY), fcntl.LOCK_EX)
    with open(FILE) as file:
        values = eval(file.read())
    status = serve(sys.argv[1], [word for word in sys.argv[2:] if word != "-F"], values)
    if sys.argv[1] == "set_param":
        with open(f"{FILE}.new", "w") as file:
            file.write(repr(values).replace("'", '"'))
        os.rename(f"{FILE}.new", FILE)
        with open(f"{STATE}/sets", "a") as sets:
            print(NODE, sys.argv[2], file=sets)
    with open(f"{STATE}/calls", "a") as calls:
        calls.write(sys.argv[1][0])
        count = calls.tell()
    if "LCTL_COUNTS_SETS" in os.environ:
        with open(f"{STATE}/calls") as calls:
            count = calls.read().count("s") * (sys.argv[1] == "set_param")
    first, last, signal = map(int, os.environ.get("LCTL_SIGNAL", "0 0 0").split())
    if 0 < first <= count <= last:
        sys.stdout.flush()
        os.killpg(0, signal)
    sys.exit(status)


main()
