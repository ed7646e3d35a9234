package units

import (
	"encoding/json"
	"testing"
	"time"
)

func TestSecondsInJSON(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		0: "0", 95 * time.Second: "95", 1500 * time.Millisecond: "1.5", 1: "0.000000001", MaxDuration: "315360000",
	} {
		text, err := json.Marshal(Seconds(duration))
		if string(text) != want || err != nil {
			t.Errorf("%v: got %s, %v; want %s", duration, text, err, want)
		}
		var again Seconds
		if err := json.Unmarshal(text, &again); again.Duration() != duration || err != nil {
			t.Errorf("%s reads back as %v, %v", text, again.Duration(), err)
		}
	}
	wantError(t, "1e12", json.Unmarshal([]byte("1e12"), new(Seconds)), "out of range")
}

func TestDeadlineFrom(t *testing.T) {
	now := time.Date(2027, 1, 13, 12, 0, 0, 0, time.UTC)
	for deadline, want := range map[Deadline]time.Time{
		{}:                          {},
		{After: Seconds(time.Hour)}: now.Add(time.Hour),
		{At: now.Add(day)}:          now.Add(day),
	} {
		if got := deadline.From(now); !got.Equal(want) {
			t.Errorf("%+v: got %v, want %v", deadline, got, want)
		}
	}
}
