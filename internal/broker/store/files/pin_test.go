package files

import "testing"

func TestAPinLastsUntilItsReleaseOrARecovery(t *testing.T) {
	s := Store(t.TempDir())
	first, err := s.Pin()
	if _, again := s.Pin(); err != nil || again != nil {
		t.Fatal(err, again)
	}
	if first(); !s.Pinned() {
		t.Error("one release ends two pins")
	}
	if err := s.Recover(); err != nil || s.Pinned() {
		t.Error("a pin outlives a restart", err)
	}
}
