package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gridbroker/gridbroker/units"
)

// serviceGroup is the name by which a process knows that the cgroup above its own is meant for tasks.
const serviceGroup = "gridbroker"

// Subtree is a delegated cgroup. It is held open, so it stays in reach of a worker that has confined itself.
type Subtree struct{ root *os.Root }

// Delegated gives the subtree of this process, as it was at the first call.
var Delegated = sync.OnceValues(func() (_ Subtree, found bool) { return delegatedUnder("/") })

func delegatedUnder(root string) (_ Subtree, found bool) {
	groups, _ := os.ReadFile(filepath.Join(root, "proc/self/cgroup"))
	for line := range strings.Lines(string(groups)) {
		own, unified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		if !unified || filepath.Base(own) != serviceGroup || filepath.Dir(own) == "/" {
			continue
		}
		folder := filepath.Join(root, "sys/fs/cgroup", filepath.Dir(own))
		offered, _ := os.ReadFile(filepath.Join(folder, "cgroup.controllers"))
		controllers := strings.Fields(string(offered))
		if slices.Contains(controllers, "cpu") && slices.Contains(controllers, "memory") {
			opened, err := os.OpenRoot(folder)
			return Subtree{opened}, err == nil
		}
	}
	return Subtree{}, false
}

// Group is a cgroup for the tasks of one slot.
type Group struct {
	Subtree
	name   string
	folder *os.File
}

// Make makes the group of a lease's slot.
func (s Subtree) Make(lease string, slot int) (*Group, error) {
	if err := s.write(".", "cgroup.subtree_control", "+cpu +memory"); err != nil {
		return nil, err
	}
	name := lease + "." + strconv.Itoa(slot)
	if err := s.root.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	folder, err := s.root.Open(name)
	if err != nil {
		return nil, err
	}
	return &Group{s, name, folder}, nil
}

// Remove removes the groups of a lease that has no process left.
func (s Subtree) Remove(lease string) {
	entries, _ := fs.ReadDir(s.root.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), lease+".") {
			_ = s.root.Remove(entry.Name()) // systemd removes what is left, with the service.
		}
	}
}

// Limit sets what the group's processes may use together. Zero is no limit.
func (g *Group) Limit(cores int, memory units.Bytes) error {
	const periodMicroseconds = 100_000
	swap := "max"
	if memory > 0 {
		swap = "0"
	}
	_ = g.write(g.name, "memory.swap.max", swap) // A kernel that counts no swap lacks this file.
	return errors.Join(
		g.write(g.name, "cpu.max", fmt.Sprint(orMax(int64(cores)*periodMicroseconds), " ", periodMicroseconds)),
		g.write(g.name, "memory.max", orMax(int64(memory))),
		// A task that has lost one of its processes must not go on to a wrong result.
		g.write(g.name, "memory.oom.group", "1"),
	)
}

func orMax(limit int64) string {
	if limit == 0 {
		return "max"
	}
	return strconv.FormatInt(limit, 10)
}

// Folder is where a process is started into the group.
func (g *Group) Folder() *os.File { return g.folder }

// MemoryKills counts the group's processes that the kernel has killed for memory.
func (g *Group) MemoryKills() (kills int) {
	events, _ := g.root.ReadFile(filepath.Join(g.name, "memory.events"))
	for line := range strings.Lines(string(events)) {
		if count, found := strings.CutPrefix(strings.TrimSpace(line), "oom_kill "); found {
			kills, _ = strconv.Atoi(count)
		}
	}
	return kills
}

func (s Subtree) write(folder, name, value string) error {
	return s.root.WriteFile(filepath.Join(folder, name), []byte(value), 0o644)
}
