package taskset

import "encoding/json"

// MarshalJSON gives the first and the last task of each interval: [[1,3],[7,7]].
func (s Set) MarshalJSON() ([]byte, error) {
	intervals := make([][2]int, len(s.spans))
	for i, span := range s.spans {
		intervals[i] = [2]int{span.first, span.end - 1}
	}
	return json.Marshal(intervals)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Set) UnmarshalJSON(text []byte) error {
	var intervals [][2]int
	if err := json.Unmarshal(text, &intervals); err != nil {
		return err
	}
	*s = Set{}
	for _, interval := range intervals {
		s.append(span{interval[0], interval[1] + 1})
	}
	return nil
}
