package store

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/predict"
)

func TestAJobIsAddedOnceAndFoundByItsAccountAlone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s, jobs := open.leading(t), make([]core.PastJob, jobsPerTransaction+50)
		for i := range jobs {
			jobs[i].Account, jobs[i].Program, jobs[i].Site, jobs[i].Submit = "lab", oddText, "a", time.Unix(int64(i), 0).UTC()
		}
		for _, step := range []struct{ sent, added int }{{10, 10}, {len(jobs), len(jobs) - 10}, {len(jobs), 0}} {
			added, err := s.AddJobs(t.Context(), jobs[:step.sent])
			check(t, err)
			same(t, "added", added, step.added)
		}
		own, err := s.JobsOfProgram(t.Context(), "lab", oddText, 3)
		check(t, err)
		same(t, "the account's latest", own, jobs[len(jobs)-3:])
		others, err := s.JobsOfProgram(t.Context(), "Lab", oddText, 3)
		check(t, err)
		same(t, "another account's", len(others), 0)
		atSite, err := s.JobsOfSite(t.Context(), "a", 3)
		check(t, err)
		same(t, "the site's latest", atSite, own)
	})
}

func TestALineageLeadsToItsLatestProgram(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, open opener) {
		s, lineage, history := open.leading(t), core.Lineage{Account: "lab", Script: oddText}, &predict.History{}
		for _, program := range []core.Program{"old", "new"} {
			history.Add(predict.Run{Runtime: time.Minute})
			check(t, s.Commit(t.Context(), time.Now(), core.Changes{
				Histories: map[core.Program]*predict.History{program: history}, Lessons: []core.Lesson{{Lineage: lineage, Program: program}},
			}))
		}
		latest, err := s.LatestHistory(t.Context(), lineage)
		check(t, err)
		same(t, "runs", latest.Len(), 2)
		none, err := s.LatestHistory(t.Context(), core.Lineage{Account: "other", Script: oddText})
		check(t, err)
		same(t, "another account's runs", none.Len(), 0)
	})
}
