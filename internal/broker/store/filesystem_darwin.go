package store

import "golang.org/x/sys/unix"

func onNetworkFileSystem(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Flags&unix.MNT_LOCAL == 0
}
