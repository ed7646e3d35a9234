package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/units"
)

// The limits count bytes after decompression. JSON's is lower, as it is held whole.
const (
	maxText = 4 * units.GiB
	maxJSON = 512 * units.MiB
)

// source is the text of a file, which may be compressed or have a byte-order mark.
type source struct {
	path string
	text *bufio.Reader
	// size is the file's size before decompression, if it is known.
	size units.Bytes
}

// readFile opens a file for one of the readers.
func readFile[Result any](path string, read func(source) (Result, error)) (none Result, err error) {
	file, err := os.Open(path)
	if err != nil {
		return none, textfile.PathError(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return none, textfile.PathError(path, err)
	}
	s, err := newSource(path, file, units.Bytes(info.Size()))
	if err != nil {
		return none, textfile.PathError(path, err)
	}
	return read(s)
}

func newSource(path string, file io.Reader, size units.Bytes) (source, error) {
	if size > maxText {
		return source{}, tooLarge(maxText)
	}
	stored := bufio.NewReaderSize(file, 64<<10)
	magic, err := stored.Peek(2)
	if err != nil && err != io.EOF {
		return source{}, err
	}
	var content io.Reader = stored
	if string(magic) == "\x1f\x8b" {
		if content, err = gzip.NewReader(stored); err != nil {
			return source{}, damaged(err)
		}
	}
	text := textfile.NewReader(&limited{content, maxText})
	return source{path, bufio.NewReaderSize(text, 64<<10), size}, nil
}

func tooLarge(limit units.Bytes) error {
	return fmt.Errorf("the text is larger than the limit of %s; take a shorter period", limit)
}

func damaged(err error) error {
	return fmt.Errorf("the compressed file is damaged or cut short (%v); copy it again", err)
}

// limited is a reader that fails past its limit. io.LimitedReader would end as if all had been read.
type limited struct {
	content io.Reader
	left    units.Bytes
}

func (l *limited) Read(buffer []byte) (int, error) {
	n, err := l.content.Read(buffer)
	l.left -= units.Bytes(n)
	if l.left < 0 {
		return n, tooLarge(maxText)
	}
	if err == io.ErrUnexpectedEOF {
		err = damaged(err)
	}
	return n, err
}

// opening is enough of the text to tell its format.
func (s source) opening() []byte {
	opening, _ := s.text.Peek(4 << 10) // The reader meets any error again.
	return bytes.TrimSpace(opening)
}

func (s source) isJSON() bool { return bytes.HasPrefix(s.opening(), []byte("{")) }

func (s source) errorf(format string, args ...any) error {
	return textfile.PathError(s.path, fmt.Errorf(format, args...))
}

// jsonText is a whole JSON document.
type jsonText struct {
	path    string
	content []byte
}

func (s source) readJSON() (jsonText, error) {
	if s.size > maxJSON {
		return jsonText{}, textfile.PathError(s.path, tooLarge(maxJSON))
	}
	content, err := io.ReadAll(io.LimitReader(s.text, int64(maxJSON)+1))
	if units.Bytes(len(content)) > maxJSON {
		err = tooLarge(maxJSON)
	}
	if err != nil {
		return jsonText{}, textfile.PathError(s.path, err)
	}
	return jsonText{s.path, content}, nil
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
