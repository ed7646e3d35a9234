package builtin

import (
	"path/filepath"
	"syscall"

	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// diskOfNode shares what is free where the spool is, or will be, among all the site's
// nodes. It is measured once: later on, the leases' own files would count twice.
func diskOfNode(site sites.Site) units.Bytes {
	nodes := 0
	for _, cluster := range site.Clusters {
		nodes += cluster.Nodes
	}
	var disk syscall.Statfs_t
	for path := site.Spool; syscall.Statfs(path, &disk) != nil; path = filepath.Dir(path) {
		if path == "" || path == filepath.Dir(path) {
			return 0
		}
	}
	return units.Bytes(disk.Bavail) * units.Bytes(disk.Bsize) / units.Bytes(max(nodes, 1)) / units.MiB * units.MiB
}
