package store

import "golang.org/x/sys/unix"

// Magic numbers of cluster file systems that x/sys does not name.
const (
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
	beegfsMagic = 0x19830326
)

// OnNetworkFileSystem reports whether other hosts may see a folder.
func OnNetworkFileSystem(folder string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(folder, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.AFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, lustreMagic, gpfsMagic, beegfsMagic:
		return true
	}
	return false
}
