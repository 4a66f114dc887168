"""Magic numbers for the driver to give a file, as statfs would."""

BEEGFS, CEPH, NFS, UNHEARD_OF = 0x19830326, 0x00C36400, 0x6969, 0x12345678
