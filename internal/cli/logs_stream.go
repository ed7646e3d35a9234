package cli

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/units"
)

// logStream buffers a task's stdout or stderr until it is printed, so that a pager does not keep a request open.
// A large stream is kept in an unlinked temporary file. The zero value is empty.
type logStream struct {
	// loss, if set, says why the broker could not send the stream.
	loss    error
	content io.ReaderAt
	size    int64
}

func (s *logStream) fill(size units.Bytes, write func(io.Writer) error) error {
	s.size = int64(size)
	if size <= logBytesPerBatch {
		var content bytes.Buffer
		err := write(&content)
		s.content = bytes.NewReader(content.Bytes())
		return err
	}
	if err := s.useFile(); err != nil {
		return err
	}
	return write(s.content.(*os.File))
}

// add appends to a stream whose size is not known beforehand.
func (s *logStream) add(text []byte) error {
	if s.content == nil {
		if err := s.useFile(); err != nil {
			return err
		}
	}
	written, err := s.content.(*os.File).Write(text)
	s.size += int64(written)
	return err
}

func (s *logStream) useFile() error {
	file, err := os.CreateTemp("", "gridbroker-log-")
	if err != nil {
		return err
	}
	s.content = file
	return os.Remove(file.Name())
}

func (s logStream) reader() io.Reader { return io.NewSectionReader(s.content, 0, s.size) }

func (s logStream) endsLine() bool {
	var last [1]byte
	_, _ = s.content.ReadAt(last[:], s.size-1) // At worst, a line break too many.
	return last[0] == '\n'
}

// writeEscaped passes the stream through escape, in pieces that split no character.
func (s logStream) writeEscaped(w io.Writer, escape func(string) string) error {
	pieces := bufio.NewScanner(s.reader())
	pieces.Split(func(text []byte, atEnd bool) (int, []byte, error) {
		end := len(text)
		for start := max(end-utf8.UTFMax+1, 0); !atEnd && start < end; start++ {
			if !utf8.FullRune(text[start:]) {
				end = start
			}
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, text[:end], nil
	})
	for pieces.Scan() {
		if _, err := io.WriteString(w, escape(pieces.Text())); err != nil {
			return err
		}
	}
	return pieces.Err()
}

func (s logStream) close() {
	if file, ok := s.content.(*os.File); ok {
		file.Close()
	}
}
