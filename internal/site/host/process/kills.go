package process

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// killCounter follows the kernel's count of the processes that it has killed for memory.
type killCounter struct {
	root fs.FS
	// file is empty on a system that does not count.
	file string

	reading sync.Mutex
	// latest spares each start of a child the reading of a file.
	latest atomic.Int64
}

// newKillCounter takes the narrowest count that covers this process: that of its
// cgroup, of one above it, or of the host.
func newKillCounter(root fs.FS) *killCounter {
	for _, file := range append(cgroupCounts(root), "proc/vmstat") {
		if count, found := readKills(root, file); found {
			counter := &killCounter{root: root, file: file}
			counter.latest.Store(count)
			return counter
		}
	}
	return &killCounter{}
}

func cgroupCounts(root fs.FS) (files []string) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		name := "memory.events"
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			name = "memory.oom_control"
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			files = append(files, path.Join("sys/fs/cgroup", controllers, group, name))
			if group == "/" {
				break
			}
		}
	}
	return files
}

func readKills(root fs.FS, file string) (count int64, found bool) {
	content, _ := fs.ReadFile(root, file)
	return numberAfter("oom_kill", content)
}

// numberAfter reads a figure from one of the kernel's lists of labels and figures.
func numberAfter(label string, list []byte) (number int64, found bool) {
	words := strings.Fields(string(list))
	i := slices.Index(words, label)
	if i < 0 || i+1 == len(words) {
		return 0, false
	}
	number, err := strconv.ParseInt(words[i+1], 10, 64)
	return number, err == nil
}

// refresh gives the present count.
func (k *killCounter) refresh() int64 {
	k.reading.Lock()
	defer k.reading.Unlock()
	if k.file != "" {
		if count, found := readKills(k.root, k.file); found {
			k.latest.Store(count)
		}
	}
	return k.latest.Load()
}
