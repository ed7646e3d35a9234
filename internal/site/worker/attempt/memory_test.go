package attempt

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/units"
)

func TestShortageIsExplained(t *testing.T) {
	const advice = "; ask for more, as in resources: "
	killed := func(at units.Bytes) process.Exit {
		return process.Exit{WaitStatus: 9, Memory: at, KilledForMemory: true}
	}
	failed := process.Exit{WaitStatus: 1 << 8}
	for _, test := range []struct {
		exit      process.Exit
		line      string
		requested units.Bytes
		want      string
	}{
		{killed(1900 * units.MiB), "", 2 * units.GiB, "it was killed for memory at about 2 GiB" + advice + "{memory: 4G}"},
		{killed(2040 * units.MiB), "Killed", 0, "it was killed for memory at about 2 GiB" + advice + "{memory: 4G}"},
		{killed(990 * units.MiB), "", 6 * units.GiB, "it was killed for memory at about 1 GiB" + advice + "{memory: 16G}"},
		{killed(97 * units.MiB), "", 100 * units.MiB, "it was killed for memory at about 100 MiB" + advice + "{memory: 256M}"},
		{failed, "  what():  std::bad_alloc", 0, "it could not allocate memory" + advice + "{memory: 1G}"},
		{failed, "RuntimeError: CUDA out of memory", 0, ""},
		{failed, "no such file", 0, ""},
		{process.Exit{}, "recovered from a MemoryError", 0, ""},
	} {
		if got, _ := explainOutOfMemory(test.exit, test.line, test.requested); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
