package market

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

const minutesPerDay = 24 * 60

// Period is hours of the week that have a price of their own.
type Period struct {
	// Days are the weekdays on which the period starts. Empty means every day.
	Days []time.Weekday `json:"days,omitempty"`
	// From and To are the minutes since midnight that the clocks show. A To that is not later is on the next day.
	From  int           `json:"from"`
	To    int           `json:"to"`
	Price units.Credits `json:"price"`
}

func minuteOfWeek(local time.Time) int {
	hour, minute, _ := local.Clock()
	return int(local.Weekday())*minutesPerDay + hour*60 + minute
}

func (p Period) covers(minuteOfWeek int) bool {
	const week = 7 * minutesPerDay
	since, length := (minuteOfWeek-p.From+week)%week, (p.To-p.From-1+minutesPerDay)%minutesPerDay+1
	return since%minutesPerDay < length && (len(p.Days) == 0 || slices.Contains(p.Days, time.Weekday(since/minutesPerDay)))
}

// Check reports a period that is out of range, or overlaps one of some others.
func (p Period) Check(others []Period) error {
	noDay := func(day time.Weekday) bool { return day < time.Sunday || day > time.Saturday }
	if min(p.From, p.To) < 0 || max(p.From, p.To) >= minutesPerDay || p.Price < 0 || p.Price > MaxPrice || slices.ContainsFunc(p.Days, noDay) {
		return errors.New("a period's days, hours or price are out of range")
	}
	for i, other := range others {
		for day := range 7 {
			// Of two periods that overlap, one starts within the other.
			for _, from := range []int{p.From, other.From} {
				if minute := day*minutesPerDay + from; p.covers(minute) && other.covers(minute) {
					return fmt.Errorf("these hours overlap those of period %d, on %v at %02d:%02d; give each moment one price", i+1, time.Weekday(day), from/60, from%60)
				}
			}
		}
	}
	return nil
}
