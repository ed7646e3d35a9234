package selection

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
)

// Stage is the name and the size of a stage. An application that names no stages has one, with no name.
type Stage struct {
	Name  string
	Tasks int
}

// Stages lists the stages of an application, in order.
type Stages []Stage

// StagesOf gives the stages of a submitted application.
func StagesOf(status api.Status) (stages Stages) {
	if len(status.Stages) == 0 {
		return Stages{{Tasks: status.Tasks.Total}}
	}
	for _, stage := range status.Stages {
		stages = append(stages, Stage{stage.Name, stage.Tasks.Total})
	}
	return stages
}

// Span is the tasks from First to Last of one stage. They count from 1 through all the stages.
type Span struct{ First, Last int }

// Parse reads names of tasks. Each text is a list, with commas, of INDEX or FIRST-LAST. Where there are
// stages, STAGE/ goes before the list, and STAGE alone is all its tasks. The spans are in order and do not overlap.
func (stages Stages) Parse(texts ...string) ([]Span, error) {
	var spans []Span
	for _, text := range texts {
		current := -1
		if stages[0].Name == "" {
			current = 0
		}
		for item := range strings.SplitSeq(text, ",") {
			span, place, err := stages.parseItem(strings.TrimSpace(item), current)
			if err != nil {
				return nil, err
			}
			spans, current = append(spans, span), place
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.First - b.First })
	var merged []Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.First <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, span.Last)
		} else {
			merged = append(merged, span)
		}
	}
	return merged, nil
}

// parseItem reads one item of a list, and gives the place of its stage. current is that of the item before, or -1.
func (stages Stages) parseItem(item string, current int) (_ Span, place int, _ error) {
	if item == "" {
		return Span{}, 0, errors.New("the name of a task is empty")
	}
	name, indexes, hasSlash := strings.Cut(item, "/")
	place = slices.IndexFunc(stages, func(stage Stage) bool { return stage.Name == name })
	_, _, isRange := parseRange(item)
	switch {
	case stages[0].Name == "", current >= 0 && isRange:
		place, indexes = current, item
	case place < 0 && isRange && !hasSlash:
		return Span{}, 0, fmt.Errorf("the application has stages, so name that of the task, as in %s/%s", stages[0].Name, item)
	case place < 0:
		var names []string
		for _, stage := range stages {
			names = append(names, stage.Name)
		}
		return Span{}, 0, fmt.Errorf("the application has no stage %.64q; %s", name, spelling.Suggest(name, names, "%q"))
	case indexes == "":
		indexes = fmt.Sprintf("1-%d", stages[place].Tasks)
	}
	owner := "the application"
	if stages[place].Name != "" {
		owner = "the stage " + stages[place].Name
	}
	switch first, last, isRange := parseRange(indexes); {
	case !isRange || first < 1:
		return Span{}, 0, fmt.Errorf("%.64q is not the index of a task, or a range such as 7-9; tasks count from 1", indexes)
	case first > last:
		return Span{}, 0, fmt.Errorf("the range %s goes backwards; write %d-%d", indexes, last, first)
	case last > stages[place].Tasks:
		return Span{}, 0, fmt.Errorf("%s has no task %d; its tasks go from 1 to %d", owner, last, stages[place].Tasks)
	default:
		return Span{stages.offset(place) + first, stages.offset(place) + last}, place, nil
	}
}

func parseRange(text string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	return first, last, firstErr == nil && lastErr == nil
}

// offset counts the tasks of the stages before a place.
func (stages Stages) offset(place int) (tasks int) {
	for _, stage := range stages[:place] {
		tasks += stage.Tasks
	}
	return tasks
}

// Format writes spans, which must be in order, as Parse reads them. A span may cross stages.
func (stages Stages) Format(spans []Span) string {
	var items []string
	offset := 0
	for _, stage := range stages {
		prefix := stage.Name + "/"
		if stage.Name == "" {
			prefix = ""
		}
		for _, span := range spans {
			first, last := max(span.First-offset, 1), min(span.Last-offset, stage.Tasks)
			if first > last {
				continue
			}
			item := prefix + strconv.Itoa(first)
			if first < last {
				item += "-" + strconv.Itoa(last)
			}
			items, prefix = append(items, item), ""
		}
		offset += stage.Tasks
	}
	return strings.Join(items, ",")
}
