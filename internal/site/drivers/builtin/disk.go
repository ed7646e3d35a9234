package builtin

import (
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/room"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// diskOfNode shares what is spare where the spool is, or will be, among all the site's
// nodes. It is measured once: later on, the leases' own files would count twice.
func diskOfNode(site sites.Site) units.Bytes {
	nodes := 0
	for _, cluster := range site.Clusters {
		nodes += cluster.Nodes
	}
	for path := site.Spool; path != ""; path = filepath.Dir(path) {
		if disk, err := room.At(path); err == nil {
			return disk.Spare() / units.Bytes(max(nodes, 1)) / units.MiB * units.MiB
		} else if path == filepath.Dir(path) {
			break
		}
	}
	return 0
}
