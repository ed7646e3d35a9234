package web

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"pgregory.net/rapid"
)

func TestTicksAreRoundNumbers(t *testing.T) {
	for axis, want := range map[valueAxis]string{
		{0, 1, false}:                 "0 0.2 0.4 0.6 0.8 1",
		{-0.31, 0.29, false}:          "-0.3 -0.2 -0.1 0 0.1 0.2",
		{7, 7, false}:                 "7",
		{0, 3e12, false}:              "0 5e+11 1e+12 1.5e+12 2e+12 2.5e+12 3e+12",
		{1000000.1, 1000000.3, false}: "1000000.1 1000000.15 1000000.2 1000000.25 1000000.3",
		{0.0001, 1, true}:             "0.0001 0.001 0.01 0.1 1",
		{3, 60, true}:                 "5 10 20 50",
		{2, 5, true}:                  "2 2.5 3 3.5 4 4.5 5",
	} {
		var labels []string
		for _, tick := range axis.ticks() {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v has the ticks %s, want %s", axis, got, want)
		}
	}
}

func TestAnyRangeHasAFewTicksInsideTheFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
		if rapid.Bool().Draw(t, "neighbours") {
			b = math.Nextafter(a, 0)
		}
		axis := valueAxis{min(a, b), max(a, b), min(a, b) > 0 && rapid.Bool().Draw(t, "log")}
		ticks := axis.ticks()
		if len(ticks) == 0 || len(ticks) > maxValueTicks+1 || slices.ContainsFunc(ticks, func(tick valueTick) bool { return !(tick.At > 0 && tick.At < 100) }) {
			t.Fatalf("%v has the ticks %v", axis, ticks)
		}
	})
}

// fakeStage has tasks whose x, y and colour a function gives. It counts the pages that are read.
func fakeStage(total int, pages *int, row func(task int) [3]string) plotSource {
	return plotSource{total: total, version: resultsVersion{done: total}, values: func(after int, _ ...api.Column) (api.ValuePage, error) {
		*pages++
		page, last := api.ValuePage{Values: make([][]string, 3)}, min(after+10_000, total)
		for task := after + 1; task <= last; task++ {
			page.Tasks = append(page.Tasks, task)
			for i, value := range row(task) {
				page.Values[i] = append(page.Values[i], value)
			}
		}
		if last < total {
			page.Next = last
		}
		return page, nil
	}}
}

func newTestScan() *plotScan {
	return &plotScan{query: plotQuery{X: api.ParameterColumn("x"), Y: api.ResultColumn("y"), Color: api.ParameterColumn("c")}}
}

func plotOf(t *testing.T, scan *plotScan, source plotSource, slice time.Duration) plotPage {
	t.Helper()
	page := plotPage{XName: "x", YName: "y", ColorName: "c"}
	if err := scan.advance(source, slice, func(s *scatter, progress plotProgress) { page.describe(s, progress, 0) }); err != nil {
		t.Fatal(err)
	}
	return page
}

func plotOfRows(t *testing.T, scan *plotScan, rows ...[3]string) plotPage {
	t.Helper()
	return plotOf(t, scan, fakeStage(len(rows), new(0), func(task int) [3]string { return rows[task-1] }), 0)
}

func TestManyTasksShareFewPointsAndNoOutlierIsLost(t *testing.T) {
	const total, low, high, aside = 100_000, 77_777, 1234, 50_001
	random := rand.New(rand.NewPCG(1, 2))
	text := func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
	scan := newTestScan()
	page := plotOf(t, scan, fakeStage(total, new(0), func(task int) [3]string {
		y := map[int]float64{low: -40, high: 50, aside: 20}[task] + random.NormFloat64()
		return [3]string{text(random.Float64()), text(y), text(random.Float64())}
	}), time.Hour)
	counted := 0
	for _, p := range scan.complete.points {
		counted += p.count
	}
	if counted != total || len(page.Chart.Marks) > maxPoints || cap(scan.complete.points) > 6*maxPoints || len(page.Chart.Legend) > maxColors {
		t.Errorf("%d points in %d colours count %d tasks", len(page.Chart.Marks), len(page.Chart.Legend), counted)
	}
	for _, task := range []int{low, high, aside} {
		if !slices.ContainsFunc(page.Chart.Marks, func(m plotMark) bool { return m.Task == task && !strings.Contains(m.Title, "more") }) {
			t.Errorf("task %d has no point of its own", task)
		}
	}
	if page.Extremes[0].Task != low || page.Extremes[1].Task != high {
		t.Errorf("the extremes are %v", page.Extremes)
	}
}

func TestALargeStageIsReadOverSeveralRequestsAndOnlyOnce(t *testing.T) {
	scan, pages := newTestScan(), 0
	source := fakeStage(15_000, &pages, func(int) [3]string { return [3]string{"1", "2", "3"} })
	if page := plotOf(t, scan, source, 0); page.Read != 10_000 || !page.Reading || page.Plotted != 10_000 || page.NotDone != 0 {
		t.Errorf("the first request has read %d and plotted %d", page.Read, page.Plotted)
	}
	plotOf(t, scan, source, time.Hour)
	if page := plotOf(t, scan, source, time.Hour); page.Reading || page.Plotted != 15_000 || pages != 2 {
		t.Errorf("%d pages gave %d tasks", pages, page.Plotted)
	}
	source.version.retries++
	if page := plotOf(t, scan, source, 0); !page.Reading || page.Plotted != 15_000 {
		t.Errorf("while new results are read, the plot has %d tasks", page.Plotted)
	}
}

func TestAPlotCountsTheTasksThatItCannotShow(t *testing.T) {
	scan := newTestScan()
	scan.query.LogY = true
	page := plotOfRows(t, scan, [][3]string{{"1", "10", "1"}, {"2", "", "1"}, {"3", "NaN", "1"}, {"4", "[1]", "1"}, {"5", "1e999", "1"}, {"", "1", "1"}, {"6", "0", "1"}}...)
	if page.Plotted != 1 || page.NoNumber != 5 || page.NotPositive != 1 || page.Needs != "y or x" {
		t.Errorf("%d are plotted, %d lack %s, and %d are not positive", page.Plotted, page.NoNumber, page.Needs, page.NotPositive)
	}
}

func TestWordsBecomeRowsAndColours(t *testing.T) {
	chart := plotOfRows(t, newTestScan(), [][3]string{{"5", "1", "1"}, {"none", "2", "1"}, {"5", "3", "b"}}...).Chart
	if len(chart.Rows) != 2 || chart.Rows[1].Label != "none" || len(chart.Legend) != 2 || chart.AcrossTitle != "y" ||
		chart.Marks[1].Y < 50 || chart.Marks[2].Y > 50 || chart.Marks[2].Title != "Task 3: x = 5, y = 3, c = b" {
		t.Errorf("the chart is %+v", chart)
	}
	if chart = plotOfRows(t, newTestScan(), [][3]string{{"1", "true", "1"}, {"2", "false", "1"}}...).Chart; len(chart.Rows) != 2 || chart.AcrossTitle != "x" {
		t.Errorf("the chart of a result in words is %+v", chart)
	}
	page := plotOf(t, newTestScan(), fakeStage(9000, new(0), func(task int) [3]string {
		return [3]string{fmt.Sprint("s", task), fmt.Sprint(task), fmt.Sprint("c", task%20)}
	}), time.Hour)
	if rows := page.Chart.Rows; page.Plotted != 9000 || len(rows) != maxRows+1 || rows[maxRows].Label != "(all others)" || page.Chart.Legend[maxColors].Class != "other" {
		t.Errorf("many words give the rows %v and the colours %v", rows, page.Chart.Legend)
	}
}
