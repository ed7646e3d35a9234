package matrix

import (
	"bufio"
	"errors"
	"io"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

// words is a cursor over a stream's words that knows their lines. A matrix may
// be too large to hold as text, and may lie on one line.
type words struct {
	*bufio.Scanner
	path string
	more bool // the cursor is on a word
	line int  // of the latest word
	seen int  // line ends
}

func newWords(path string, content io.Reader) *words {
	w := &words{Scanner: bufio.NewScanner(content), path: path, line: 1}
	w.Buffer(make([]byte, bufio.MaxScanTokenSize), 0)
	w.Split(w.split)
	w.next()
	return w
}

func (w *words) next() {
	w.more = w.Scan()
	if w.more {
		w.line = w.seen + 1
	}
}

func (w *words) split(data []byte, atEnd bool) (advance int, word []byte, err error) {
	start := 0
	for ; start < len(data) && isSpace(data[start]); start++ {
		if data[start] == '\r' && start+1 == len(data) && !atEnd {
			return start, nil, nil // it may be half of a CRLF
		}
		if data[start] == '\n' || data[start] == '\r' && (start+1 == len(data) || data[start+1] != '\n') {
			w.seen++
		}
	}
	end := start
	for end < len(data) && !isSpace(data[end]) {
		end++
	}
	if end == start || end == len(data) && !atEnd {
		return start, nil, nil
	}
	return end, data[start:end], nil
}

func isSpace(b byte) bool { return b <= ' ' && (b == ' ' || '\t' <= b && b <= '\r') }

// errorf gives an error about the latest word, unless the real cause is that reading failed.
func (w *words) errorf(format string, args ...any) error {
	if err := w.Err(); errors.Is(err, bufio.ErrTooLong) {
		return textfile.Errorf(w.path, w.seen+1, "this is not a matrix, as it has a word of over %d bytes", bufio.MaxScanTokenSize)
	} else if err != nil {
		return textfile.PathError(w.path, err)
	}
	return textfile.Errorf(w.path, w.line, format, args...)
}
