package textfile

import (
	"bufio"
	"bytes"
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
	text, err := readAtMost(stream, limit)
	if err != nil {
		return "", PathError(path, err)
	}
	if strings.IndexByte(text, 0) >= 0 {
		return "", Errorf(path, LineOf(text, strings.IndexByte(text, 0)), "this is not a text file, as it has a NUL byte; save it as UTF-8 text (a spreadsheet, as CSV UTF-8)")
	}
	if !utf8.ValidString(text) {
		return "", Errorf(path, LineOf(text, strings.IndexRune(text, utf8.RuneError)), "this line is not in UTF-8; save the file with that encoding (a spreadsheet, as CSV UTF-8)")
	}
	return text, nil
}

// readAtMost turns CRLF into LF as it reads, so that it holds the text only once.
func readAtMost(stream io.Reader, limit units.Bytes) (string, error) {
	var text strings.Builder
	if file, isFile := stream.(*os.File); isFile {
		if info, err := file.Stat(); err == nil {
			text.Grow(int(min(info.Size(), int64(limit))))
		}
	}
	content := bufio.NewReader(&limited{NewReader(stream), limit, fmt.Errorf("the file is larger than the limit of %s; split it", limit)})
	for {
		piece, err := content.Peek(content.Size())
		if err == nil {
			piece = bytes.TrimSuffix(piece, []byte("\r")) // It may be half of a CRLF.
		}
		for rest, found := piece, true; found; {
			var line []byte
			line, rest, found = bytes.Cut(rest, []byte("\r\n"))
			text.Write(line)
			if found {
				text.WriteByte('\n')
			}
		}
		if err == io.EOF {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		_, _ = content.Discard(len(piece)) // It has been peeked at.
	}
}

// limited is a reader that fails past its limit. io.LimitedReader would end as if all had been read.
type limited struct {
	content  io.Reader
	left     units.Bytes
	tooLarge error
}

func (l *limited) Read(buffer []byte) (int, error) {
	count, err := l.content.Read(buffer)
	l.left -= units.Bytes(count)
	if l.left < 0 {
		return 0, l.tooLarge
	}
	return count, err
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
