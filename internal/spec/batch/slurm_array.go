package batch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
)

// maxArrayIndex is the most that Slurm can be set up to allow.
const maxArrayIndex = 4_000_000

var arrayPart = lazy.Regexp(`^(\d{1,18})(?:-(\d{1,18})(?::(\d{1,18}))?)?$`)

// readArray reads indexes such as 0-15:4 or 1,3,8-10, and a limit such as %4.
func (s *slurmReader) readArray(d directive) (err error) {
	list, limit, limited := strings.Cut(d.value, "%")
	s.MaxRunning = 0
	if limited && limit != "0" {
		if s.MaxRunning, err = parseCount(limit); err != nil {
			return fmt.Errorf("after %%, %w", err)
		}
	}
	var ranges []api.Range
	count := 0
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(list, "["), "]"), ",") {
		indexes, err := parseArrayPart(part)
		if err != nil {
			return err
		}
		if count += indexes.Count; count > maxArrayIndex+1 {
			return fmt.Errorf("it lists more than the limit of %d indexes", maxArrayIndex+1)
		}
		ranges = append(ranges, indexes)
	}
	axis, span := arrayAxis(ranges)
	s.Sweep.Product = []api.Axis{axis}
	maps.Copy(s.Batch.Variables, span)
	return nil
}

func parseArrayPart(part string) (api.Range, error) {
	match := arrayPart().FindStringSubmatch(part)
	if match == nil {
		return api.Range{}, errors.New("write indexes like 1-100, 0-15:4 or 1,3,8-10, and %4 after them to run at most 4 at once; no variable is expanded")
	}
	number := func(text string, fallback int64) int64 {
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value
		}
		return fallback
	}
	first := number(match[1], 0)
	last, step := number(match[2], first), number(match[3], 1)
	switch {
	case last < first:
		return api.Range{}, errors.New("a range must start with its lower end")
	case last > maxArrayIndex:
		return api.Range{}, fmt.Errorf("an index is above the limit of %d", maxArrayIndex)
	case step == 0:
		return api.Range{}, errors.New("a step must be at least 1")
	}
	return api.Range{From: first, Step: min(step, maxArrayIndex), Count: int((last-first)/step) + 1}, nil
}

// arrayAxis gives each index once, in rising order, and the variables that describe them all.
func arrayAxis(ranges []api.Range) (api.Axis, map[string]string) {
	axis, whole := api.Axis{Name: api.ArrayIndex}, ranges[0]
	last := whole.From + whole.Step*int64(whole.Count-1)
	if len(ranges) > 1 {
		var indexes []int64
		for _, r := range ranges {
			for i := range int64(r.Count) {
				indexes = append(indexes, r.From+i*r.Step)
			}
		}
		slices.Sort(indexes)
		indexes = slices.Compact(indexes)
		whole, last = api.Range{From: indexes[0], Step: 1, Count: len(indexes)}, indexes[len(indexes)-1]
		for _, index := range indexes {
			axis.Values = append(axis.Values, strconv.FormatInt(index, 10))
		}
	} else {
		axis.Range = &whole
	}
	return axis, map[string]string{
		"SLURM_ARRAY_TASK_MIN": fmt.Sprint(whole.From), "SLURM_ARRAY_TASK_MAX": fmt.Sprint(last),
		"SLURM_ARRAY_TASK_STEP": fmt.Sprint(whole.Step), "SLURM_ARRAY_TASK_COUNT": fmt.Sprint(whole.Count),
	}
}
