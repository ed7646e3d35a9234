package units

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// dayTimeZone splits "fri 9am" or "2027-01-15T09:00:00+01:00".
	dayTimeZone = regexp.MustCompile(`(?i)^(\d{4}[-/]\d\d?[-/]\d\d?|[a-z]+)` +
		`(?:(?:t|,? (?:at )?)(\d\d?(?::\d\d){0,2}(?:\.\d+)?(?: ?[ap]m)?))?` +
		`(?: ?(z|[+-]\d\d(?::?\d\d)?)| ([a-z][\w/+-]*))?$`)
	dayOrMonthFirst = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b`)

	errNotDeadline = errors.New(`is not a deadline; write it like 2h, 3d, "fri 09:00", "tomorrow 09:00" or "2027-01-15 09:00"`)
)

// ParseDeadline reads a duration, which counts from submission, or a moment
// after now: "2027-01-15 09:00", "fri 09:00", "tomorrow 9am" or RFC 3339.
// A moment is in now's location unless it names a zone, and a day with no time
// means its last second.
func ParseDeadline(text string, now time.Time) (Deadline, error) {
	spelt := strings.Join(strings.Fields(text), " ")
	if duration := strings.TrimPrefix(strings.ToLower(spelt), "in "); durationTerms(duration) != nil || bareNumber.MatchString(duration) {
		return deadlineAfter(duration)
	}
	at, err := parseMoment(spelt, now)
	switch {
	case err != nil:
		return Deadline{}, fmt.Errorf("%q %w", text, err)
	case !at.After(now):
		return Deadline{}, fmt.Errorf("%q is in the past; it is now %s", text, now.Format("Mon 2006-01-02 15:04 MST"))
	case at.Sub(now) > MaxDuration:
		return Deadline{}, fmt.Errorf("%q is further away than the limit of %s", text, FormatDuration(MaxDuration))
	}
	return Deadline{At: at.In(now.Location())}, nil
}

func deadlineAfter(duration string) (Deadline, error) {
	after, err := ParseDuration(duration)
	if err == nil && after == 0 {
		err = fmt.Errorf("%q leaves no time; give a longer deadline, or none", duration)
	}
	return Deadline{After: Seconds(after)}, err
}

// parseMoment's errors continue a sentence that starts with the text.
func parseMoment(text string, now time.Time) (time.Time, error) {
	if match := shortClock.FindStringSubmatch(text); match != nil {
		return time.Time{}, fmt.Errorf(`is ambiguous; write "today %[1]s" or "tomorrow %[1]s" for a time of day, or %[2]sh%[3]sm for a duration`, text, match[1], match[2])
	}
	if dayOrMonthFirst.MatchString(text) {
		return time.Time{}, errors.New(`is ambiguous; write the date as year-month-day, like "2027-01-15 09:00"`)
	}
	match := dayTimeZone.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, errNotDeadline
	}
	zone, zoneErr := parseZone(match[3]+match[4], now)
	if zoneErr == nil {
		now = now.In(zone)
	}
	date, weekly, err := parseDay(strings.ToLower(match[1]), now)
	if err != nil {
		return time.Time{}, err
	}
	clock, err := parseClock(match[2])
	if err := errors.Join(err, zoneErr); err != nil {
		return time.Time{}, err
	}
	if weekly && !date.Add(clock).After(wallClock(now)) {
		date = date.AddDate(0, 0, 7)
	}
	return whenClocksShow(date.Add(clock), now)
}

// wallClock gives what the clocks show at t, as a time in UTC, where
// arithmetic meets no summer time.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// whenClocksShow is the inverse of wallClock, in now's location. Of an hour
// that the end of summer time repeats, it takes the first that is to come.
func whenClocksShow(wall, now time.Time) (time.Time, error) {
	var moment time.Time
	for _, around := range []time.Duration{-day, day} {
		_, offset := wall.Add(around).In(now.Location()).Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(now.Location())
		if !wallClock(candidate).Equal(wall) {
			continue
		}
		if moment = candidate; moment.After(now) {
			return moment, nil
		}
	}
	if wall.After(wallClock(now)) && moment.IsZero() {
		return moment, errors.New("does not exist here, as the clocks go forward then; give an hour earlier or later")
	}
	return moment, nil
}

// parseDay gives the midnight that starts a day, as a wall clock, and whether
// the day comes again each week.
func parseDay(name string, now time.Time) (date time.Time, weekly bool, err error) {
	today := wallClock(now).Truncate(day)
	switch {
	case name == "today":
		return today, false, nil
	case name == "tomorrow":
		return today.Add(day), false, nil
	case name[0] <= '9':
		if date, err = time.Parse("2006-1-2", strings.ReplaceAll(name, "/", "-")); err != nil {
			return date, false, errors.New("is not a date of the calendar; write it as year-month-day")
		}
		return date, false, nil
	}
	for ahead := range 7 {
		date = today.AddDate(0, 0, ahead)
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(date.Weekday().String()), name) {
			return date, true, nil
		}
	}
	return date, false, errNotDeadline
}

// parseClock gives a time of day as the time since midnight.
func parseClock(text string) (time.Duration, error) {
	if text == "" {
		return day - time.Second, nil
	}
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Sub(clock.Truncate(day)), nil
		}
	}
	return 0, errors.New("has no valid time of day; write it like 09:00, 17:30 or 5pm")
}

// parseZone reads an offset, UTC or a name such as Europe/Paris. It refuses
// abbreviations, since CST or IST each mean several zones.
func parseZone(name string, now time.Time) (*time.Location, error) {
	switch strings.ToUpper(name) {
	case "":
		return now.Location(), nil
	case "Z", "UTC", "GMT":
		return time.UTC, nil
	case "AOE": // anywhere on Earth, as calls for papers have it
		return time.FixedZone("AoE", -12*60*60), nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if parsed, err := time.Parse(layout, name); err == nil {
			_, offset := parsed.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	if strings.Contains(name, "/") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("ends in %q, which is not a known time zone; write it like UTC, +01:00 or Europe/Paris, or leave it out", name)
}
