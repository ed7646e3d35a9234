package tail

import (
	"fmt"
	"testing"
)

func TestBufferKeepsTheEndAsText(t *testing.T) {
	b := Buffer{Size: 5}
	fmt.Fprint(&b, "caf")
	if got := b.String(); got != "caf" {
		t.Errorf("got %q", got)
	}
	fmt.Fprint(&b, "é end")
	if got := b.String(); got != "\uFFFD end" {
		t.Errorf("got %q", got)
	}
}
