package files

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
)

func TestAFileIsFoundOnlyOnItsOwnBucket(t *testing.T) {
	store, checksum := Store(t.TempDir()), Checksum([]byte("genome"))
	if err := store.Inputs("lab-a").Put(checksum, strings.NewReader("genome")); err != nil {
		t.Fatal(err)
	}
	file, err := store.Inputs("lab-a").Open(checksum)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if content, _ := io.ReadAll(file); string(content) != "genome" {
		t.Errorf("read back %q", content)
	}
	for _, name := range []string{checksum, "../lab-a/" + checksum} {
		if _, err := store.Inputs("lab-b").Open(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("another account opened %s: %v", name, err)
		}
	}
}

func TestContentThatDoesNotMatchIsNotKept(t *testing.T) {
	bucket, checksum := Store(t.TempDir()).Definitions(), Checksum([]byte("before"))
	if err := bucket.Put(checksum, strings.NewReader("after")); !errors.Is(err, ErrMismatch) {
		t.Errorf("got %v, want a mismatch", err)
	}
	if _, kept := bucket.Size(checksum); kept {
		t.Error("the wrong content was kept")
	}
}
