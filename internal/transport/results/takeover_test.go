package results

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

// rerunBroker has application 2, which reuses the results of application 1 in another order.
type rerunBroker struct {
	fakeBroker
	// failAfter is the first page that it does not give, by the task that it starts after. Zero is none.
	failAfter int
}

func (b *rerunBroker) Receipt(context.Context, string) (api.Receipt, error) {
	return api.Receipt{Status: api.Status{ID: "2", Origin: "later", Key: "key", Tasks: api.TaskCounts{Total: len(b.tasks)}}}, nil
}

func (b *rerunBroker) Tasks(ctx context.Context, id string, pick api.TaskQuery) (api.TaskPage, error) {
	if b.failAfter > 0 && pick.After >= b.failAfter {
		return api.TaskPage{}, errors.New("the broker is gone")
	}
	pick.Limit = 2
	return b.fakeBroker.Tasks(ctx, id, pick)
}

// reordered fetches five results, and gives an application that has some of them. Their files are not at its broker.
func reordered(t *testing.T, order ...int) (string, *rerunBroker) {
	folder, first, second := t.TempDir(), &fakeBroker{stored: map[string]string{}}, &rerunBroker{}
	for index := 1; index <= 5; index++ {
		file := small("out", fmt.Sprint("made by ", index))
		first.stored[checksumOf(file)] = string(file.Content)
		file.Checksum, file.Content = checksumOf(file), nil
		first.tasks = append(first.tasks, api.Task{Index: index, State: api.TaskDone, Files: []api.File{file}})
	}
	must(t, first.fetch(t, folder))
	for i, index := range order {
		task := first.tasks[index-1]
		task.Index, task.ReusedFrom = i+1, &api.Maker{Origin: "here", Application: "1", Index: index}
		second.tasks = append(second.tasks, task)
	}
	earlier, err := OpenEarlier(t.Context(), folder)
	must(t, err)
	defer earlier.Close()
	must(t, earlier.Announce("key"))
	return folder, second
}

func wantReordered(t *testing.T, folder string, b *rerunBroker) {
	t.Helper()
	_, err := Fetch(t.Context(), b, "2", folder)
	must(t, err)
	want := map[string]string{}
	for _, task := range b.tasks {
		want[fmt.Sprint(task.Index, "/out")] = fmt.Sprint("made by ", task.ReusedFrom.Index)
	}
	wantTaskFiles(t, folder, want)
	if aside, _ := filepath.Glob(filepath.Join(folder, "aside/*/tasks/*/out")); len(aside) != 5-len(b.tasks) {
		t.Errorf("%q are aside", aside)
	}
}

func TestAFetchThatStopsBetweenPagesIsTakenUp(t *testing.T) {
	folder, b := reordered(t, 5, 3, 1, 2)
	b.failAfter = 2
	if _, err := Fetch(t.Context(), b, "2", folder); err == nil {
		t.Fatal("it did not stop")
	}
	b.failAfter = 0
	wantReordered(t, folder, b)
}

func TestMovesThatWereCutShortAreCompleted(t *testing.T) {
	for made := range 4 {
		folder, b := reordered(t, 3, 1, 2, 4, 5)
		earlier, err := OpenEarlier(t.Context(), folder)
		must(t, err)
		must(t, os.MkdirAll(filepath.Join(folder, "aside/1/tasks"), 0o755))
		var moves []move
		for _, r := range earlier.Records()[:3] {
			moves = append(moves, earlier.records.relocate(r, 1, placeOf(r.Task)))
		}
		must(t, replaceJSON(earlier.writer.root, movesFile, moves))
		for _, m := range moves[:made] {
			must(t, earlier.writer.root.Rename(m.From, m.To.folder()))
		}
		earlier.Close()
		wantReordered(t, folder, b)
	}
}

func TestRecordsThatAreCutShortOrLeaveTheFolderAreSkipped(t *testing.T) {
	folder, b := reordered(t, 2, 1)
	var text strings.Builder
	leaving := &Record{Task: api.Task{Index: 9, State: api.TaskDone}, Files: []RecordedFile{{File: small("../../results.csv", "")}}}
	must(t, writeRecords(&text, []*Record{leaving}))
	good := read(t, folder, recordsFile)
	must(t, os.WriteFile(filepath.Join(folder, recordsFile), []byte(good+text.String()+good[:len(good)/2]), 0o644))
	wantReordered(t, folder, b)
	earlier, err := OpenEarlier(t.Context(), folder)
	must(t, err)
	defer earlier.Close()
	if len(earlier.Records()) != 5 {
		t.Errorf("there are %d records", len(earlier.Records()))
	}
}

func TestAFetchKeepsTheEditThatItReplaces(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	b.attempt(api.TaskDone, small("out", "made"))
	must(t, b.fetch(t, folder))
	name := filepath.Join(folder, "tasks/1/out")
	before, err := os.Stat(name)
	must(t, err)
	must(t, os.WriteFile(name, []byte("mine"), 0))
	must(t, os.Chtimes(name, before.ModTime(), before.ModTime()))
	receipt, err := Fetch(t.Context(), b, "1", folder)
	must(t, err)
	wantTaskFiles(t, folder, map[string]string{"1/out": "made"})
	if read(t, folder, "aside/1/yours/tasks/1/out") != "mine" || receipt.Aside == nil || receipt.Aside.Files != 1 {
		t.Errorf("it reports %+v", receipt.Aside)
	}
}

func TestWhatAFailedAttemptLeftBeforeThereWereRecordsGivesWay(t *testing.T) {
	folder, b := t.TempDir(), &fakeBroker{}
	for name, text := range map[string]string{
		markerFile: `{"id":"1","name":"","origin":"here"}`, provisionalFolder + "/1": `["stderr"]`, "tasks/1/stderr": "oops", "tasks/1/notes": "mine", csvFile: "old",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	b.attempt(api.TaskDone, small("stdout", "good"))
	must(t, b.fetch(t, folder))
	wantTaskFiles(t, folder, map[string]string{"1/stdout": "good", "1/notes": "mine"})
	if read(t, folder, "aside/1/tasks/1/stderr")+read(t, folder, "aside/1/"+csvFile) != "oopsold" {
		t.Error("they were not kept")
	}
}

func TestAReservationThatIsNotUsedLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	folder := filepath.Join(parent, "a", "b")
	reservation, err := Reserve(folder)
	must(t, err)
	_, err = Reserve(folder)
	wantUnusable(t, err, "another run")
	reservation.Release()
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Fatalf("left %v", entries)
	}
}
