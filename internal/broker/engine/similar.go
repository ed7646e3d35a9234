package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/instances"
)

const (
	// A site's predictor learns its weights from the site's latest siteJobs, and predicts from the latest ownJobs of a program.
	siteJobs, ownJobs = 4000, 128
	// maxLent is how many jobs a predictor takes in for questions before it is made anew.
	maxLent = 4 * siteJobs
	// maxPredictors bounds their memory.
	maxPredictors = 16
)

// sitePredictors has the predictors of the sites that have been asked about.
type sitePredictors struct {
	sync.Mutex
	bySite map[string]*sitePredictor
}

type sitePredictor struct {
	*instances.Predictor
	borrowers map[string]bool
	lent      int
}

func (p *sitePredictors) forget(site string) {
	p.Lock()
	defer p.Unlock()
	delete(p.bySite, site)
}

// similar predicts a stage's task from its account's jobs of the same name, at the site of the latest.
// It gives those that count, the weightiest first.
func (e *Engine) similar(ctx context.Context, s *core.Submission, stage api.NamedStage) (none predict.Prediction, behind []core.PastJob, _ error) {
	job := core.JobOf(s.Account, &stage.Stage, s.At)
	own, err := e.namesakes(ctx, s, job.Program, cmp.Or(stage.Name, s.Name))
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
	job.Account, job.Program = site.lend(own), latest.Program
	// The predictor's own answer gives other accounts a say. Its neighbours are one user's.
	neighbours := site.Neighbours(instanceOf(job))
	for _, neighbour := range neighbours {
		behind = append(behind, own[neighbour.ID-1])
	}
	return predict.Prediction{Expected: quantile(neighbours, 0.5), Upper: quantile(neighbours, 0.9)}, behind, nil
}

// quantile is what a share of the neighbours, by weight, suggest at most. With none it is zero.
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

// lend gives a user who has these jobs and no other, numbered from 1. No account can have its name.
func (p *sitePredictor) lend(jobs []core.PastJob) (user string) {
	user = "/" + files.Checksum(fmt.Append(nil, jobs))
	if !p.borrowers[user] {
		p.borrowers[user], p.lent = true, p.lent+len(jobs)
		for i, job := range jobs {
			job.Account = user
			p.learn(job, int64(i+1))
		}
	}
	return user
}

// namesakes gives the account's jobs of a program, or else those that it has imported under a title.
// Titles such as "app" are too common to tell the broker's own stages apart.
func (e *Engine) namesakes(ctx context.Context, s *core.Submission, program, title string) (jobs []core.PastJob, err error) {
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

// sitePredictor needs the lock of the predictors.
func (e *Engine) sitePredictor(ctx context.Context, name string) (*sitePredictor, error) {
	cache := &e.predictors
	if site := cache.bySite[name]; site != nil && site.lent < maxLent {
		return site, nil
	}
	jobs, err := e.Store.JobsOfSite(ctx, name, siteJobs)
	if err != nil {
		return nil, err
	}
	site := &sitePredictor{Predictor: instances.New(), borrowers: map[string]bool{}}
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
		// Its time is at speed 1, and so could put its end in the future.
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
