package display

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestACountdownWarnsOnceAtEachMark(t *testing.T) {
	for whole, want := range map[time.Duration][]time.Duration{
		time.Hour:        {10 * time.Minute, time.Minute, 10 * time.Second},
		11 * time.Minute: {time.Minute, 10 * time.Second},
		5 * time.Second:  {5 * time.Second},
	} {
		var countdown Countdown
		var got []time.Duration
		for left := whole; left > 0; left -= time.Second {
			if countdown.Warning(api.InteractiveStatus{Used: units.Seconds(whole - left), Left: units.Seconds(left)}) != "" {
				got = append(got, left)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("a lease of %v is warned with %v left, want %v", whole, got, want)
		}
	}
}
