package profiling

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

const maxFlatProfile = 64 * units.MiB

// readFlatProfile gives the own time of each function in the text of gprof.
func readFlatProfile(path string) (map[string]time.Duration, error) {
	text, err := textfile.Read(path, maxFlatProfile)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s: the profile is empty", path)
	}
	_, flat, found := strings.Cut(text, "Flat profile:")
	if !found {
		return nil, fmt.Errorf("%s: has no \"Flat profile:\"; write it with LC_ALL=C gprof -b -p", path)
	}
	flat, _, _ = strings.Cut(flat, "Call graph")
	// The share, the seconds so far and the own seconds; perhaps the calls and two times for each; the name.
	row := regexp.MustCompile(`(?m)^ *[\d.]+ +[\d.]+ +(\d{1,8}\.\d+) +(?:\d+ +[\d.]+ +[\d.]+ +)?(\S.*?) *$`)
	clone := regexp.MustCompile(`( \[clone .*|(\.(isra|part|constprop|cold|lto_priv)(\.\d+)?)+)$`)
	times := map[string]time.Duration{}
	for _, cells := range row.FindAllStringSubmatch(flat, -1) {
		spent, err := time.ParseDuration(cells[1] + "s")
		if err != nil {
			return nil, textfile.PathError(path, err)
		}
		times[clone.ReplaceAllString(cells[2], "")] += spent
	}
	return times, nil
}

// alignNames renames gprof's functions to the names that gcov uses. It fails if most of the time is in functions
// that gcov does not know.
func alignNames(times map[string]time.Duration, c coverage) (map[string]time.Duration, error) {
	named := map[string]time.Duration{}
	var total, foreign time.Duration
	var unknown []string
	for _, symbol := range slices.Sorted(maps.Keys(times)) {
		name, known := c.functions[symbol]
		if !known {
			name = symbol
		}
		if !known && !fromToolchain(symbol) {
			unknown, foreign = append(unknown, symbol), foreign+times[symbol]
		}
		named[name] += times[symbol]
		total += times[symbol]
	}
	if 2*foreign > total {
		return nil, fmt.Errorf("gprof's profile is of another build than gcov's, or of code built without --coverage: gcov does not know %s",
			strings.Join(unknown[:min(len(unknown), 3)], ", "))
	}
	return named, nil
}

// fromToolchain reports whether a symbol is in code that gcc links in. gprof also gives such a symbol the time of
// any optimised clone that follows it in the binary.
func fromToolchain(symbol string) bool {
	return slices.Contains([]string{"frame_dummy", "_init", "_fini", "_start", "atexit", "etext", "register_tm_clones", "deregister_tm_clones"}, symbol) ||
		strings.Contains(symbol, "gcov") || strings.Contains(symbol, "mcount") || strings.HasPrefix(symbol, "_sub_")
}
