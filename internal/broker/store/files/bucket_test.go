package files

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

func TestAFileIsFoundOnlyOnItsOwnBucket(t *testing.T) {
	store, sum := Store(t.TempDir()), checksum.Of([]byte("genome"))
	if err := store.Inputs("lab-a").Put(sum, strings.NewReader("genome")); err != nil {
		t.Fatal(err)
	}
	file, err := store.Inputs("lab-a").Open(sum)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if content, _ := io.ReadAll(file); string(content) != "genome" {
		t.Errorf("read back %q", content)
	}
	for _, name := range []string{sum, "../lab-a/" + sum} {
		if _, err := store.Inputs("lab-b").Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("another account opened %s: %v", name, err)
		}
	}
}

func TestContentThatDoesNotMatchIsNotKept(t *testing.T) {
	bucket, sum := Store(t.TempDir()).Definitions(), checksum.Of([]byte("before"))
	if err := bucket.Put(sum, strings.NewReader("after")); !errors.Is(err, ErrMismatch) {
		t.Errorf("got %v, want a mismatch", err)
	}
	if _, kept := bucket.Size(sum); kept {
		t.Error("the wrong content was kept")
	}
}
