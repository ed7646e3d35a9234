package units

import (
	"testing"
	"time"
	_ "time/tzdata" // the host may have no zones
)

func inParis(t testing.TB, moment string) time.Time {
	t.Helper()
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := time.ParseInLocation(time.DateTime, moment, paris)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

const wednesdayNoon = "2027-01-13 12:00:00"

func TestADurationCountsFromSubmission(t *testing.T) {
	now := inParis(t, wednesdayNoon)
	for text, want := range map[string]time.Duration{
		"10m": 10 * time.Minute, "2d": 2 * day, "02:30:00": 150 * time.Minute, "In 2 hours": 2 * time.Hour,
	} {
		if got, err := ParseDeadline(text, now); got != (Deadline{After: Seconds(want)}) || err != nil {
			t.Errorf("%q: got %+v, %v; want %v", text, got, err, want)
		}
	}
}

func TestAMomentIsInTheUsersZoneUnlessItNamesOne(t *testing.T) {
	now := inParis(t, wednesdayNoon)
	for text, want := range map[string]string{
		"2027-01-15 09:00":            "2027-01-15 09:00:00",
		" 2027/1/15   9:00:30 ":       "2027-01-15 09:00:30",
		"15 Jan 2027 09:00":           "2027-01-15 09:00:00",
		"January 15, 2027 at 9am":     "2027-01-15 09:00:00",
		"2027-01-15":                  "2027-01-15 23:59:59",
		"fri 09:00":                   "2027-01-15 09:00:00",
		"Friday, 5:30 PM":             "2027-01-15 17:30:00",
		"wed 13:00":                   "2027-01-13 13:00:00",
		"wed 12:00":                   "2027-01-20 12:00:00",
		"mon":                         "2027-01-18 23:59:59",
		"today 18:00":                 "2027-01-13 18:00:00",
		"tomorrow 12am":               "2027-01-14 00:00:00",
		"2027-01-15T09:00:00Z":        "2027-01-15 10:00:00",
		"2027-01-15T09:00:00-05:00":   "2027-01-15 15:00:00",
		"2027-01-15 09:00 UTC":        "2027-01-15 10:00:00",
		"2027-01-15 09:00 Asia/Tokyo": "2027-01-15 01:00:00",
		"2027-01-15 AoE":              "2027-01-16 12:59:59",
		"tomorrow 09:00 AoE":          "2027-01-13 22:00:00", // there it is still Tuesday
	} {
		got, err := ParseDeadline(text, now)
		if got.At.Format(time.DateTime) != want || got.At.Location() != now.Location() || err != nil {
			t.Errorf("%q: got %v, %v; want %s in Paris", text, got.At, err, want)
		}
	}
}

func TestADayOfTheWeekKeepsItsHourAcrossSummerTime(t *testing.T) {
	for _, c := range []struct{ now, text, want string }{
		{"2027-03-26 12:00:00", "mon 09:00", "2027-03-29T09:00:00+02:00"},
		{"2027-03-26 12:00:00", "fri 09:00", "2027-04-02T09:00:00+02:00"},
		{"2027-03-28 12:00:00", "sun 02:30", "2027-04-04T02:30:00+02:00"},
		{"2027-10-31 00:30:00", "tomorrow 09:00", "2027-11-01T09:00:00+01:00"},
	} {
		if got, err := ParseDeadline(c.text, inParis(t, c.now)); got.At.Format(time.RFC3339) != c.want || err != nil {
			t.Errorf("%q at %s: got %v, %v; want %s", c.text, c.now, got.At, err, c.want)
		}
	}
}

func TestParseDeadlineNeverGuesses(t *testing.T) {
	now := inParis(t, wednesdayNoon)
	for text, want := range map[string]string{
		"":                     "not a deadline",
		"soon":                 "not a deadline",
		"next week":            "not a deadline",
		"30":                   "no unit",
		"0s":                   "leaves no time",
		"09:00":                `write "today 09:00" or "tomorrow 09:00" for a time of day, or 09h00m`,
		"01/02/2027":           "year-month-day",
		"15.01.2027 09:00":     "year-month-day",
		"2027-02-30":           "not a date of the calendar",
		"fri 25:00":            "no valid time of day",
		"fri 9":                "no valid time of day",
		"fri 09:00 CST":        "not a known time zone",
		"fri 09:00 Mars/Sud":   "not a known time zone",
		"2027-03-28 02:30":     "clocks go forward",
		"today 11:00":          "in the past; it is now Wed 2027-01-13 12:00 CET",
		"2027-01-13 12:00":     "in the past",
		"2207-01-15":           "limit of 3650d",
		"9999-12-31T23:59:59Z": "limit of 3650d",
	} {
		_, err := ParseDeadline(text, now)
		wantError(t, text, err, want)
	}
}

func FuzzParseDeadline(f *testing.F) {
	for _, seed := range []string{"10m", "in 2 days", "fri 9am", "15 Jan 2027 09:00", "2027-01-15T09:00:00.5+01:00", "sun Asia/Tokyo"} {
		f.Add(seed)
	}
	now := inParis(f, wednesdayNoon)
	f.Fuzz(func(t *testing.T, text string) {
		deadline, err := ParseDeadline(text, now)
		if err != nil {
			return
		}
		moment := deadline.From(now)
		again, err := ParseDeadline(moment.Format(time.RFC3339Nano), now)
		if !moment.After(now) || err != nil || !again.At.Equal(moment) {
			t.Errorf("%q is %v, which reads back as %v, %v", text, moment, again.At, err)
		}
	})
}
