package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gridbroker/gridbroker/units"
)

// NewReader reads content as UTF-8, or in the encoding that its byte-order mark names. It drops the mark.
func NewReader(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop))
}

// Read gives the text of a file of at most limit bytes, in UTF-8 or else with
// a byte-order mark. CRLF becomes LF.
func Read(path string, limit units.Bytes) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", PathError(path, err)
	}
	defer file.Close()
	return ReadFrom(file, path, limit)
}

// ReadFrom is Read for a stream, such as stdin. path names it in errors.
func ReadFrom(stream io.Reader, path string, limit units.Bytes) (string, error) {
	content, err := readAtMost(stream, limit)
	if err != nil {
		return "", PathError(path, err)
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	if strings.IndexByte(text, 0) >= 0 {
		return "", Errorf(path, LineOf(text, strings.IndexByte(text, 0)), "this is not a text file, as it has a NUL byte; save it as UTF-8 text (a spreadsheet, as CSV UTF-8)")
	}
	if !utf8.ValidString(text) {
		return "", Errorf(path, LineOf(text, strings.IndexRune(text, utf8.RuneError)), "this line is not in UTF-8; save the file with that encoding (a spreadsheet, as CSV UTF-8)")
	}
	return text, nil
}

func readAtMost(stream io.Reader, limit units.Bytes) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(NewReader(stream), int64(limit)+1))
	if units.Bytes(len(content)) > limit {
		return nil, fmt.Errorf("the file is larger than the limit of %s; split it", limit)
	}
	return content, err
}

// LineOf gives the number of the line that holds text[offset].
func LineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// Errorf gives an error about a line of a file.
func Errorf(path string, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", path, line, fmt.Errorf(format, args...))
}

// PathError gives err as an error about path, without the name of a system call.
func PathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
