package store

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Days are reckoned here as midnights in UTC, where every day is as long as the next. Only startOf knows of zones.

// dayOf reads a date that has been checked.
func dayOf(date api.Date) time.Time {
	day, _ := time.Parse(time.DateOnly, string(date))
	return day
}

// startOf gives the first moment of a day in a zone, in the nanoseconds that the tables hold.
func startOf(day time.Time, zone *time.Location) int64 {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		// The clocks jump forward at this midnight.
		_, start = start.ZoneBounds()
	}
	// Sub saturates, where UnixNano would wrap around for a far year.
	return int64(start.Sub(time.Unix(0, 0)))
}

// boundsOf gives the first moment of a range of days, and the first one after it.
func boundsOf(days api.Days, zone *time.Location) (from, until int64) {
	from, until = math.MinInt64, math.MaxInt64
	if days.From != "" {
		from = startOf(dayOf(days.From), zone)
	}
	if days.To != "" {
		until = startOf(dayOf(days.To).AddDate(0, 0, 1), zone)
	}
	return from, until
}

// periodAround gives the day, week or month that a date lies in, cut to a range.
func periodAround(date api.Date, per api.Interval, within api.Days) api.Days {
	first, last := dayOf(date), dayOf(date)
	switch per {
	case api.WholeRange:
		return within
	case api.Weekly:
		first = first.AddDate(0, 0, -(int(first.Weekday())+6)%7)
		last = first.AddDate(0, 0, 6)
	case api.Monthly:
		first = first.AddDate(0, 0, 1-first.Day())
		last = first.AddDate(0, 1, -1)
	}
	period := api.Days{From: max(api.DateOf(first), within.From), To: api.DateOf(last)}
	if within.To != "" {
		period.To = min(period.To, within.To)
	}
	return period
}
