package workdir

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, the host's name decides.
	return strings.TrimSpace(string(id))
}

func created(path string) string {
	var status unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &status) != nil || status.Mask&unix.STATX_BTIME == 0 || status.Btime.Sec == 0 {
		return ""
	}
	// Lustre keeps whole seconds only, but then does so for all its clients.
	return fmt.Sprintf("%d.%09d", status.Btime.Sec, status.Btime.Nsec)
}

func isLocal(path string) bool {
	const zfsMagic = 0x2fc12fc1
	var system unix.Statfs_t
	if unix.Statfs(path, &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, zfsMagic,
		unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}
