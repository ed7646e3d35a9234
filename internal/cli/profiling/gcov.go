package profiling

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/predict/hybrid"
	"github.com/gridbroker/gridbroker/units"
)

const maxCoverage = 256 * units.MiB

// gcovDocument is what gcov --json-format writes for one object file. It has no counts of basic blocks, so the
// counts of lines are used instead. With -b, the counts of branches tell apart the blocks within a line.
type gcovDocument struct {
	Version string `json:"format_version"`
	Files   []struct {
		File      string
		Functions []struct {
			Name      string
			Demangled string `json:"demangled_name"`
		}
		Lines []struct {
			Number   int    `json:"line_number"`
			Function string `json:"function_name"`
			Count    uint64
			Branches []struct{ Count uint64 }
		}
	}
}

// coverage is the counts of one run, over all its object files.
type coverage struct {
	counts map[hybrid.Block]uint64
	// functions maps both the symbol and the demangled name of each function to its demangled name.
	functions map[string]string
	branches  bool
}

func readCoverage(paths []string) (coverage, error) {
	c := coverage{counts: map[hybrid.Block]uint64{}, functions: map[string]string{}}
	for _, path := range paths {
		if err := c.addFile(path); err != nil {
			return c, textfile.PathError(path, err)
		}
	}
	return c, nil
}

// addFile reads one document, or the several that gcov --stdout writes.
func (c *coverage) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			return fmt.Errorf("cannot be unpacked: %w", err)
		}
	}
	limited := &io.LimitedReader{R: text, N: int64(maxCoverage)}
	for decoder := json.NewDecoder(limited); ; {
		var document gcovDocument
		switch err := decoder.Decode(&document); {
		case limited.N == 0:
			return fmt.Errorf("holds more than %s", maxCoverage)
		case err == io.EOF:
			return nil
		case err != nil:
			return fmt.Errorf("is not from gcov --json-format: %w", err)
		case document.Version == "":
			return errors.New("is not from gcov --json-format: it has no format_version")
		}
		c.add(document)
	}
}

func (c *coverage) add(document gcovDocument) {
	for _, file := range document.Files {
		for _, function := range file.Functions {
			c.functions[function.Name], c.functions[function.Demangled] = function.Demangled, function.Demangled
		}
	}
	for _, file := range document.Files {
		for _, line := range file.Lines {
			function := c.functions[line.Function]
			if function == "" {
				// It was inlined before the counters went in.
				function = "(inlined from " + filepath.Base(file.File) + ")"
			}
			place := fmt.Sprintf("%s:%d", file.File, line.Number)
			c.counts[hybrid.Block{Function: function, Place: place}] += line.Count
			for i, branch := range line.Branches {
				c.counts[hybrid.Block{Function: function, Place: fmt.Sprintf("%s:%d", place, i)}] += branch.Count
				c.branches = true
			}
		}
	}
}
