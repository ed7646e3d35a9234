package workload

import (
	"maps"
	"strings"
	"testing"
)

const sacctDump = `JobID|JobName|User|Partition|Submit|Start|End|Elapsed|Timelimit|NNodes|NCPUS|ReqMem|State
sacct: error: Unknown type ArrayJobId: 14
12|a|b|bob|long|2026-01-01T00:01:00|2026-01-01T00:01:30|2026-01-02T00:01:30|1-00:00:00|UNLIMITED|2|8|4Gn|CANCELLED by 5
10_1|fit|ada|main|2026-01-01T00:00:00|2026-01-01T00:00:10|2026-01-01T00:02:00|01:40|01:00:00|1|2|4G|COMPLETED
10_1.batch|batch|||2026-01-01T00:00:10|2026-01-01T00:00:10|2026-01-01T00:02:00|01:40||1|2||COMPLETED
JobID|JobName|User|Partition|Submit|Start|End|Elapsed|Timelimit|NNodes|NCPUS|ReqMem|State
10_1|fit|ada|main|2026-01-01T00:00:00|2026-01-01T00:00:10|2026-01-01T00:02:00|01:40|01:00:00|1|2|4G|COMPLETED
13|fit|ada|main|1767225780|1767225780|1767225785|00:00:05|10:00|1|1|100Mc|TIMEOUT
14|fit|ada|main|2026-01-01T00:04:00|2026-01-01T00:04:00|Unknown|00:10|10:00|1|1|0?|RUNNING
15|fit|ada|main|2026-01-01T00:04:00|None|2026-01-01T00:05:00|00:00|10:00|1|2K|0?|CANCELLED by 5
`

const oarFullDump = `{
 "10": {"state": "Error", "owner": "bob", "command": "b", "queue": "q", "walltime": "60", "exit_code": null,
  "submissionTime": "1000", "startTime": "1020", "stopTime": "1080", "assigned_resources": ["3"]},
 "9": {"state": "Terminated", "owner": "ada", "command": "a", "queue": "q", "walltime": 120, "exit_code": 0,
  "submissionTime": 1000, "startTime": 1010, "stopTime": 1030, "assigned_resources": [1, 2]},
 "11": {"state": "Error", "submissionTime": 1000, "startTime": 0, "stopTime": 1001, "assigned_resources": []},
 "12": {"state": "Waiting"}}
`

const oarGanttDump = `{"dead_resources": {},
 "resources": [{"resource_id": "1", "type": "default"}, {"resource_id": 2, "type": "default"}, {"resource_id": 3, "type": "licence"}],
 "jobs": {"5": {"state": "Terminated", "user": "ada", "command": "a", "queue_name": "q", "walltime": 95,
   "submission_time": 1000, "start_time": 1005, "stop_time": 1015, "resource_id": [1, 3]},
  "6": {"state": "Running", "submission_time": 1000, "start_time": 1005, "stop_time": 1100, "resource_id": [2]}}}
`

func importText(text string) (h History, log string, err error) {
	var written strings.Builder
	if h, err = fromText(text, importHistory); err == nil {
		err = h.WriteSWF(&written)
	}
	return h, written.String(), err
}

func TestImportTurnsDumpsIntoSWF(t *testing.T) {
	for _, c := range []struct {
		dump, header, jobs string
		leftOut            map[string]int
	}{
		{sacctDump, "; UnixStartTime: 1767225600\n; MaxProcs: 10\n", `
1 0 10 100 2 -1 -1 2 3600 2097152 1 1 -1 1 1 -1 -1 -1
2 60 30 86400 8 -1 -1 8 -1 1048576 5 2 -1 2 2 -1 -1 -1
3 180 0 5 1 -1 -1 1 600 102400 0 1 -1 1 1 -1 -1 -1
`, map[string]int{jobStep: 1, repeated: 1, unfinished: 1, neverStarted: 1}},
		{"jobidraw|submit|start|end|TimelimitRaw|ncpus|\n1|100|110|130|2|3|\n1|140|150|160|2|3|\n", "; MaxProcs: 3\n", `
1 0 10 20 3 -1 -1 3 120 -1 -1 -1 -1 -1 -1 -1 -1 -1
2 40 10 10 3 -1 -1 3 120 -1 -1 -1 -1 -1 -1 -1 -1 -1
`, nil},
		{oarFullDump, "; MaxProcs: 3\n", `
1 0 10 20 2 -1 -1 2 120 -1 1 1 -1 1 1 -1 -1 -1
2 0 20 60 1 -1 -1 1 60 -1 0 2 -1 2 1 -1 -1 -1
`, map[string]int{unfinished: 1, neverStarted: 1}},
		{oarGanttDump, "; MaxProcs: 2\n", "\n1 0 5 10 1 -1 -1 1 95 -1 1 1 -1 1 1 -1 -1 -1\n", map[string]int{unfinished: 1}},
	} {
		for form, text := range savedForms(c.dump) {
			h, log, err := importText(text)
			if err != nil || !strings.Contains(log, c.header) || !strings.HasSuffix(log, c.jobs) || !maps.Equal(h.LeftOut, c.leftOut) {
				t.Errorf("%.20q, %s, left out %v: %v\n%s", c.dump, form, h.LeftOut, err, log)
			}
		}
	}
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	const header = "JobID|Submit|Start|End|NCPUS\n"
	for dump, want := range map[string][]string{
		"":                              {sacctCommand, oarstatCommand},
		"JobID  JobName\n-----  ------": {sacctCommand},
		"sacct: fatal: no database\n":   {"no header", sacctCommand},
		"JobID|State|End\n":             {"f:1: the header lacks Submit, Start, NCPUS", sacctCommand},
		header + "1|1|2|3\n":            {"f:2: this line has 4 columns"},
		header + "1|1|2|3|4|5\n":        {"f:2: this line has 6 columns"},
		header + "1|01/02/26|2|3|4\n":   {`f:2: Submit is "01/02/26"`, sacctCommand},
		header + "1|1|2|3|many\n":       {`f:2: NCPUS is "many"`},
		header + "1|1|2|3|1.000\n":      {`f:2: NCPUS is "1.000"`},
		header + "Total|1|2|3|4\n":      {`f:2: JobID is "Total"`},
		batsimText:                      {"sim replay"},
		`{"name": "x"}`:                 {"f:1: unexpected string", oarstatCommand},
		`{"7": {"state": "Terminated", "startTime": 5, "submissionTime": 1}}`:                {`job "7": it has no stop time`, oarstatCommand},
		`{"7": {"state": "Terminated", "startTime": 5, "submissionTime": 1, "stopTime": 6}}`: {"no list of resources", oarstatCommand},
	} {
		_, _, err := importText(dump)
		wantError(t, err, want...)
	}
}

func FuzzWhatIsImportedLoads(f *testing.F) {
	for _, dump := range []string{sacctDump, oarFullDump, oarGanttDump} {
		f.Add(dump)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		h, log, err := importText(dump)
		if err != nil || h.Jobs == 0 {
			return
		}
		w, err := loadText(log, maxCores)
		if err != nil || len(w.Jobs)+w.Dropped[noRunTime] != h.Jobs {
			t.Fatalf("%d jobs load as %+v, %v", h.Jobs, w, err)
		}
		checkReplayable(t, w)
	})
}
