package application

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// file holds the state of reading an application file.
type file struct {
	app api.Application
	now time.Time
	// top holds the top-level keys that describe tasks. If there are stages, these keys are their defaults.
	top stageFile
	// list is the YAML value of the key stages. stages has one entry for each of app.Stages.
	list   *yamlfile.Node
	stages []*stageFile
	notes  []string
}

func (f *file) load(memo checksum.Memo) (Loaded, error) {
	f.top.totals = &totals{}
	if err := f.decode(); err != nil {
		return Loaded{}, err
	}
	contents := newChecksumCache(memo)
	if err := f.loadStages(contents); err != nil {
		return Loaded{}, err
	}
	return Loaded{Application: f.app, Sources: contents.sources, Notes: f.notes}, nil
}

func (f *file) decode() error {
	root := f.top.node
	err := root.Decode(f.top.keys(map[string]yamlfile.Reader{
		"name":          yamlfile.Into(&f.app.Name, yamlfile.AsTyped),
		"budget":        f.readBudget,
		"sample_budget": yamlfile.Into(&f.app.SampleBudget, ParseSampleBudget),
		"deadline":      yamlfile.Into(&f.app.Deadline, f.parseDeadline),
		"not_before":    yamlfile.Into(&f.app.NotBefore, f.parseUnlessPast),
		"optimize":      yamlfile.Into(&f.app.Optimize, yamlfile.InLowerCase),
		"class":         yamlfile.Into(&f.app.Class, ParseClass),
		"stages":        keep(&f.list),
		"after":         refuse("it belongs to one stage; move it into an item of stages"),
		"each":          refuse("it belongs to one stage; move it into an item of stages"),
		"keep":          f.checkDefaultKeep,
		"allow_failed":  f.checkDefaultAllowFailed,
	}))
	if err != nil {
		return err
	}
	if key, err := checkSettings(f.app); err != nil {
		return root.Find(key).Wrap(err)
	}
	return root.Find("not_before").Wrap(checkStartFrom(f.now, f.app))
}

// loadStages reads the stages, or the top-level keys if there are none. It reads the inputs last, because only
// they can take long.
func (f *file) loadStages(contents *checksumCache) error {
	if f.list != nil {
		if err := f.readStages(); err != nil {
			return err
		}
		return f.loadInputsOfStages(contents)
	}
	if err := f.top.finish(); err != nil {
		return err
	}
	if err := f.top.listInputs(); err != nil {
		return err
	}
	err := f.top.loadInputs(contents)
	f.app.Stage, f.notes = f.top.Stage, f.top.notes
	return err
}

// note adds notes, and skips repeats. Stages that share a sweep or a script would give the same note.
func (f *file) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(f.notes, note) {
			f.notes = append(f.notes, note)
		}
	}
}

func (f *file) checkDefaultAllowFailed(n *yamlfile.Node) error {
	if !f.top.node.Has("stages") {
		return n.Errorf("it is for stages; to go on whatever fails, write max_failures: 100%%")
	}
	return yamlfile.Into(new(bool), yamlfile.TrueOrFalse)(n)
}

func (f *file) checkDefaultKeep(n *yamlfile.Node) error {
	if !f.top.node.Has("stages") {
		return n.Errorf("it is for stages; to keep no files, leave out outputs")
	}
	return yamlfile.Into(new(bool), yamlfile.TrueOrFalse)(n)
}

// refuse gives the Reader of a key that is in the wrong place.
func refuse(why string) yamlfile.Reader {
	return func(n *yamlfile.Node) error { return n.Errorf("%s", why) }
}

// ParseClass takes "best effort" and "best-effort" too.
func ParseClass(text string) (market.Class, error) {
	class := market.Class(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToLower(text)))
	return class, class.Check()
}

// parseDeadline keeps a deadline that was given in place of the file's.
func (f *file) parseDeadline(text string) (units.Deadline, error) {
	if f.app.Deadline == (units.Deadline{}) {
		return units.ParseDeadline(text, f.now)
	}
	_, err := f.parseUnlessPast(text)
	return f.app.Deadline, err
}

// parseUnlessPast gives zero for a moment that has passed.
func (f *file) parseUnlessPast(text string) (units.Deadline, error) {
	when, err := units.ParseDeadline(text, f.now)
	if errors.Is(err, units.ErrPast) {
		return units.Deadline{}, nil
	}
	return when, err
}
