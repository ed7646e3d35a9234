package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/units"
)

var (
	slurmTime = lazy.Regexp(`^(?:(\d{1,9})-)?(\d{1,9}(?::\d{1,9}){0,2})$`)
	slurmSize = lazy.Regexp(`(?i)^\d+([KMGT]B?)?$`)
	fromNow   = lazy.Regexp(`^now(?:\+(\d{1,9}) ?(second|minute|hour|day|week)?s?)?$`)
)

// parseSlurmTime gives zero for no limit. Like Slurm, it rounds up to whole minutes.
func parseSlurmTime(text string) (units.Seconds, error) {
	if slices.Contains([]string{"unlimited", "infinite", "-1"}, strings.ToLower(text)) {
		return 0, nil
	}
	match := slurmTime().FindStringSubmatch(text)
	if match == nil {
		return 0, errors.New("write minutes, MM:SS, HH:MM:SS, D-HH, D-HH:MM or D-HH:MM:SS")
	}
	parts := strings.Split(match[2], ":")
	if match[1] == "" && len(parts) < 3 {
		parts = slices.Insert(parts, 0, "0")
	}
	limit, err := sumOfParts(append([]string{cmp.Or(match[1], "0")}, parts...))
	return units.Seconds((limit.Duration() + time.Minute - time.Second).Truncate(time.Minute)), err
}

// sumOfParts adds up days, hours, minutes and seconds, which are digits. The last ones may be missing.
func sumOfParts(parts []string) (units.Seconds, error) {
	var seconds int64
	for i, part := range parts {
		count, _ := strconv.ParseInt(part, 10, 64)
		seconds += count * [...]int64{24 * 3600, 3600, 60, 1}[i]
	}
	if seconds > int64(units.MaxDuration/time.Second) {
		return 0, fmt.Errorf("it is longer than the limit of %s", units.FormatDuration(units.MaxDuration))
	}
	return units.Seconds(time.Duration(seconds) * time.Second), nil
}

// parseSlurmSize takes a bare number for mebibytes.
func parseSlurmSize(text string) (units.Bytes, error) {
	match := slurmSize().FindStringSubmatch(text)
	if match == nil {
		return 0, errors.New("write a whole number of megabytes, or one with K, M, G or T, as in 1500M")
	}
	if match[1] == "" {
		text += "M"
	}
	return units.ParseBytes(text)
}

// parseBegin gives zero for a moment that has passed.
func (s *slurmReader) parseBegin(text string) (units.Deadline, error) {
	when, err := s.parseDeadline(text)
	if errors.Is(err, units.ErrPast) {
		return units.Deadline{}, nil
	}
	return when, err
}

// parseDeadline reads a moment as Slurm does: a day alone is its start, and a time alone the next to come.
func (s *slurmReader) parseDeadline(text string) (units.Deadline, error) {
	now, lower := s.by.Now, strings.ToLower(text)
	if match := fromNow().FindStringSubmatch(lower); match != nil {
		after, err := units.ParseDuration(cmp.Or(match[1], "0") + cmp.Or(match[2], "s")[:1])
		return units.Deadline{After: units.Seconds(after)}, err
	}
	named := map[string]string{
		"midnight": "00:00", "elevenses": "11:00", "noon": "12:00", "fika": "15:00", "teatime": "16:00",
		"today": now.Format(time.DateOnly), "tomorrow": now.AddDate(0, 0, 1).Format(time.DateOnly),
	}
	text = strings.ToUpper(cmp.Or(named[lower], text))
	for _, layout := range []string{"15:04", "15:04:05", "3:04PM", "3:04 PM", "3PM"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.Before(now) {
				at = at.AddDate(0, 0, 1)
			}
			return units.Deadline{At: at}, nil
		}
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "01/02/06", "01/02/06-15:04", "01/02/06-15:04:05", "010206"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil && at.After(now) {
			return units.Deadline{At: at}, nil
		} else if err == nil {
			return units.Deadline{}, fmt.Errorf("it is %w", units.ErrPast)
		}
	}
	return units.Deadline{}, errors.New("write it like now+2hours, 16:00, tomorrow or 2027-01-15T09:00")
}
