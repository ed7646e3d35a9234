package units

import (
	"math"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30s": 30 * time.Second, "10m": 10 * time.Minute, "250ms": 250 * time.Millisecond, "0s": 0,
		"2d": 48 * time.Hour, "1w2d": 9 * day, "1.5h": 90 * time.Minute, " 1H30M ": 90 * time.Minute,
		"2 days": 2 * day, "1 hour 30 min": 90 * time.Minute,
		"02:30:00": 150 * time.Minute, "100:00:00": 100 * time.Hour, "0:0:5": 5 * time.Second,
		"1-12:00:00": 36 * time.Hour, "1-12:30": 36*time.Hour + 30*time.Minute,
		"3650d": MaxDuration,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseDurationSaysWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"30":                     "no unit; write it like 30s, 30m or 30h",
		"02:30":                  "ambiguous; write 02h30m or 02m30s",
		"-5m":                    "negative",
		"":                       "not a duration",
		"1h30":                   "not a duration",
		"1m30m":                  "not a duration",
		"1,5h":                   "not a duration",
		"2 months":               "not a duration",
		"01:75:00":               "not a duration",
		"3650d1s":                "limit of 3650d",
		"99999999999999999999ms": "limit of 3650d",
	} {
		_, err := ParseDuration(text)
		wantError(t, text, err, want)
	}
}

func TestFormatDurationRoundsToWhatPeopleNeed(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		0:                           "0s",
		time.Microsecond:            "1ms",
		350 * time.Millisecond:      "350ms",
		time.Second - 1:             "1s",
		4240 * time.Millisecond:     "4.2s",
		10*time.Second - 1:          "10s",
		time.Minute - 1:             "1m",
		95 * time.Second:            "1m35s",
		2*time.Hour + 5*time.Minute: "2h05m",
		day - time.Second:           "1d",
		3*day + 4*time.Hour:         "3d4h",
		-90 * time.Second:           "-1m30s",
		math.MinInt64:               "-106751d23h",
	} {
		if got := FormatDuration(duration); got != want {
			t.Errorf("%v: got %q, want %q", duration, got, want)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"1h30m", "2 days", "02:30:00", "1-12:00", ".5w", "9.96s", "1µs"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		duration, err := ParseDuration(text)
		if err != nil {
			return
		}
		again, err := ParseDuration(FormatDuration(duration))
		if duration < 0 || duration > MaxDuration || err != nil || (again-duration).Abs() > duration/19+time.Millisecond {
			t.Errorf("%q is %v, and %q is %v, %v", text, duration, FormatDuration(duration), again, err)
		}
	})
}
