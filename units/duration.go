package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	durationTerm = lazyRegexp(`^` + unsigned + `\s*(\pL+)\s*`)
	// The two forms of batch managers: hours:minutes:seconds, and Slurm's
	// days-hours:minutes with optional seconds.
	hoursClock = lazyRegexp(`^(\d{1,30}):([0-5]?\d):([0-5]?\d)$`)
	daysClock  = lazyRegexp(`^(\d{1,30})-(\d\d?):([0-5]\d)(?::([0-5]\d))?$`)
	// shortClock is hours and minutes to OAR, but minutes and seconds to Slurm.
	shortClock = lazyRegexp(`^(\d+):(\d\d)$`)
)

// ParseDuration reads a duration from zero to MaxDuration, such as "10m",
// "1h30m", "2 days", "02:30:00" or "1-12:00:00". A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	spelt := strings.ToLower(strings.TrimSpace(text))
	if bareNumber().MatchString(spelt) {
		return 0, fmt.Errorf("%q has no unit; write it like %[2]ss, %[2]sm or %[2]sh", text, spelt)
	}
	if match := shortClock().FindStringSubmatch(spelt); match != nil {
		return 0, fmt.Errorf("%q is ambiguous; write %[2]sh%[3]sm or %[2]sm%[3]ss", text, match[1], match[2])
	}
	if strings.HasPrefix(spelt, "-") {
		return 0, fmt.Errorf("%q is negative; write a duration like 30s, 10m or 2d", text)
	}
	terms := durationTerms(spelt)
	if terms == nil {
		return 0, fmt.Errorf("%q is not a duration; write it like 30s, 10m, 1h30m, 2d or 02:30:00", text)
	}
	var total time.Duration
	for _, term := range terms {
		part, ok := scale(term.number, int64(term.unit), int64(MaxDuration-total))
		if !ok {
			return 0, fmt.Errorf("%q is above the limit of %s", text, FormatDuration(MaxDuration))
		}
		total += time.Duration(part)
	}
	return total, nil
}

// A term is one part of a duration, such as the 30m of 1h30m.
type term struct {
	number string
	unit   time.Duration
}

// durationTerms gives nil for what is not spelt as a duration.
func durationTerms(text string) []term {
	if match := hoursClock().FindStringSubmatch(text); match != nil {
		return []term{{match[1], time.Hour}, {match[2], time.Minute}, {match[3], time.Second}}
	}
	if match := daysClock().FindStringSubmatch(text); match != nil {
		return []term{{match[1], day}, {match[2], time.Hour}, {match[3], time.Minute}, {"0" + match[4], time.Second}}
	}
	var terms []term
	for previous := MaxDuration; text != ""; {
		match := durationTerm().FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		unit := durationUnit(match[2])
		if unit == 0 || unit >= previous { // 1m30m is a typing error
			return nil
		}
		terms = append(terms, term{match[1], unit})
		text, previous = text[len(match[0]):], unit
	}
	return terms
}

func durationUnit(name string) time.Duration {
	switch name {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "mn", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// FormatDuration rounds a duration to what people need of it: 350ms, 4.2s,
// 1m35s, 2h05m, 3d4h. ParseDuration reads the result back.
func FormatDuration(d time.Duration) string {
	switch {
	case d < 0:
		return "-" + FormatDuration(-max(d, -math.MaxInt64))
	case d == 0:
		return "0s"
	case d.Round(time.Millisecond) < time.Second:
		return fmt.Sprintf("%dms", max(d.Round(time.Millisecond).Milliseconds(), 1))
	case d < 10*time.Second:
		return strconv.FormatFloat(d.Round(time.Second/10).Seconds(), 'g', 2, 64) + "s"
	case d.Round(time.Second) < time.Minute:
		return fmt.Sprintf("%ds", d.Round(time.Second)/time.Second)
	case d.Round(time.Second) < time.Hour:
		return twoUnits(d, time.Minute, time.Second, "%dm", "%02ds")
	case d.Round(time.Minute) < day:
		return twoUnits(d, time.Hour, time.Minute, "%dh", "%02dm")
	}
	return twoUnits(d, day, time.Hour, "%dd", "%dh")
}

func twoUnits(d, large, small time.Duration, largeFormat, smallFormat string) string {
	d = d.Round(small)
	text := fmt.Sprintf(largeFormat, int64(d/large))
	if rest := d % large / small; rest > 0 {
		text += fmt.Sprintf(smallFormat, int64(rest))
	}
	return text
}
