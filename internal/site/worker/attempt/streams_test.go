package attempt

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestOneBytePastTheLimitOfStdoutStopsTheTask(t *testing.T) {
	s, err := openStreams(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	s.stdout.size = maxStdoutSize - 1
	for _, pastLimit := range []bool{false, true} {
		if _, err := unix.Write(s.stdout.writeEnd, []byte("y")); err != nil {
			t.Fatal(err)
		}
		// Past the limit, it must return although the task goes on.
		s.follow(func() bool { return !pastLimit })
		if s.broken() != pastLimit || s.err != nil {
			t.Errorf("at %d bytes, broken is %t: %v", s.stdout.size, s.broken(), s.err)
		}
	}
}
