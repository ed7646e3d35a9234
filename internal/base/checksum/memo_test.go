package checksum

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAMemoSparesAReadButMissesNoEdit(t *testing.T) {
	path, memo, long := filepath.Join(t.TempDir(), "large"), Memo{}, time.Now().Add(-time.Hour)
	for _, fill := range []string{"a", "b"} {
		content := bytes.Repeat([]byte(fill), leastRemembered)
		if os.WriteFile(path, content, 0o644) != nil || os.Chtimes(path, long, long) != nil {
			t.Fatal("it cannot be written")
		}
		// A file is only remembered once it has been at rest for a moment.
		for memo[path].Checksum != Of(content) {
			if sum, _, err := memo.File(path, 1<<30); sum != Of(content) || err != nil {
				t.Fatalf("got %s, %v", sum, err)
			}
		}
		// With this limit, a read would give another checksum.
		if sum, size, _ := memo.File(path, 0); sum != Of(content) || size != leastRemembered {
			t.Errorf("got %s for %d bytes", sum, size)
		}
	}
}
