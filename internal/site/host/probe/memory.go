package probe

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/units"
)

type memory struct{ total, available units.Bytes }

func readMemory() (memory, error) {
	physical, err := process.HostMemory()
	return memoryOf(os.DirFS("/"), physical), err
}

// memoryOf lowers the physical memory by what Linux tells: how much is in use,
// and the limits that a container or a batch job sets through control groups.
func memoryOf(root fs.FS, physical units.Bytes) memory {
	m := memory{physical, physical}
	usage, _ := fs.ReadFile(root, "proc/meminfo")
	for line := range strings.Lines(string(usage)) {
		var kibibytes units.Bytes
		if _, err := fmt.Sscanf(line, "MemAvailable: %d kB", &kibibytes); err == nil {
			m.available = kibibytes * units.KiB
		}
	}
	for _, file := range limitFiles(root) {
		var limit units.Bytes
		text, _ := fs.ReadFile(root, file)
		if _, err := fmt.Sscanf(string(text), "%d", &limit); err == nil {
			m = memory{min(m.total, limit), min(m.available, limit)}
		}
	}
	return m
}

// limitFiles names the limits of this process's control group and of those above it.
func limitFiles(root fs.FS) (files []string) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		name, limitsMemory := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for group = path.Join("/", group); limitsMemory; group = path.Dir(group) {
			files = append(files, path.Join("sys/fs/cgroup", controller, group, name))
			limitsMemory = group != "/"
		}
	}
	return files
}
