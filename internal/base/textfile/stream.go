package textfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/gridbroker/gridbroker/units"
)

// A Stream is a text that may be too large to hold, plain or gzip.
type Stream struct {
	Path string
	// stored reads the file as it is, from its start.
	stored func() io.Reader
	// storedSize is zero if it is unknown.
	storedSize units.Bytes
}

// NewStream gives the stream of some content. path names it in errors.
func NewStream(path string, content io.ReaderAt, size units.Bytes) Stream {
	return Stream{path, func() io.Reader { return io.NewSectionReader(content, 0, math.MaxInt64) }, size}
}

// ReadStream opens a file or a pipe for the time of a function.
func ReadStream[Result any](path string, read func(Stream) (Result, error)) (none Result, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return none, PathError(path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return read(NewStream(path, file, units.Bytes(info.Size())))
	}
	// A pipe can be read only once, so what it has given is kept on disk.
	kept, err := os.CreateTemp("", "gridbroker-")
	if err != nil {
		return none, fmt.Errorf("%s: it is not a plain file, and no copy of it can be kept: %w", path, err)
	}
	defer kept.Close()
	_ = os.Remove(kept.Name()) // It lasts until it is closed.
	return read(Stream{Path: path, stored: func() io.Reader {
		return io.MultiReader(io.NewSectionReader(kept, 0, math.MaxInt64), io.TeeReader(file, kept))
	}})
}

// Opening gives enough of the text to tell its format. It leaves any error for Open.
func (s Stream) Opening() []byte {
	text, err := s.text()
	if err != nil {
		return nil
	}
	opening, _ := io.ReadAll(io.LimitReader(text, 4<<10))
	return opening
}

// Open gives a reader of the text, and its size. It first looks through the whole text, keeping none of it,
// so that one past a limit is refused before any memory is spent on it.
func (s Stream) Open(limits Limits) (io.Reader, units.Bytes, error) {
	tooLarge := fmt.Errorf("the text is larger than the limit of %s; %s", limits.Size, limits.Advice)
	if s.storedSize > limits.Size {
		return nil, 0, PathError(s.Path, tooLarge)
	}
	text, err := s.text()
	if err != nil {
		return nil, 0, PathError(s.Path, err)
	}
	survey := &survey{Limits: limits}
	size, err := io.CopyBuffer(survey, &limited{text, limits.Size, tooLarge}, make([]byte, 256<<10))
	switch {
	case survey.refusal != nil:
		return nil, 0, Errorf(s.Path, survey.line+1, "%w", survey.refusal)
	case err != nil && !errors.Is(err, errDamaged): // Whoever reads the text finds the place of any damage.
		return nil, 0, PathError(s.Path, err)
	}
	if text, err = s.text(); err != nil {
		return nil, 0, PathError(s.Path, err)
	}
	return &limited{text, limits.Size, tooLarge}, units.Bytes(size), nil // It may be growing.
}

// text reads the text from its start, unpacked and decoded.
func (s Stream) text() (io.Reader, error) {
	stored := bufio.NewReaderSize(s.stored(), 64<<10)
	magic, err := stored.Peek(2)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return NewReader(stored), nil
	}
	content, err := gzip.NewReader(stored)
	if err != nil {
		return nil, damaged(err)
	}
	return NewReader(unpacked{content}), nil
}

var errDamaged = errors.New("the compressed file is damaged or cut short")

func damaged(err error) error { return fmt.Errorf("%w (%v); copy it again", errDamaged, err) }

// unpacked says what the errors of gzip mean.
type unpacked struct{ content *gzip.Reader }

func (u unpacked) Read(buffer []byte) (int, error) {
	count, err := u.content.Read(buffer)
	if err != nil && err != io.EOF {
		err = damaged(err)
	}
	return count, err
}
