package checksum

import (
	"errors"
	"io"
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
