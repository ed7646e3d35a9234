package hostcpu

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gridbroker/gridbroker/units"
)

// twoSockets numbers its processors as Intel servers do: sockets alternate, and second hyperthreads come last.
func twoSockets() layout {
	folder := fstest.MapFS{}
	for id := range 8 {
		for name, text := range map[string]string{
			fmt.Sprint("node", id%2):        "",
			"topology/thread_siblings_list": fmt.Sprintf("%d,%d\n", id%4, id%4+4),
			"cache/index0/size":             "32K\n",
			"cache/index0/shared_cpu_list":  fmt.Sprintf("%d,%d\n", id%4, id%4+4),
			"cache/index3/size":             "20480K\n",
			"cache/index3/shared_cpu_list":  []string{"0,2,4,6\n", "1,3,5,7\n"}[id%2],
		} {
			folder[fmt.Sprintf("cpu%d/%s", id, name)] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return layout{folder}
}

func TestProcessorsComeByNUMANodeWithSiblingsTogether(t *testing.T) {
	host := twoSockets()
	cpus := host.locate([]int{0, 1, 2, 4, 5, 7})
	if want := []CPU{{0, 0, 0}, {4, 0, 0}, {2, 0, 2}, {1, 1, 1}, {5, 1, 1}, {7, 1, 3}}; !slices.Equal(cpus, want) {
		t.Errorf("got %v, want %v", cpus, want)
	}
	if one, both := host.cacheSize(cpus[:3]), host.cacheSize(cpus); one != 20*units.MiB || both != 40*units.MiB {
		t.Errorf("one socket has %v of cache, and both have %v", one, both)
	}
}

func TestAHiddenLayoutIsOneNUMANode(t *testing.T) {
	if got := (layout{fstest.MapFS{}}).locate([]int{2, 3}); !slices.Equal(got, []CPU{{2, 0, 2}, {3, 0, 3}}) {
		t.Errorf("got %v", got)
	}
}

func TestAChildOfAPinnedThreadIsPinned(t *testing.T) {
	cpus, err := Usable()
	if err != nil || len(cpus) != runtime.NumCPU() {
		t.Fatalf("got %v, %v", cpus, err)
	}
	runtime.LockOSThread() // for good, so that the thread ends with the test
	last := cpus[len(cpus)-1].ID
	if err := Pin([]int{last}); err != nil {
		t.Fatal(err)
	}
	status, err := exec.Command("cat", "/proc/self/status").Output()
	if err != nil || !strings.Contains(string(status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", last)) {
		t.Errorf("the child is not on processor %d alone: %v\n%s", last, err, status)
	}
}
