package workdir

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // Without it, the host's name decides.
	return id
}

func created(path string) string {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil || status.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%d.%09d", status.Btim.Sec, status.Btim.Nsec)
}

func isLocal(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Flags&unix.MNT_LOCAL != 0
}
