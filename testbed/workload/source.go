package workload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

// The limits count bytes after decompression. JSON's is lower, as it is held whole.
const (
	maxText = 4 * units.GiB
	maxLine = units.MiB
	maxJSON = 512 * units.MiB
)

// source is the text of a file, which is within the limits of its format.
type source struct {
	path string
	text io.Reader
	size units.Bytes
	// opening is enough of the text to tell its format.
	opening []byte
}

// readFile opens a file for one of the readers.
func readFile[Result any](path string, read func(source) (Result, error)) (Result, error) {
	return textfile.ReadStream(path, func(stream textfile.Stream) (none Result, _ error) {
		s, err := newSource(stream)
		if err != nil {
			return none, err
		}
		return read(s)
	})
}

func newSource(stream textfile.Stream) (s source, err error) {
	s = source{path: stream.Path, opening: bytes.TrimSpace(stream.Opening())}
	limits := textfile.Limits{Size: maxText, Line: maxLine, Entries: maxJobs, EntryName: "jobs", Advice: "take a shorter period"}
	switch {
	case s.isJSON():
		limits.Size, limits.JSON = maxJSON, true
	case s.isSacct():
		limits.Header = 1
	default:
		limits.Comment = ';'
	}
	s.text, s.size, err = stream.Open(limits)
	return s, err
}

func (s source) isJSON() bool { return bytes.HasPrefix(s.opening, []byte("{")) }

func (s source) errorf(format string, args ...any) error {
	return textfile.PathError(s.path, fmt.Errorf(format, args...))
}

// jsonText is a whole JSON document.
type jsonText struct {
	path    string
	content []byte
}

func (s source) readJSON() (jsonText, error) {
	content := bytes.NewBuffer(make([]byte, 0, s.size+bytes.MinRead))
	if _, err := content.ReadFrom(s.text); err != nil {
		return jsonText{}, textfile.PathError(s.path, err)
	}
	return jsonText{s.path, content.Bytes()}, nil
}

// decode adds the advice to an error about a document of another shape.
func (j jsonText) decode(document any, advice string) error {
	lineOf := func(offset int64) int {
		return 1 + bytes.Count(j.content[:min(int(offset), len(j.content))], []byte("\n"))
	}
	err := json.Unmarshal(j.content, document)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return textfile.Errorf(j.path, lineOf(syntax.Offset), "this is not valid JSON: %v", syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return textfile.Errorf(j.path, lineOf(mismatch.Offset), "unexpected %.40s in %q; %s", mismatch.Value, mismatch.Field, advice)
	}
	if err != nil {
		return fmt.Errorf("%s: %v; %s", j.path, err, advice)
	}
	return nil
}
