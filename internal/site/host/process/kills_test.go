package process

import (
	"testing"
	"testing/fstest"
)

func TestKillsAreCountedInTheNarrowestPlace(t *testing.T) {
	for name, test := range map[string]struct {
		groups, file string
		want         int64
	}{
		"v2":                  {"0::/job/step\n", "sys/fs/cgroup/job/step/memory.events", 2},
		"v2, a group above":   {"0::/job/step\n", "sys/fs/cgroup/job/memory.events", 2},
		"v1":                  {"5:cpu:/other\n4:memory:/job\n0::/\n", "sys/fs/cgroup/memory/job/memory.oom_control", 2},
		"v1 in a container":   {"4:memory:/docker/1f\n", "sys/fs/cgroup/memory/memory.oom_control", 2},
		"another job's group": {"0::/job\n", "sys/fs/cgroup/other/memory.events", 7},
	} {
		root := fstest.MapFS{
			"proc/self/cgroup": {Data: []byte(test.groups)},
			"proc/vmstat":      {Data: []byte("pgfault 9\noom_kill 7\n")},
			test.file:          {Data: []byte("oom_kill_disable 0\noom 5\noom_kill 2\n")},
		}
		if got := newKillCounter(root).refresh(); got != test.want {
			t.Errorf("%s: %d kills, want %d", name, got, test.want)
		}
	}
}

func TestKillForMemoryTakesBothAKillAndARisenCount(t *testing.T) {
	family := newFamily(t)
	for _, test := range []struct {
		script, count string
		want          bool
	}{
		{"kill -KILL $$", "2", true},
		{"exit 137", "2", true},
		{"kill -KILL $$", "1", false},
		{"kill -TERM $$", "2", false},
		{"exit 1", "2", false},
	} {
		root := fstest.MapFS{"proc/vmstat": {Data: []byte("oom_kill 1\n")}}
		family.kills = newKillCounter(root)
		child, _ := start(t, family, "1", test.script)
		root["proc/vmstat"].Data = []byte("oom_kill " + test.count + "\n")
		if got := child.Wait().KilledForMemory; got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
