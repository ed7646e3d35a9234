package cgroup

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/gridbroker/gridbroker/units"
)

// machine lays out plain files as the kernel shows them to a process in some cgroup.
func machine(t *testing.T, own, controllers string) (root string) {
	root = t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{
		"proc/self/cgroup":                           {Data: []byte(own + "\n")},
		"sys/fs/cgroup/cgroup.controllers":           {Data: []byte("cpu memory\n")},
		"sys/fs/cgroup/a.service/cgroup.controllers": {Data: []byte(controllers + "\n")},
	}); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestNoCgroupIsTouchedUnlessItIsDelegated(t *testing.T) {
	for own, controllers := range map[string]string{
		"0::/a.service":                  "cpu memory",
		"0::/a.service/other":            "cpu memory",
		"0::/gridbroker":                 "cpu memory",
		"4:memory:/a.service/gridbroker": "cpu memory",
		"0::/a.service/gridbroker":       "cpuset memory pids",
	} {
		if subtree, found := delegatedUnder(machine(t, own, controllers)); found {
			t.Errorf("%s with %s gives %s", own, controllers, subtree.root.Name())
		}
	}
}

func TestASlotGetsAGroupWithItsLimits(t *testing.T) {
	subtree, found := delegatedUnder(machine(t, "0::/a.service/gridbroker", "cpu io memory"))
	if !found {
		t.Fatal("the subtree is not found")
	}
	group, err := subtree.Make("lease", 3)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(cores int, memory units.Bytes, files map[string]string) {
		if err := group.Limit(cores, memory); err != nil {
			t.Fatal(err)
		}
		for name, want := range files {
			if got, _ := os.ReadFile(filepath.Join(subtree.root.Name(), "lease.3", name)); string(got) != want {
				t.Errorf("%s has %q, want %q", name, got, want)
			}
		}
	}
	expect(2, units.MiB, map[string]string{"../cgroup.subtree_control": "+cpu +memory", "cpu.max": "200000 100000", "memory.max": "1048576", "memory.swap.max": "0"})
	expect(1, 0, map[string]string{"cpu.max": "100000 100000", "memory.max": "max", "memory.swap.max": "max"})
	if err := group.write(group.name, "memory.events", "max 9\noom 1\noom_kill 2\noom_group_kill 1\n"); err != nil || group.MemoryKills() != 2 {
		t.Errorf("%d kills, %v", group.MemoryKills(), err)
	}
}

func TestALeaseRemovesOnlyItsOwnGroups(t *testing.T) {
	subtree, _ := delegatedUnder(machine(t, "0::/a.service/gridbroker", "cpu memory"))
	for _, lease := range []string{"a-1", "a-12"} {
		if _, err := subtree.Make(lease, 0); err != nil {
			t.Fatal(err)
		}
	}
	subtree.Remove("a-1")
	if left, _ := filepath.Glob(subtree.root.Name() + "/a-*"); len(left) != 1 || filepath.Base(left[0]) != "a-12.0" {
		t.Errorf("%v are left", left)
	}
}
