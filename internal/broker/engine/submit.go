package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// These limit the length of the text that a request can put in an application's record.
const maxKey, maxPath = 200, 4096

// Quote prices an application, and spends nothing.
func (e *Engine) Quote(ctx context.Context, account market.Account, request api.Submission) (api.Quote, error) {
	submission, err := e.prepare(ctx, account, request)
	if err != nil {
		return api.Quote{}, err
	}
	return e.quote(ctx, submission, planning.Quote)
}

// Requote prices what is left of an application.
func (e *Engine) Requote(ctx context.Context, id core.ApplicationID) (api.Quote, error) {
	app, err := e.Record(ctx, id)
	if err == nil {
		err = e.awaitOffers(ctx, app.Grid)
	}
	if err != nil {
		return api.Quote{}, err
	}
	snapshot, err := ask(ctx, e, func(c *core.Core, now time.Time) (planning.Snapshot, error) { return c.Review(now, id) })
	if err != nil {
		return api.Quote{}, err
	}
	quote, err := planning.Quote(snapshot)
	quote.ID, quote.Budget, quote.Spent = id.String(), app.Budget, new(snapshot.Spent)
	for _, stage := range app.Stages {
		quote.Reused += stage.Reused
	}
	return quote, err
}

// Submit admits an application whose inputs have been uploaded, unless its limits cannot be kept.
func (e *Engine) Submit(ctx context.Context, account market.Account, request api.Submission) (api.Status, error) {
	submission, err := e.prepare(ctx, account, request)
	if err != nil {
		return api.Status{}, err
	}
	e.cleaning.RLock()
	defer e.cleaning.RUnlock()
	// The application is kept as a file, since a sweep may be too large for a row.
	definition, sum, err := encodeDefinition(submission.Application)
	if err != nil {
		return api.Status{}, err
	}
	submission.Definition = sum
	if requested := submission.Application; len(requested.Reused) > 0 {
		// A repeat finds the folder in another state, and so may reuse other tasks.
		requested.Reused = nil
		_, submission.Requested, _ = encodeDefinition(requested) // The whole has just been encoded.
	}
	earlier, err := ask(ctx, e, func(c *core.Core, _ time.Time) (core.Application, error) {
		id, err := c.FindByKey(submission)
		if id == 0 {
			return core.Application{}, cmp.Or(err, c.CheckApplicationQuota(account))
		}
		return c.Record(id)
	})
	if err == nil && earlier.ID == 0 {
		err = e.admit(ctx, submission, units.Bytes(definition.Len()))
	}
	// A repeated submission stores the definition again, which repairs a damaged file, unless a cleaning has replaced that.
	if err == nil && earlier.EnvHashes == nil {
		err = e.Files.Definitions().Put(submission.Definition, definition.Reader())
		e.definitions.add(submission.Definition, &submission.Application)
	}
	if err != nil {
		return api.Status{}, err
	}
	return ask(context.WithoutCancel(ctx), e, func(c *core.Core, now time.Time) (api.Status, error) {
		id, err := c.Submit(submission)
		if err != nil {
			return api.Status{}, err
		}
		e.attendRequest(ctx, c, id)
		return c.Status(now, id)
	})
}

func invalid(err error) error { return &api.Error{Code: api.CodeInvalid, Message: err.Error()} }

// prepare checks a request, and looks up what is known of its program.
func (e *Engine) prepare(ctx context.Context, account market.Account, request api.Submission) (*core.Submission, error) {
	if err := e.awaitOffers(ctx, core.GridID(request.Grid)); err != nil {
		return nil, err
	}
	s, err := newSubmission(account, request)
	if err == nil {
		err = e.awaitAnswers(ctx, s)
	}
	if err == nil {
		_, err = e.loadEvidence(ctx, s)
	}
	return s, err
}

// newSubmission checks a request, and turns it into a submission.
func newSubmission(account market.Account, request api.Submission) (*core.Submission, error) {
	if err := application.Check(request.Application); err != nil {
		return nil, invalid(err)
	}
	if err := application.CheckReused(&request.Application); err != nil {
		return nil, invalid(err)
	}
	if request.Measure {
		if err := application.CheckMeasurable(request.Application); err != nil {
			return nil, invalid(err)
		}
	}
	source := request.Source
	if len(strings.Join(source.Command, " ")) > maxPath {
		source = api.Source{} // Too long to store with every change. A retry then cannot read the source again.
	}
	if len(request.Key) > maxKey || max(len(request.Out), len(source.File), len(source.Folder), len(source.Sweep), len(source.Commands)) > maxPath {
		return nil, invalid(fmt.Errorf("a key has at most %d bytes, and a path %d", maxKey, maxPath))
	}
	algorithm, err := ga.ParseAlgorithm(request.Algorithm)
	if err != nil {
		return nil, invalid(err)
	}
	s := &core.Submission{
		Application: request.Application, Account: account, Grid: core.GridID(request.Grid),
		Algorithm: algorithm, Key: request.Key, Out: request.Out, Source: source, Measure: request.Measure, At: now(),
	}
	for _, stage := range s.AllStages() {
		program, err := programOf(account, stage)
		if err != nil {
			return nil, err
		}
		s.Programs = append(s.Programs, program)
	}
	return s, nil
}

// variety gives what sets a stage's tasks apart from others of the same command: the keys by which they differ in shape,
// or the programs of a list of commands.
func variety(stage api.Stage) (words []string) {
	for _, line := range application.ListedCommands(stage) {
		words = append(words, core.ProgramName(strings.Fields(line)))
	}
	for _, key := range []string{"cores", "cores_per_node", "nodes", "ranks", "exclusive", "gpus"} {
		if text, own := stage.PerTask[key]; own {
			words = append(words, key+": "+text)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// programOf hashes all that decides how long a stage's task takes, except its parameter values and its cluster.
// The hash includes the account, so that no account can see the parameters of another's runs.
func programOf(account market.Account, stage api.NamedStage) (core.Program, error) {
	if stage.Batch != nil {
		stage.Command = stage.Batch.Arguments
	}
	text, err := json.Marshal(struct {
		Account    market.Account
		Command    []string
		Script     string
		Parameters []string
		Inputs     []api.Input
		Cores      int
		Spread     api.Spread        `json:",omitzero"`
		After      []string          `json:",omitempty"`
		Env, Setup map[string]string `json:",omitempty"`
		GPUs       int               `json:",omitempty"`
		Workdir    map[string]string `json:",omitempty"`
		Container  api.Container     `json:",omitzero"`
		Variety    []string          `json:",omitempty"`
	}{account, stage.Command, stage.Script, sweep.Columns(stage.Sweep), stage.Inputs, max(stage.Resources.Cores, 1), stage.Spread, stage.Sources(), stage.Env, stage.Setup, stage.Resources.GPUs, stage.Workdir, stage.Container, variety(stage.Stage)})
	return core.Program(checksum.Of(text)), err
}

func (e *Engine) quote(ctx context.Context, s *core.Submission, price func(planning.Snapshot) (api.Quote, error)) (api.Quote, error) {
	if deadline := s.Deadline.From(s.At); !deadline.IsZero() && !deadline.After(s.At) {
		return api.Quote{}, invalid(fmt.Errorf("the deadline %s has passed", deadline.Format(time.RFC3339)))
	}
	snapshot, err := ask(ctx, e, func(c *core.Core, _ time.Time) (planning.Snapshot, error) { return c.Preview(s), nil })
	if err != nil {
		return api.Quote{}, err
	}
	if err := cmp.Or(checkSiteNames(s, snapshot.Sites), checkGPUTypes(s, snapshot.Sites)); err != nil {
		return api.Quote{}, invalid(err)
	}
	if snapshot, err = e.place(ctx, s, snapshot); err != nil {
		return api.Quote{}, err
	}
	if len(snapshot.Stages) == 0 {
		price = planning.QuoteNothing
	}
	quote, err := price(snapshot)
	quote.Budget = s.TotalBudget()
	for _, batch := range s.Reused {
		for _, span := range batch.Tasks {
			quote.Reused += span[1] - span[0] + 1
		}
	}
	return quote, err
}

// admit refuses a submission whose budget or deadline cannot be kept, whose inputs are missing, or whose
// definition, of some size, does not fit in its account's quota. It puts the quote in s.
func (e *Engine) admit(ctx context.Context, s *core.Submission, size units.Bytes) error {
	quote, err := e.quote(ctx, s, planning.Admit)
	if err != nil {
		return err
	}
	// A sample is taken to find out whether the limits can be kept.
	if !quote.Feasible && !s.Measure {
		return &api.Error{Code: api.CodeInfeasible, Message: quote.Reason, Quote: &quote}
	}
	s.Quote = quote
	if err := e.checkUploaded(s.Account, &s.Application); err != nil {
		return err
	}
	if err := e.claimStorage(ctx, s.Account, size+recordSize); err != nil {
		return err
	}
	return e.storeReused(s)
}

func (e *Engine) checkUploaded(account market.Account, app *api.Application) error {
	bucket := e.Files.Inputs(string(account))
	for input := range application.NeededInputs(app) {
		if size, there := bucket.Size(input.Checksum); !input.Mode.IsDir() && (!there || size != input.Size) {
			// A truncated file may be too large to check within files.CheckTime. This longer check marks it as damaged,
			// so the client is asked to upload it again.
			_, _ = bucket.Check(input.Checksum, time.Now().Add(time.Hour))
			return invalid(fmt.Errorf("the input %q has not been uploaded, or has another size", input.Path))
		}
	}
	return nil
}

// checkSiteNames refuses a misspelt site, which would otherwise be silently unused or lack its setup.
// A setup or a workdir may name a site of another grid, so its name is refused only if it is close to a name in this grid.
func checkSiteNames(s *core.Submission, known []planning.Site) error {
	var names []string
	for _, site := range known {
		names = append(names, site.Name)
	}
	for _, name := range s.SiteBudgets.Sites() {
		if len(names) > 0 && !slices.Contains(names, name) {
			return fmt.Errorf("budget: there is no site %.64q; the sites are %s", name, strings.Join(names, ", "))
		}
	}
	for _, stage := range s.AllStages() {
		for _, name := range stage.Sites {
			if len(names) > 0 && !slices.Contains(names, name) {
				return fmt.Errorf("sites: there is no site %q; %s", name, spelling.Suggest(name, names, "%q"))
			}
		}
		if err := cmp.Or(checkSitesOf("setup", stage.Setup, names), checkSitesOf("workdir", stage.Workdir, names)); err != nil {
			return err
		}
	}
	return nil
}

func checkSitesOf(key string, bySite map[string]string, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		nearest, near := spelling.Nearest(name, known)
		if _, listed := bySite[nearest]; near && !listed && name != api.AnySite {
			return fmt.Errorf("%s: there is no site %q; did you mean %q?", key, name, nearest)
		}
	}
	return nil
}
