package predict_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/predict"
)

func stored(t *testing.T, history *predict.History) string {
	t.Helper()
	data, err := json.Marshal(history)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func loaded(t *testing.T, text string) *predict.History {
	t.Helper()
	var history predict.History
	if err := json.Unmarshal([]byte(text), &history); err != nil {
		t.Fatal(err)
	}
	return &history
}

func numbered(i int) predict.Run {
	return predict.Run{Parameters: []string{strconv.Itoa(i)}, Cluster: "a", Runtime: time.Duration(i), Cut: i%7 == 0}
}

// Stores hold this text, so every later release must read it.
const version1 = `{"version":1,"added":2,"latest":[` +
	`{"parameters":["100","é, \"lu\""],"cluster":"lyon/nova","speed":1.5,"runtime":"1m2.000000003s"},` +
	`{"cluster":"nancy/gros","speed":1,"runtime":"1h0m0s","cut":true}]}`

func TestTheStoredFormIsStable(t *testing.T) {
	made := historyOf(
		predict.Run{Parameters: []string{"100", `é, "lu"`}, Cluster: "lyon/nova", Speed: 1.5, Runtime: 62*time.Second + 3},
		predict.Run{Cluster: "nancy/gros", Runtime: time.Hour, Cut: true},
	)
	for _, history := range []*predict.History{made, loaded(t, version1)} {
		if got := stored(t, history); got != version1 {
			t.Errorf("got  %s\nwant %s", got, version1)
		}
	}
}

func TestACopyGoesOnAsTheOriginalWould(t *testing.T) {
	for _, before := range []int{0, 1, 95, 96, 97, 200, 384, 385, 5000} {
		original := historyOf()
		for i := range before {
			original.Add(numbered(i))
		}
		text := stored(t, original)
		reloaded, clone := loaded(t, text), original.Clone()
		for _, history := range []*predict.History{reloaded, clone, original} {
			if stored(t, history) != text {
				t.Fatalf("after %d runs, a copy differs or shares its runs", before)
			}
			for i := range 500 {
				history.Add(numbered(before + i))
			}
		}
		if want := stored(t, original); stored(t, reloaded) != want || stored(t, clone) != want {
			t.Errorf("after %d runs, a copy went another way", before)
		}
	}
}

func TestADamagedHistoryIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"version":1`, `"version":2`, "version 2"},
		{`"added":2`, `"added":3`, "damaged"},
		{`"added":2`, `"added":-2`, "damaged"},
		{`"1h0m0s"`, `"soon"`, "damaged"},
		{`"added":2`, `"added":"two"`, "reading a history"},
	} {
		history := loaded(t, version1)
		err := json.Unmarshal([]byte(strings.Replace(version1, c.old, c.new, 1)), history)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want %q", c.new, err, c.want)
		}
		if stored(t, history) != version1 {
			t.Errorf("%s: the refused text changed the history", c.new)
		}
	}
}

func TestAHistoryStaysSmallAndRemembersTheWholeSweep(t *testing.T) {
	s, rng, history := sweep{linear, logNormal(0.05)}, seeded(1), historyOf()
	for size := range 100_000 {
		history.Add(s.run(rng, 1+size))
	}
	if size := len(stored(t, history)); history.Len() != 384 || size > 50_000 {
		t.Errorf("it keeps %d runs in %d bytes", history.Len(), size)
	}
	model := predict.Fit(predict.Evidence{Past: history})
	for _, size := range []int{2000, 50_000, 100_000} {
		wantNear(t, model.Predict(s.run(rng, size).Parameters).Expected, seconds(linear(float64(size), 0)), 0.05)
	}
}

func TestLongValuesAreToldApartButNotKept(t *testing.T) {
	text, history := strings.Repeat("ACGT", 2500), historyOf()
	times := map[string]time.Duration{text + "A": time.Minute, text + "C": time.Hour}
	for range 20 {
		for value, runtime := range times {
			history.Add(predict.Run{Parameters: []string{value}, Runtime: runtime})
		}
	}
	if size := len(stored(t, history)); size > len(text) {
		t.Errorf("it takes %d bytes", size)
	}
	model := predict.Fit(predict.Evidence{Past: history})
	for value, runtime := range times {
		wantNear(t, model.Predict([]string{value}).Expected, runtime, 0.02)
	}
}

func BenchmarkAdd(b *testing.B) {
	history, run := historyOf(), numbered(1)
	for b.Loop() {
		history.Add(run)
	}
}
