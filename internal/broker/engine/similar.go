package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/instances"
)

const (
	// A site's predictor learns its weights from the site's latest siteJobs jobs.
	// A prediction is based on the account's latest ownJobs jobs of the program.
	siteJobs, ownJobs = 4000, 128
	// maxAdded is how many jobs addUser may add to a predictor before the predictor is rebuilt.
	maxAdded = 4 * siteJobs
	// maxPredictors limits how many sites' predictors are kept in memory.
	maxPredictors = 16
)

// sitePredictors caches a predictor for each site that has been asked about.
type sitePredictors struct {
	sync.Mutex
	bySite map[string]*sitePredictor
}

type sitePredictor struct {
	*instances.Predictor
	addedUsers map[string]bool
	addedJobs  int
}

func (p *sitePredictors) forget(site string) {
	p.Lock()
	defer p.Unlock()
	delete(p.bySite, site)
}

// predictFromSimilar predicts a task's runtime from the account's past jobs of the same name. It uses only the jobs
// at the site of the latest one. It also returns the jobs that the prediction is based on, by descending weight.
func (e *Engine) predictFromSimilar(ctx context.Context, s *core.Submission, stage api.NamedStage) (none predict.Prediction, behind []core.PastJob, _ error) {
	job := core.JobOf(s.Account, &stage.Stage, s.At)
	own, err := e.jobsOfSameName(ctx, s, job.Program, cmp.Or(stage.Name, s.Name))
	if err != nil || len(own) == 0 {
		return none, nil, err
	}
	latest := own[len(own)-1]
	own = slices.DeleteFunc(own, func(other core.PastJob) bool { return other.Site != latest.Site })
	if !slices.ContainsFunc(own, func(other core.PastJob) bool { return !other.Killed }) {
		return none, nil, nil
	}

	e.predictors.Lock()
	defer e.predictors.Unlock()
	site, err := e.sitePredictor(ctx, latest.Site)
	if err != nil {
		return none, nil, err
	}
	job.Account, job.Program = site.addUser(own), latest.Program
	// Predict would mix in the jobs of other accounts. Neighbours returns only this user's.
	neighbours := site.Neighbours(instanceOf(job))
	for _, neighbour := range neighbours {
		behind = append(behind, own[neighbour.ID-1])
	}
	return predict.Prediction{Expected: quantile(neighbours, 0.5), Upper: quantile(neighbours, 0.9)}, behind, nil
}

// quantile gives the weighted quantile of the runtimes that the neighbours suggest, or zero if there are none.
func quantile(neighbours []instances.Neighbour, share float64) (runtime time.Duration) {
	left := 0.0
	for _, neighbour := range neighbours {
		left += share * neighbour.Weight
	}
	byRuntime := func(a, b instances.Neighbour) int { return cmp.Compare(a.Suggests, b.Suggests) }
	for _, neighbour := range slices.SortedFunc(slices.Values(neighbours), byRuntime) {
		runtime, left = neighbour.Suggests, left-neighbour.Weight
		if left <= 0 {
			break
		}
	}
	return runtime
}

// addUser adds a synthetic user who has exactly these jobs, numbered from 1, and returns the user's name.
// The name starts with a slash, so it cannot be an account's.
func (p *sitePredictor) addUser(jobs []core.PastJob) (user string) {
	user = "/" + checksum.Of(fmt.Append(nil, jobs))
	if !p.addedUsers[user] {
		p.addedUsers[user], p.addedJobs = true, p.addedJobs+len(jobs)
		for i, job := range jobs {
			job.Account = user
			p.learn(job, int64(i+1))
		}
	}
	return user
}

// jobsOfSameName gives the account's past jobs of a program. If there are none, it gives the imported jobs that are
// named like the title. Only imported jobs match a title, because many unrelated stages share titles such as "app".
func (e *Engine) jobsOfSameName(ctx context.Context, s *core.Submission, program, title string) (jobs []core.PastJob, err error) {
	if program != "" {
		jobs, err = e.Store.JobsOfProgram(ctx, s.Account, program, ownJobs)
	}
	// A command's title is its first word, which may be only an interpreter.
	if err != nil || len(jobs) > 0 || title == program || title == "" || core.IsLauncher(title) {
		return jobs, err
	}
	jobs, err = e.Store.JobsOfProgram(ctx, s.Account, title, ownJobs)
	return slices.DeleteFunc(jobs, func(job core.PastJob) bool { return job.Application != 0 }), err
}

// sitePredictor gives a site's predictor, and builds it if needed. The caller holds the lock of e.predictors.
func (e *Engine) sitePredictor(ctx context.Context, name string) (*sitePredictor, error) {
	cache := &e.predictors
	if site := cache.bySite[name]; site != nil && site.addedJobs < maxAdded {
		return site, nil
	}
	jobs, err := e.Store.JobsOfSite(ctx, name, siteJobs)
	if err != nil {
		return nil, err
	}
	site := &sitePredictor{Predictor: instances.New(), addedUsers: map[string]bool{}}
	for _, job := range jobs {
		site.learn(job, 0)
	}
	if cache.bySite == nil || len(cache.bySite) == maxPredictors {
		cache.bySite = map[string]*sitePredictor{}
	}
	cache.bySite[name] = site
	return site, nil
}

func (p *sitePredictor) learn(job core.PastJob, id int64) {
	outcome := instances.Outcome{Runtime: job.Runtime.Duration(), Killed: job.Killed, ID: id}
	if job.Application != 0 {
		// The runtime of the broker's own job is scaled to speed 1, so an end computed from it could lie in the future.
		outcome.End = job.Submit
	}
	p.Learn(instanceOf(job), outcome)
}

func instanceOf(job core.PastJob) instances.Job {
	return instances.Job{
		User: job.Account, Program: job.Program, Queue: job.Queue, Cluster: job.Cluster,
		InputSize: job.InputSize, Cores: job.Cores, Request: job.Request.Duration(), Submit: job.Submit,
	}
}
