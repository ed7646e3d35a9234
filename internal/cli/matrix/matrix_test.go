package matrix

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gridbroker/gridbroker/ga"
)

func TestLayoutsGiveTheSameMatrix(t *testing.T) {
	want := Matrix{{1, 0}, {2.5, 30}}
	for _, text := range []string{
		"2 2\n1\n0\n2.5\n30\n",
		"2 2 0\n1 0\n2.5 30",
		"\ufeff2 2\r\n1\t-0\r\n\r\n2.50\t3e1\r\n\r\n",
		"\n  2 2 hihi \r+1 0.0 2.5 30\r",
	} {
		if got, err := read("m", iotest.OneByteReader(strings.NewReader(text))); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestErrorsSayWhere(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "m:1: the file is empty",
		"2\n1 2\n":                "m:1: the first line must be",
		"1.5 2\n":                 `not "1.5 2"`,
		"0 2\n":                   "m:1: the first line must be",
		"1 2 3 4\n":               "m:1: the first line must be",
		"2 2\n1 2\n3\n":           "m:3: the file ends after 3 of its 2 x 2 times, before that of task 1 on machine 1",
		"2 2\r\n1 2\r\n-3 4\r\n":  `m:3: the time of task 1 on machine 0 (both from 0): "-3" is not a number from 0`,
		"1 2\n1\nNaN\n":           `m:3: the time of task 0 on machine 1 (both from 0): "NaN"`,
		"1 1\ninf\n":              `m:2: the time of task 0 on machine 0 (both from 0): "inf"`,
		"1 1\n1e999\n":            `"1e999" is not a number`,
		"1 1\n1,5\n":              "write decimals with a point",
		"1 1\n1\n\n2\n":           "m:4: there are more than the 1 x 1 times",
		"1000000 100\n":           "m:1: the file ends after 0 of its 1000000 x 100 times",
		"1000000 101\n":           "m:1: 1000000 x 101 is past the limit",
		"99999999999999999999 2 ": "past the limit",

		"1 1\n" + strings.Repeat("1", 1<<17): "m:2: this is not a matrix",
	} {
		if _, err := read("m", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, want %q", text, err, want)
		}
	}
}

func TestTimesAreReadAsTheStandardLibraryReadsThem(t *testing.T) {
	const letters = "01234567890123456789012345678901234567899999..e-/:"
	rng := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		word := make([]byte, 1+rng.IntN(18))
		for i := range word {
			word[i] = letters[rng.IntN(len(letters))]
		}
		want, wantErr := ParseAmount(string(word))
		if got, err := parseTime(word); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("%s gave %v, %v; want %v, %v", word, got, err, want, wantErr)
		}
	}
}

func TestRowsOfManyBlocksKeepTheirOwnTimes(t *testing.T) {
	const tasks, machines = 30, maxMachines
	text := fmt.Sprintln(tasks, machines)
	for task := range tasks {
		text += strings.Repeat(fmt.Sprint(task, " "), machines)
	}
	m, err := read("m", strings.NewReader(text))
	if err != nil || len(m) != tasks {
		t.Fatalf("got %d tasks, %v", len(m), err)
	}
	for task, times := range m {
		if !slices.Equal(times, slices.Repeat([]float64{float64(task)}, machines)) {
			t.Errorf("task %d has the wrong times", task)
		}
	}
}

func TestCompressedFiles(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write([]byte("1 2\n3 4\n")); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "m.gz")
	for _, cut := range []int{0, 4} {
		if err := os.WriteFile(path, packed.Bytes()[:packed.Len()-cut], 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := ReadFile(path)
		if whole := cut == 0; whole != (err == nil) || whole && !reflect.DeepEqual(got, Matrix{{3, 4}}) {
			t.Errorf("less %d bytes, it gave %v, %v", cut, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("2 2\n1 0\n2.5 30\n")
	f.Add("\ufeff3 1 x\r\n1e30\r\n1e-300\r\n0")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := read("m", strings.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "m:") {
				t.Fatalf("%q does not say where", err)
			}
			return
		}
		plan, err := ga.Solve(m.Problem(make([]float64, m.Machines())), ga.Goal{Objective: ga.Time}, ga.Options{Effort: 32})
		if err != nil || !(plan.Bound <= plan.Makespan) {
			t.Fatalf("the planner gave %+v, %v", plan, err)
		}
	})
}
