package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gridbroker/gridbroker/testbed/swf"
)

const (
	// noPlainRunTime is for a profile whose time depends on a simulated platform.
	noPlainRunTime = "profile without a plain run time"

	// maxNesting also ends a sequence that holds itself.
	maxNesting = 100

	batsimAdvice = "a Batsim workload has a list of jobs, and profiles; `gridbroker sim import` reads the output of oarstat"
)

type batsimWorkload struct {
	Resources int                          `json:"nb_res"`
	Jobs      []batsimJob                  `json:"jobs"`
	Profiles  map[batsimName]batsimProfile `json:"profiles"`

	// known holds the seconds of the profiles met so far, as sequences may share their parts.
	known map[batsimName]plainTime
	// programs numbers the profiles.
	programs numbering
}

type batsimJob struct {
	ID        batsimName `json:"id"`
	Profile   batsimName `json:"profile"`
	Submit    *float64   `json:"subtime"`
	Walltime  float64    `json:"walltime"`
	Resources int        `json:"res"`
}

type batsimProfile struct {
	Delay    *float64     `json:"delay"`
	Runtime  *float64     `json:"runtime"`
	Sequence []batsimName `json:"seq"`
	Type     string       `json:"type"`
	// Older files call Repeat "nb".
	Repeat    *float64 `json:"repeat"`
	OldRepeat *float64 `json:"nb"`
}

// batsimName is written as a string or as a number.
type batsimName string

func (n *batsimName) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(n))
	}
	if json.Unmarshal(text, (*json.Number)(n)) != nil {
		return fmt.Errorf("the name %.40q is neither a string nor a number", text)
	}
	return nil
}

// plainTime is the time of a profile, if it is the same on any platform.
type plainTime struct {
	seconds float64
	isPlain bool
}

func readBatsim(s source, w *Workload) error {
	text, err := s.readJSON()
	if err != nil {
		return err
	}
	b := batsimWorkload{known: map[batsimName]plainTime{}, programs: numbering{}}
	if err := text.decode(&b, batsimAdvice); err != nil {
		return err
	}
	if b.Jobs == nil {
		return s.errorf("there is no \"jobs\"; %s", batsimAdvice)
	}
	w.Cores = max(b.Resources, 0)
	for i, job := range b.Jobs {
		job.ID = cmp.Or(job.ID, batsimName(fmt.Sprint(i+1)))
		if err := b.add(job, w); err != nil {
			return s.errorf("job %.40q: %w", job.ID, err)
		}
	}
	return nil
}

func (b *batsimWorkload) add(job batsimJob, w *Workload) error {
	profile, err := b.timeOf(job.Profile, 0)
	switch {
	case err != nil:
		return err
	case !profile.isPlain:
		w.Dropped[noPlainRunTime]++
		return nil
	case job.Submit == nil:
		w.Dropped[noSubmitTime]++
		return nil
	}
	submit, submitFits := swf.Seconds(*job.Submit)
	run, runFits := swf.Seconds(profile.seconds)
	request, requestFits := swf.Seconds(job.Walltime)
	if !submitFits || !runFits || !requestFits {
		return errors.New("its subtime, walltime or delay is above the limit of 100 years")
	}
	w.add(Job{
		ID: string(job.ID), Submit: submit, Run: run, Request: request, Cores: job.Resources,
		Program: max(b.programs.of(string(job.Profile)), 0),
	})
	return nil
}

func (b *batsimWorkload) timeOf(name batsimName, depth int) (total plainTime, err error) {
	if known, ok := b.known[name]; ok {
		return known, nil
	}
	profile, ok := b.Profiles[name]
	switch stated := cmp.Or(profile.Delay, profile.Runtime); {
	case !ok:
		return total, fmt.Errorf("the profile %.40q is not among \"profiles\"", name)
	case depth > maxNesting:
		return total, fmt.Errorf("the profile %.40q holds itself, or lies more than %d sequences deep", name, maxNesting)
	case stated != nil:
		total = plainTime{*stated, true}
	case profile.isSequence():
		total.isPlain = true
		for _, part := range profile.Sequence {
			partTime, err := b.timeOf(part, depth+1)
			if err != nil {
				return total, err
			}
			total = plainTime{total.seconds + partTime.seconds, total.isPlain && partTime.isPlain}
		}
		if repeat := cmp.Or(profile.Repeat, profile.OldRepeat); repeat != nil {
			total.seconds *= *repeat
		}
	}
	b.known[name] = total
	return total, nil
}

func (p batsimProfile) isSequence() bool {
	return len(p.Sequence) > 0 && (p.Type == "composed" || p.Type == "SequentialCompositionProfile")
}
