package checksum

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

// abc is the SHA-256 of "abc", a published test vector.
const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestBytesAndStreamsHaveTheSameChecksum(t *testing.T) {
	if got := Of([]byte("abc")); got != abc {
		t.Errorf("Of gives %s", got)
	}
	got, size, err := Read(iotest.OneByteReader(strings.NewReader("abc")))
	if got != abc || size != 3 || err != nil {
		t.Errorf("Read gives %s, %d, %v", got, size, err)
	}
}

func TestReadReportsABrokenStream(t *testing.T) {
	if _, _, err := Read(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Read gives %v", err)
	}
}

func TestOnly64LowerCaseHexDigitsAreValid(t *testing.T) {
	if !Valid(abc) {
		t.Errorf("%s is refused", abc)
	}
	for _, text := range []string{"", abc[1:], abc + "0", abc[1:] + "\n", strings.ToUpper(abc), abc[:30] + "/../" + abc[34:]} {
		if Valid(text) {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestTeeWritesAndHashesAllThatWasReadAtAnySize(t *testing.T) {
	all := make([]byte, overlapFrom+3*buffersAhead*bufferSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(all)
	for _, size := range []int{0, overlapFrom - 1, overlapFrom, overlapFrom + 1, len(all)} {
		for _, end := range []error{nil, io.ErrUnexpectedEOF} {
			content := io.MultiReader(iotest.HalfReader(bytes.NewReader(all[:size])), iotest.ErrReader(cmp.Or(end, io.EOF)))
			var written bytes.Buffer
			hash := New()
			count, err := hash.Tee(&written, content)
			if err != end || count != int64(size) || !bytes.Equal(written.Bytes(), all[:size]) || hash.Checksum() != Of(all[:size]) {
				t.Errorf("of %d bytes that end with %v, %d were counted and %d written: %v", size, end, count, written.Len(), err)
			}
		}
	}
	reader, full := io.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, reader, overlapFrom+1)
		reader.CloseWithError(io.ErrShortWrite)
	}()
	if _, err := New().Tee(full, bytes.NewReader(all)); err != io.ErrShortWrite {
		t.Errorf("a write that fails gives %v", err)
	}
}
