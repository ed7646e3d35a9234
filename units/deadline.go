package units

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	// dayTimeZone splits "fri 9am", "15 Jan 2027 09:00" or "2027-01-15T09:00:00+01:00".
	dayTimeZone = lazyRegexp(`(?i)^(\d{4}[-/]\d\d?[-/]\d\d?|(?:\d\d? [a-z]+|[a-z]+ \d\d?,?) \d{4}|[a-z]+)` +
		`(?:(?:t|,? (?:at )?)(\d\d?(?::\d\d){0,2}(?:\.\d+)?(?: ?[ap]m)?))?` +
		`(?: ?(z|[+-]\d\d(?::?\d\d)?)| ([a-z][\w/+-]*))?$`)
	dayOrMonthFirst = lazyRegexp(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b`)

	errNotDeadline = errors.New(`is not a deadline; write it like 2h, 3d, "fri 09:00", "tomorrow 09:00" or "2027-01-15 09:00"`)
)

// ErrPast marks a moment that has passed.
var ErrPast = errors.New("in the past")

// ParseDeadline reads a duration, which counts from submission, or a moment
// after now: "2027-01-15 09:00", "fri 09:00", "tomorrow 9am" or RFC 3339.
// A moment is in now's location unless it names a zone, and a day with no time
// means its last second.
func ParseDeadline(text string, now time.Time) (Deadline, error) {
	spelt := strings.Join(strings.Fields(text), " ")
	if duration := strings.TrimPrefix(strings.ToLower(spelt), "in "); durationTerms(duration) != nil || bareNumber().MatchString(duration) {
		return deadlineAfter(duration)
	}
	at, err := parseMoment(spelt, now)
	switch {
	case err != nil:
		return Deadline{}, fmt.Errorf("%q %w", text, err)
	case !at.After(now):
		return Deadline{}, fmt.Errorf("%q is %w; it is now %s", text, ErrPast, now.Format("Mon 2006-01-02 15:04 MST"))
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
	if match := shortClock().FindStringSubmatch(text); match != nil {
		return time.Time{}, fmt.Errorf(`is ambiguous; write "today %[1]s" or "tomorrow %[1]s" for a time of day, or %[2]sh%[3]sm for a duration`, text, match[1], match[2])
	}
	if dayOrMonthFirst().MatchString(text) {
		return time.Time{}, errors.New(`has day and month in an order that differs between countries; write the date as year-month-day, like "2027-01-15 09:00"`)
	}
	match := dayTimeZone().FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, errNotDeadline
	}
	zone, zoneErr := parseZone(match[3]+match[4], now)
	if zoneErr == nil {
		now = now.In(zone)
	}
	date, weekly, dayErr := parseDay(strings.ToLower(match[1]), now)
	clock, clockErr := parseClock(match[2])
	if err := cmp.Or(dayErr, clockErr, zoneErr); err != nil {
		return time.Time{}, err
	}
	daysLater := func(days int) time.Time {
		return time.Date(date.Year(), date.Month(), date.Day()+days, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone)
	}
	moment := daysLater(0)
	if weekly && !moment.After(now) {
		moment = daysLater(7)
	}
	if moment.Hour() != clock.Hour() {
		return time.Time{}, errors.New("does not exist, as the clocks go forward then; give an hour earlier or later")
	}
	return moment, nil
}

// parseDay gives a date, and whether its name comes again each week.
func parseDay(name string, now time.Time) (date time.Time, weekly bool, err error) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC) // where no day is short
	switch {
	case name == "today":
		return today, false, nil
	case name == "tomorrow":
		return today.Add(day), false, nil
	case strings.ContainsAny(name, "0123456789"):
		date, found := parseTime(strings.ReplaceAll(name, ",", ""), "2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006")
		if !found {
			return date, false, errors.New("is not a date of the calendar; write it as year-month-day")
		}
		return date, false, nil
	}
	weekday, known := ParseWeekday(name)
	if !known {
		return date, false, errNotDeadline
	}
	return today.AddDate(0, 0, int(weekday-today.Weekday()+7)%7), true, nil
}

// ParseWeekday reads a day's English name, or its first three letters or more.
func ParseWeekday(name string) (weekday time.Weekday, known bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	for weekday = range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(weekday.String()), name) {
			return weekday, true
		}
	}
	return 0, false
}

// parseClock gives a time of day. None is the last second of the day.
func parseClock(text string) (time.Time, error) {
	text = strings.ToLower(strings.ReplaceAll(cmp.Or(text, "23:59:59"), " ", ""))
	clock, found := parseTime(text, "15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm")
	if !found {
		return clock, errors.New("has no valid time of day; write it like 09:00, 17:30 or 5pm")
	}
	return clock, nil
}

func parseTime(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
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
	if parsed, found := parseTime(name, "-07:00", "-0700", "-07"); found {
		_, offset := parsed.Zone()
		return time.FixedZone(name, offset), nil
	}
	if strings.Contains(name, "/") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("ends in %q, which is not a known time zone; write it like UTC, +01:00 or Europe/Paris, or leave it out", name)
}
