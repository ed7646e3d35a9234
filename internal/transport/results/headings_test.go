package results

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestAParameterNamedAsAColumnOfTheResultsIsKeptBesideIt(t *testing.T) {
	folder := t.TempDir()
	b := &stagedBroker{columns: [][]string{{"index", "State", "stage", "site", "param.site", "result.x"}}}
	b.tasks = []api.Task{{Index: 1, Values: []string{"ACGT", "Ohio", "larva", "gut", "skin", "7"}, State: api.TaskWaiting}}
	_, err := Fetch(t.Context(), b, "1", folder)
	must(t, err)
	rows, err := csv.NewReader(strings.NewReader(read(t, folder, csvFile))).ReadAll()
	must(t, err)
	got := map[string]string{}
	for i, heading := range rows[0] {
		got[heading] = rows[1][i]
	}
	for heading, want := range map[string]string{
		"index": "1", "state": "waiting", "param.index": "ACGT", "param.State": "Ohio", "param.stage": "larva",
		"param.param.site": "gut", "param.site": "skin", "param.result.x": "7",
	} {
		if got[heading] != want || len(got) != len(rows[0]) {
			t.Errorf("%s is not %q in %q", heading, want, rows)
		}
	}
	if lines := read(t, folder, jsonlFile); !strings.HasPrefix(lines, `{"param.index":"ACGT",`) {
		t.Errorf("the lines are %s", lines)
	}
}
