package application

import (
	"fmt"
	"maps"
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/units"
)

// stageFile holds the state of reading one stage's keys into an api.Stage.
type stageFile struct {
	api.Stage
	// node holds the stage's own keys, and the defaults that it does not replace.
	node *yamlfile.Node
	scope
	// totals is shared by the stages of a file.
	totals   *totals
	notes    []string
	finished bool
	// These are read last: the sweep with the help of the command, and max_failures as a share of the sweep.
	sweep, maxFailures *yamlfile.Node
	container          *yamlfile.Node
	inputs             []*yamlfile.Node
	fileAxes           []fileAxis
	// common has the inputs of all its tasks, and own those of each, once they are listed.
	common *collector
	own    []*collector
}

// keys gives the readers for the keys that describe tasks, which both the top level and a stage have, plus those
// in more.
func (f *stageFile) keys(more map[string]yamlfile.Reader) yamlfile.Keys {
	readers := map[string]yamlfile.Reader{
		"command":      f.readCommand,
		"script":       yamlfile.Into(&f.Script, yamlfile.AsTyped),
		"sweep":        keep(&f.sweep),
		"inputs":       f.keepInputs,
		"outputs":      f.readOutputs,
		"env":          f.readEnv,
		"setup":        f.readSetup,
		"workdir":      f.readWorkdir,
		"container":    keep(&f.container),
		"sites":        f.readSites,
		"estimate":     f.readRequest,
		"walltime":     f.readRequest,
		"retries":      yamlfile.Into(&f.Retries, yamlfile.Between(0, maxRetries)),
		"checkpoint":   f.readCheckpoint,
		"speculate":    yamlfile.Into(&f.Speculate, yamlfile.TrueOrFalse),
		"co_allocate":  yamlfile.Into(&f.CoAllocate, yamlfile.TrueOrFalse),
		"max_failures": keep(&f.maxFailures),
		"resources":    f.readResources,
		"ranks":        f.readRanks,
		"exclusive":    f.readRequest,
	}
	maps.Copy(readers, more)
	hints := map[string]string{}
	for _, key := range []string{"cores", "memory", "gpus", "gpu_type", "nodes", "disk", "labels", "mem_bandwidth"} {
		hints[key] = fmt.Sprintf("write resources: {%s: ...}", key)
	}
	return yamlfile.Keys{Readers: readers, Hints: hints}
}

// finish reads what had to wait for the other keys, and checks all but the inputs.
func (f *stageFile) finish() error {
	err := f.resolveResources()
	if err == nil && f.here {
		err = workdir.Here(&f.Stage)
	}
	if err == nil && f.sweep != nil {
		err = f.readSweep(f.sweep)
	}
	if err == nil && f.maxFailures != nil {
		err = yamlfile.Into(&f.MaxFailures, f.parseMaxFailures)(f.maxFailures)
	}
	if err != nil {
		return err
	}
	if key, err := checkStage(f.Stage); err != nil {
		return f.findKey(key).Wrap(err)
	}
	if err := checkWords(f.Stage, f.usedNames(), f.sweep != nil); err != nil {
		return f.node.Find("command").Wrap(err)
	}
	f.notes = slices.Concat(f.notes, command.ScriptNotes(f.Script, sweep.Columns(f.Sweep)), envNotes(f.Env), listNotes(f.Sweep))
	return nil
}

// listInputs finds the inputs, and reads none of them.
func (f *stageFile) listInputs() error {
	if f.InPlace() {
		return nil
	}
	var patterns []inputPattern
	for _, item := range f.inputs {
		text, err := item.Text()
		if err != nil {
			return err
		}
		patterns = append(patterns, inputPattern{text, item.Wrap})
	}
	common := f.newCollector()
	own, err := findInputs(patterns, f.Sweep, common)
	if err == nil {
		own, err = f.addSweptFiles(own, common)
	}
	if err != nil {
		return err
	}
	if err := checkProgram(f.Command, common); err != nil {
		return f.node.Find("command").Wrap(err)
	}
	f.common, f.own = common, own
	return f.node.Find("inputs").Wrap(f.totals.addInputs(append(own, common)))
}

// loadInputs reads the container, and the inputs that listInputs has found.
func (f *stageFile) loadInputs(contents *checksumCache) error {
	if err := f.loadContainer(contents); err != nil {
		return err
	}
	if f.InPlace() {
		return f.leaveInputs()
	}
	return f.node.Find("inputs").Wrap(freezeInputs(&f.Stage, f.common, f.own, contents))
}

// keep gives a Reader that leaves a value for later.
func keep(target **yamlfile.Node) yamlfile.Reader {
	return func(n *yamlfile.Node) error {
		*target = n
		return nil
	}
}

func (f *stageFile) keepInputs(n *yamlfile.Node) error {
	f.inputs = n.Items()
	return nil
}

// readOutputs keeps an empty list distinct from a missing key. An empty list brings back no files, and a missing
// key brings back all.
func (f *stageFile) readOutputs(n *yamlfile.Node) error {
	err := yamlfile.Each(&f.Outputs, parseOutput)(n)
	if f.Outputs == nil {
		f.Outputs = []string{}
	}
	return err
}

func (f *stageFile) readCommand(n *yamlfile.Node) (err error) {
	if n.IsList() {
		f.Command, err = n.Texts()
		return err
	}
	return yamlfile.Into(&f.Command, command.Split)(n)
}

func (f *stageFile) readSweep(n *yamlfile.Node) error {
	if n.IsMap() {
		return f.readProduct(n)
	}
	name, err := n.Text()
	if err != nil || name == "" || sweep.IsRange(name) && !exists(locate(f.folder, name)) {
		return n.Errorf("give the name of a CSV file, or named parameters like {seed: 1..100, alpha: [0.1, 0.5]}")
	}
	if table, given := f.tables[name]; given {
		f.Sweep = api.Sweep{Columns: command.Respell(table.Columns, f.Script), Rows: table.Rows}
		return n.Wrap(sweep.Check(f.Sweep))
	}
	if err := f.newCollector().checkConfined(name); err != nil {
		return n.Wrap(err)
	}
	if table := locate(f.folder, name); exists(table) {
		if err := f.totals.addFile(table); err != nil {
			return n.Wrap(err)
		}
		f.notes, err = readTable(&f.Stage, table, f.usedNames())
		return err
	}
	return n.Wrap(notFound(f.folder, name))
}

func (f *stageFile) readProduct(n *yamlfile.Node) error {
	entries, err := n.Entries()
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSpace(entry.Key()))
	}
	for i, name := range command.Respell(names, f.Script) {
		axis, err := f.readAxis(name, entries[i])
		if err != nil {
			return err
		}
		if err := sweep.Check(api.Sweep{Product: []api.Axis{axis}}); err != nil {
			return entries[i].Wrap(err)
		}
		f.Sweep.Product = append(f.Sweep.Product, axis)
	}
	return nil
}

// readAxis reads a range, a list of values, a single value, or a pattern of files.
func (f *stageFile) readAxis(name string, n *yamlfile.Node) (api.Axis, error) {
	if n.IsMap() {
		return f.readFileAxis(name, n)
	}
	values, err := n.Texts()
	if err != nil {
		return api.Axis{}, err
	}
	if !n.IsList() && sweep.IsRange(values[0]) {
		numbers, err := sweep.ParseRange(values[0])
		return api.Axis{Name: name, Range: &numbers}, n.Wrap(err)
	}
	for i, item := range n.Items() {
		if sweep.IsRange(values[i]) && !item.IsQuoted() {
			return api.Axis{}, item.Errorf("a range cannot be inside a list; write %s without brackets, or in quotes if it is one value", values[i])
		}
	}
	return api.Axis{Name: name, Values: values}, nil
}

// parseTaskTime refuses zero, which the API takes for a time that was left out.
func parseTaskTime(text string) (units.Seconds, error) {
	duration, err := units.ParseDuration(text)
	if err == nil && duration == 0 {
		err = fmt.Errorf("%q is zero; give a longer time, or remove the line", text)
	}
	return units.Seconds(duration), err
}

// parseOutput cleans and checks a pattern, so that ./plots/ becomes plots.
func parseOutput(pattern string) (string, error) {
	if pattern != "" {
		pattern = path.Clean(pattern)
	}
	return pattern, checkOutput(pattern)
}

var percentage = lazy.Regexp(`^\s*(\d{1,3}(?:\.\d{1,9})?)\s*%\s*$`)

func (f *stageFile) parseMaxFailures(text string) (*int, error) {
	if match := percentage().FindStringSubmatch(text); match != nil {
		if share, _ := new(big.Rat).SetString(match[1]); share.Cmp(big.NewRat(100, 1)) <= 0 {
			share.Mul(share, big.NewRat(int64(sweep.Len(f.Sweep)), 100))
			return new(int(share.Num().Int64() / share.Denom().Int64())), nil
		}
	} else if count, err := yamlfile.Between(0, sweep.MaxTasks)(text); err == nil {
		return &count, nil
	}
	return nil, fmt.Errorf("%q is neither a count of tasks nor a percentage up to 100; write it like 5 or 10%%", text)
}

func (f *stageFile) readSites(n *yamlfile.Node) error {
	if slices.ContainsFunc(n.Items(), (*yamlfile.Node).IsMap) {
		return n.Errorf("this lists the names of sites; pass a grid file with --grid")
	}
	return yamlfile.Each(&f.Sites, parseSite)(n)
}

// listNotes warns of a list that lacks its brackets, which YAML takes for one value.
func listNotes(tasks api.Sweep) (notes []string) {
	for _, axis := range tasks.Product {
		if len(axis.Values) == 1 && strings.Contains(axis.Values[0], ", ") {
			notes = append(notes, fmt.Sprintf("%s has the one value %.40q; for several, put them in [ ]", axis.Name, axis.Values[0]))
		}
	}
	return notes
}
