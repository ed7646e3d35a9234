package oar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// indexMark puts an element's index in its command, as the shell's $0. OAR's own indexes can have no gaps.
const indexMark = "index="

var indexPattern = lazy.Regexp(` ` + indexMark + `([0-9]+) `)

// SubmitArray queues jobs with one oarsub --array-param-file. On OAR 3, which has never been tried, each goes alone.
func (d *Driver) SubmitArray(ctx context.Context, jobs []agent.Job) (int, error) {
	known := d.identify(ctx) == nil
	fits := func(job agent.Job, element batch.Element) bool {
		// The key of a job of several nodes must be written to its own folder. To oarsub, # starts a comment even between quotes.
		return known && !d.oar3 && job.Nodes <= 1 && job.Start.IsZero() && !strings.ContainsAny(parameters(job, element), "#\n")
	}
	return d.arrays.Submit(jobs, fits, func(jobs []agent.Job) error { return d.submit(ctx, jobs) })
}

// asArray completes the words of an oarsub. OAR makes a job of each line of the input, which it appends to the command.
func asArray(words []string, script string, jobs []agent.Job) batch.Command {
	var element batch.Element
	var lines strings.Builder
	for _, job := range jobs {
		element, _ = batch.ElementOf(job.Tag)
		lines.WriteString(parameters(job, element) + "\n")
	}
	words = append(words, "--name", element.Array, "--array-param-file", "/dev/stdin", "-d", "/", "-O", "/dev/null", "-E", "/dev/null",
		"exec /bin/sh -c "+shellescape.Quote(batch.EnterFolder+script))
	return batch.Command{Words: words, Input: lines.String()}
}

func parameters(job agent.Job, element batch.Element) string {
	return fmt.Sprint(indexMark, element.Index, " ", shellescape.QuoteCommand(batch.Arguments(job)))
}

// inArrays gives an SQL condition for each array that may hold some of these tags.
func inArrays(tags []string) (conditions []string) {
	indexes := batch.Indexes(tags)
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		var marks []string
		for _, index := range indexes[name] {
			marks = append(marks, fmt.Sprintf("command LIKE '%% %s%d %%'", indexMark, index))
		}
		conditions = append(conditions, fmt.Sprintf("job_name = '%s' AND (%s)", name, strings.Join(marks, " OR ")))
	}
	return conditions
}

// tag gives the tag of a plain job or of an element.
func (j job) tag() string {
	mark := indexPattern().FindStringSubmatch(j.Command)
	if mark == nil {
		return j.Name
	}
	index, _ := strconv.Atoi(mark[1])
	if tag := (batch.Element{Array: j.Name, Index: index}).Tag(); tag != "" {
		return tag
	}
	return j.Name
}
