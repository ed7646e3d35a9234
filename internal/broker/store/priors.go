package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// jobsPerTransaction bounds how long a commit waits behind an import.
const jobsPerTransaction = 250

// PutProfile stores the model of an account's program, in place of any before it.
func (s *Store) PutProfile(ctx context.Context, account market.Account, program core.Program, model *hybrid.Model) error {
	return s.putRecord(ctx, profilesTable(), string(program), model, string(account))
}

// Profile gives the model of a program, or nil.
func (s *Store) Profile(ctx context.Context, program core.Program) (*hybrid.Model, error) {
	return readRecord[*hybrid.Model](ctx, s.db, `SELECT record FROM profiles WHERE program = ?`, string(program))
}

// LatestHistory gives the past runs of the version of a program that ran last, or nil. A lineage names all versions of a program.
func (s *Store) LatestHistory(ctx context.Context, lineage core.Lineage) (*predict.History, error) {
	program, err := readRecord[core.Program](ctx, s.db, `SELECT record FROM lineages WHERE id = ?`, digest(lineage))
	if err != nil || program == "" {
		return nil, err
	}
	return s.History(ctx, program)
}

// AddJobs stores past jobs in small transactions, and returns how many were new.
func (s *Store) AddJobs(ctx context.Context, jobs []core.PastJob) (added int, err error) {
	for slice := range slices.Chunk(jobs, jobsPerTransaction) {
		var ids []any
		for _, job := range slice {
			if id := any(jobID(job)); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		known := 0
		if err := s.write(ctx, func(tx *sql.Tx) error {
			query := `SELECT COUNT(*) FROM past_jobs WHERE id IN ` + placeholders(len(ids))
			if err := tx.QueryRowContext(ctx, query, ids...).Scan(&known); err != nil {
				return err
			}
			w := s.rowWriter(ctx, tx, pastJobsTable())
			for _, job := range slice {
				writeJob(w, job)
			}
			return w.flush()
		}); err != nil {
			return added, err
		}
		added += len(ids) - known
	}
	return added, nil
}

// JobsOfProgram gives an account's latest jobs of a program's name, in order of submission.
func (s *Store) JobsOfProgram(ctx context.Context, account market.Account, name string, limit int) ([]core.PastJob, error) {
	return s.latestJobs(ctx, `account = ? AND program = ?`, string(account), name, limit)
}

// JobsOfSite gives a site's latest jobs, in order of submission.
func (s *Store) JobsOfSite(ctx context.Context, site string, limit int) ([]core.PastJob, error) {
	return s.latestJobs(ctx, `site = ?`, site, limit)
}

func (s *Store) latestJobs(ctx context.Context, condition string, args ...any) ([]core.PastJob, error) {
	jobs, err := readRecords[core.PastJob](ctx, s.db, `SELECT record FROM past_jobs WHERE `+condition+` ORDER BY submit_s DESC, id DESC LIMIT ?`, args...)
	slices.Reverse(jobs)
	slices.SortStableFunc(jobs, func(a, b core.PastJob) int { return a.Submit.Compare(b.Submit) })
	return jobs, err
}

// jobID gives a job's key. The key stays the same when a stage is retried, or when a job is imported again,
// even under another site's name. So no job is stored twice.
func jobID(job core.PastJob) string {
	if job.Application != 0 {
		return digest([]int64{int64(job.Application), int64(job.Stage)})
	}
	job.Submit = job.Submit.UTC()
	return digest(job.PastJob)
}

// digest hashes a record into a short key.
func digest(record any) string {
	text, _ := json.Marshal(record) // What cannot be marshalled fails when it is stored.
	return checksum.Of(text)[:32]
}

func writeJob(w *rowWriter, job core.PastJob) {
	w.add(jobID(job), job.Account, job.Program, job.Site, job.Submit.Unix(), w.json(job))
}

func writePastJobs(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, lesson := range changes.Lessons {
		writeJob(w, lesson.Job)
	}
}

func writeLineages(w *rowWriter, _ time.Time, changes core.Changes) {
	for _, lesson := range changes.Lessons {
		w.add(digest(lesson.Lineage), w.json(lesson.Program))
	}
}
