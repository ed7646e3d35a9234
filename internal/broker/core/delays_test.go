package core

import (
	"testing"
	"time"
)

func TestTheDelayExpected(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		met         []time.Duration
		after, want time.Duration
	}{
		"none is known":                   {nil, 0, 0},
		"one is all there is to go by":    {[]time.Duration{40 * s}, 399 * s, 40 * s},
		"an old one is forgotten":         {[]time.Duration{40 * s}, 400 * s, 0},
		"an early start is no delay":      {[]time.Duration{-5 * s}, 0, 0},
		"a lucky lease is outvoted":       {[]time.Duration{40 * s, 40 * s, 40 * s, 0, 40 * s, 40 * s, 0, 40 * s, 40 * s, 0}, 0, 40 * s},
		"a far longer one is taken as is": {[]time.Duration{s, s, s, 90 * s, s, s, 90 * s, s, s, 300 * s}, 0, 300 * s},
	} {
		d, now := delays{}, time.Unix(0, 0)
		for _, length := range c.met {
			d.note(now, "c", length)
		}
		if got := d.expect(now.Add(c.after), "c"); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestAClusterThatWasShunnedStartsAfresh(t *testing.T) {
	d, now := delays{}, time.Unix(0, 0)
	for _, hours := range []time.Duration{1, 1, 1, 0, 1, 1, 0, 1, 1} {
		d.note(now, "c", hours*time.Hour)
	}
	now = now.Add(10 * time.Hour)
	d.note(now, "c", 0)
	if d.expect(now, "c") != 0 {
		t.Errorf("a lease started at once, and the next is to wait %v", d.expect(now, "c"))
	}
}
