package units

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"
)

// MaxDuration is the longest duration that is accepted as input.
const MaxDuration = 10 * 365 * 24 * time.Hour

// Seconds is a duration that JSON shows as a number of seconds.
type Seconds time.Duration

// Duration gives s as the standard type.
func (s Seconds) Duration() time.Duration { return time.Duration(s) }

func (s Seconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s)/float64(time.Second), 'f', -1, 64), nil
}

func (s *Seconds) UnmarshalJSON(text []byte) error {
	var seconds float64
	if err := json.Unmarshal(text, &seconds); err != nil {
		return err
	}
	nanoseconds := math.Round(seconds * float64(time.Second))
	if math.Abs(nanoseconds) >= math.MaxInt64 {
		return fmt.Errorf("%s seconds is out of range", text)
	}
	*s = Seconds(nanoseconds)
	return nil
}

// Deadline is a moment, given either outright or as a time after submission.
// The zero value is no deadline.
type Deadline struct {
	At    time.Time `json:"at,omitzero"`
	After Seconds   `json:"after_s,omitempty"`
}

// From gives the moment that d means for something submitted at now,
// or the zero time for no deadline.
func (d Deadline) From(now time.Time) time.Time {
	if d.After != 0 {
		return now.Add(d.After.Duration())
	}
	return d.At
}
