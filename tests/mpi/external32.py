"""The oracle of external32, written from the standard's section on data representations."""

import struct
from fractions import Fraction

from .typemap import Datatype, Types, merged

# Each scalar as a format of `struct` in memory and in the file. "g" is a long double.
SCALARS = {
    "BYTE": ["BB"],
    "CHAR": ["bb"],
    "C_BOOL": ["??"],
    "WCHAR": ["IH"],
    "SHORT": ["hh"],
    "INT": ["ii"],
    "LONG": ["qi"],
    "UNSIGNED_LONG": ["QI"],
    "LONG_LONG": ["qq"],
    "AINT": ["qq"],
    "FLOAT": ["ff"],
    "DOUBLE": ["dd"],
    "LONG_DOUBLE": ["gg"],
    "C_FLOAT_COMPLEX": ["ff", "ff"],
    "C_DOUBLE_COMPLEX": ["dd", "dd"],
    "C_LONG_DOUBLE_COMPLEX": ["gg", "gg"],
    "2INT": ["ii", "ii"],
    "SHORT_INT": ["hh", "ii"],
    "LONG_INT": ["qi", "ii"],
    "FLOAT_INT": ["ff", "ii"],
    "DOUBLE_INT": ["dd", "ii"],
    "LONG_DOUBLE_INT": ["gg", "ii"],
}


def size_of(letter):
    return 16 if letter == "g" else struct.calcsize(f"={letter}")


def long_double(random, is_x87):
    """One number of 64 significant bits, in memory and in the file."""
    sign, exponent = random.getrandbits(1), 16383 + random.randint(-2000, 2000)
    fraction = random.getrandbits(63)
    head = sign << 15 | exponent
    quadruple = head << 112 | int(Fraction(fraction, 2**63) * 2**112)
    native = head << 64 | 1 << 63 | fraction if is_x87 else quadruple
    return native.to_bytes(16, "little"), quadruple.to_bytes(16, "big")


def draw(random, scalars, is_x87):
    """A value of each scalar that both forms hold, as its bytes in memory and in the file."""
    for native, external in scalars:
        if native == "g":
            yield long_double(random, is_x87)
            continue
        (value,) = struct.unpack(f">{external}", random.randbytes(size_of(external)))
        value = random.uniform(-1e9, 1e9) if native in "fd" else value
        yield struct.pack(f"={native}", value), struct.pack(f">{external}", value)


def scalars_of(description, size):
    """The signature of `size` bytes of a type's data."""
    once = _signature(description)
    bytes_once = sum(size_of(native) for native, _ in once)
    return once * (size // bytes_once) if size else []


def _elements(description):
    """How many of its child a type has."""
    in_bytes = {**description, "children": ["BYTE"]}
    return rebuild(in_bytes).size


def _signature(description):
    if isinstance(description, str):
        return SCALARS[description]
    children = [_signature(child) for child in description["children"]]
    if description["combiner"] == "struct":
        members = zip(children, description["lengths"], strict=True)
        return [scalar for child, length in members for scalar in child * length]
    return children[0] * _elements(description)


class ExternalTypes(Types):
    """The constructors on external32's sizes. It asks no MPI, and takes its bounds by the book."""

    def __init__(self):
        super().__init__(None)
        self._resized = []

    def named(self, name):
        size = sum(size_of(external) for _, external in SCALARS[name])
        return Datatype(name, [(0, size)], 0, size)

    def _derived(self, combiner, children, blocks, **arguments):
        return Datatype(combiner, merged(blocks), 0, 0)

    def _bounded(self, datatype, low, high, is_resized):
        datatype = Datatype(datatype.description, datatype.blocks, low, high - low)
        self._resized += [datatype] * is_resized
        return datatype

    def _around(self, datatype, members):
        """Each member is a type, how many of it, and where."""
        copies = [(old, at + i * old.extent) for old, count, at in members for i in range(count)]
        marked = [copy for copy in copies if any(copy[0] is each for each in self._resized)]
        counted = marked or [copy for copy in copies if copy[0].size]
        low = min((at + old.lb for old, at in counted), default=0)
        high = max((at + old.lb + old.extent for old, at in counted), default=0)
        return self._bounded(datatype, low, high, bool(marked))

    def _placed(self, combiner, old, block_lengths, starts_in_bytes, **arguments):
        members = [(old, n, at) for n, at in zip(block_lengths, starts_in_bytes, strict=False)]
        blocks = [block for _, length, at in members for block in old.repeated(length, at)]
        return self._around(self._derived(combiner, [old], blocks), members)

    def _array(self, combiner, old, selected, **arguments):
        extent = old.extent
        for size in arguments["sizes"]:
            extent *= size
        return self._bounded(super()._array(combiner, old, selected, **arguments), 0, extent, True)

    def dup(self, old):
        return self.contiguous(1, old)

    def resized(self, old, lb, extent):
        return self._bounded(super().resized(old, lb, extent), lb, lb + extent, True)

    def contiguous(self, count, old):
        return self._around(super().contiguous(count, old), [(old, count, 0)])

    def struct(self, lengths, displacements, members):
        datatype = super().struct(lengths, displacements, members)
        return self._around(datatype, zip(members, lengths, displacements, strict=True))


def rebuild(description, types=None):
    """The type that the same calls give in external32."""
    types = types or ExternalTypes()
    if isinstance(description, str):
        return types.named(description)
    children = [rebuild(child, types) for child in description["children"]]
    ignored = ("combiner", "children", "large", "ranks")
    arguments = {key: value for key, value in description.items() if key not in ignored}
    combiner = description["combiner"]
    arguments |= {"members": children} if combiner == "struct" else {"old": children[0]}
    return getattr(types, combiner)(**arguments)
