package attempt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/units"
)

// presumedRequest stands in for the request of a task that made none.
const presumedRequest = 512 * units.MiB

// explainOutOfMemory gives the reason of a failure for lack of memory and the request to try next, and nothing for any other.
// Its figures are coarse, so that the tasks of a sweep fail in the same words.
func explainOutOfMemory(exit process.Exit, lastErrorLine string, requested units.Bytes) (reason string, enough units.Bytes) {
	var what string
	switch {
	case exit.KilledForMemory:
		what = "it was killed for memory"
	case exit.ExitStatus() != 0 && tellsOfFailedAllocation(lastErrorLine):
		what = "it could not allocate memory"
	default:
		return "", 0
	}
	reached := roughly(exit.Memory)
	if reached > 0 {
		what += " at about " + reached.String()
	}
	enough = ampleSize(max(reached, exit.Memory, cmp.Or(requested, presumedRequest)))
	return fmt.Sprintf("%s; ask for more, as in resources: {memory: %s}", what, typedSize(enough)), enough
}

// tellsOfFailedAllocation recognises the error lines of the usual languages and tools.
// A GPU's memory is left out, since asking for more memory would not help.
func tellsOfFailedAllocation(line string) bool {
	line = strings.ToLower(line)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
	}
	return says("memoryerror", "bad_alloc", "cannot allocate", "out of memory", "memory exhausted") && !says("cuda", "gpu")
}

// roughly rounds a size to one digit of MiB, GiB or TiB.
func roughly(size units.Bytes) units.Bytes {
	unit := units.MiB
	for size >= 950*unit {
		unit *= 1024
	}
	for size >= 10*unit {
		unit *= 10
	}
	return units.Bytes(math.Round(float64(size)/float64(unit))) * unit
}

// ampleSize gives the first power of two that is half as large again as a size.
func ampleSize(size units.Bytes) units.Bytes {
	ample := units.MiB
	for ample < size+size/2 {
		ample *= 2
	}
	return ample
}

func typedSize(size units.Bytes) string {
	return strings.NewReplacer(" ", "", "iB", "").Replace(size.String())
}
