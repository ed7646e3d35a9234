package store

import "golang.org/x/sys/unix"

// OnNetworkFileSystem reports whether other hosts may see a folder.
func OnNetworkFileSystem(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Flags&unix.MNT_LOCAL == 0
}
