package plots

import (
	"testing"
	"time"
)

func TestManyShortBarsFillTheSameTimeWithFewer(t *testing.T) {
	const length = 100_000 * time.Minute
	var turns []Bar
	for start := time.Duration(0); start < length; start += time.Minute {
		turns = append(turns, Bar{To: 1, Start: start, End: start + time.Minute})
	}
	kept, filled := visible(turns, length), time.Duration(0)
	for _, bar := range kept {
		filled += bar.End - bar.Start
	}
	if len(kept) != 1000 || filled != length {
		t.Errorf("%d bars fill %v of %v", len(kept), filled, length)
	}
	if few := visible(turns[:50], length); len(few) != 50 {
		t.Errorf("%d of 50 bars are left", len(few))
	}
}
