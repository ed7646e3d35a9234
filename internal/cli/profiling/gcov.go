package profiling

import (
	"encoding/json"
	"fmt"
	"io"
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
		documents, err := textfile.ReadStream(path, readDocuments)
		if err != nil {
			return c, err
		}
		for _, document := range documents {
			c.add(document)
		}
	}
	return c, nil
}

// readDocuments reads one document, or the several that gcov --stdout writes.
func readDocuments(stream textfile.Stream) (documents []gcovDocument, _ error) {
	text, _, err := stream.Open(textfile.Limits{Size: maxCoverage, JSON: true, Advice: "count the lines of fewer source files"})
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(text); ; {
		var document gcovDocument
		switch err := decoder.Decode(&document); {
		case err == io.EOF:
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("%s: is not from gcov --json-format: %w", stream.Path, err)
		case document.Version == "":
			return nil, fmt.Errorf("%s: is not from gcov --json-format: it has no format_version", stream.Path)
		}
		documents = append(documents, document)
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
